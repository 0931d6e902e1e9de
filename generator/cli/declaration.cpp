#include "cli/declaration.hpp"

#include "cli/arguments.hpp"
#include "cli/project_flags.hpp"
#include "cli/torch_flags.hpp"
#include "dsl/dsl_reader.hpp"
#include "manifest/json_reader.hpp"
#include "manifest/spelling.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cubind::generator {
namespace {

template <class Item>
void append_all(std::vector<Item>& list, const std::vector<Item>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

void add_command_line(Manifest& manifest, const Manifest& given) {
    if (!given.sources.empty() && !manifest.sources.empty()) {
        throw Failure(manifest.sources.front().place,
                      "this module has a source, and is given another with SOURCE or --source",
                      {"list all of its sources in one place"});
    }
    append_all(manifest.sources, given.sources);
    if (!given.name.value.empty()) {
        manifest.name.value = given.name.value;
    }
    if (!given.cpp_namespace.value.empty()) {
        manifest.cpp_namespace = given.cpp_namespace;
    }
    manifest.defers_instances = given.defers_instances;
    append_all(manifest.headers, given.headers);
    append_all(manifest.host_headers, given.host_headers);
    append_all(manifest.include_directories, given.include_directories);
    append_all(manifest.link_libraries, given.link_libraries);
    for (const SettingList& list : setting_lists) {
        append_all(manifest.*list.member, given.*list.member);
    }
    for (const Switch& each : switches) {
        manifest.*each.member = manifest.*each.member || given.*each.member;
    }
}

std::vector<std::string> dsl_flags(const ModuleOptions& options, const ProjectFlags& project,
                                   const fs::path& cubind_include) {
    std::vector<std::string> flags{"-isystem", cubind_include.string()};
    if (contains(project.others, "-DNDEBUG")) {
        flags.emplace_back("-DNDEBUG");
    }
    if (!options.boost.empty()) {
        // It may be /usr/include, which has to keep its place after the C++ library.
        flags.insert(flags.end(), {"-idirafter", options.boost.string()});
    }
    Manifest given = options.manifest;
    add_target_flags(given, options.target_flags);
    append_all(given.include_directories, given.target_directories);
    for (const fs::path& folder : given.include_directories) {
        flags.push_back("-I" + folder.string());
    }
    for (const Setting& definition : given.definitions) {
        flags.push_back("-D" + definition.value);
    }
    return flags;
}

void check_fixed_architectures(const Manifest& manifest) {
    constexpr std::string_view reason = "bindings that are checked in need explicit ARCHITECTURES";
    if (manifest.architectures.empty()) {
        throw Failure(manifest.name.place, fmt::format("{}, and module '{}' has none", reason, manifest.name.value));
    }
    for (const auto& [spelling, place] : manifest.architectures) {
        if (spelling == "native" || spelling == "all" || spelling == "all-major") {
            throw Failure(place, fmt::format("{}, and '{}' differs between machines", reason, spelling));
        }
    }
}

} // namespace

DeclaredModule declare_module(const ModuleOptions& options, const fs::path& cubind_include) {
    refuse_wide_text(options.manifest_file);
    refuse_wide_text(options.dsl_file);
    std::vector<std::string> cuda_flags = options.cuda_flags;
    if (!options.default_standard.empty()) {
        cuda_flags.push_back(shell_command({"--std=" + options.default_standard}));
    }
    cuda_flags.push_back(line_of_options(options.target_cuda_flags));
    const ProjectFlags project = read_project_flags(cuda_flags);
    DeclaredModule module;
    if (!options.manifest_file.empty()) {
        module = {read_json_manifest(options.manifest_file), {fs::absolute(options.manifest_file)}};
    } else if (!options.dsl_file.empty()) {
        DslModule read =
            read_dsl(options.dsl_file, options.manifest.name.value, dsl_flags(options, project, cubind_include));
        module = {std::move(read.manifest), std::move(read.headers)};
        module.files.push_back(fs::absolute(options.dsl_file));
    }
    add_command_line(module.manifest, options.manifest);
    if (options.fixed_architectures) {
        check_fixed_architectures(module.manifest);
    }
    if (module.manifest.architectures.empty()) {
        module.manifest.architectures = options.default_architectures;
        append_all(module.manifest.architectures, project.architectures);
    }
    add_project_flags(module.manifest, project.others);
    add_target_flags(module.manifest, options.target_flags);
    if (module.manifest.torch) {
        add_torch_flags(module.manifest, options.torch_python);
    }
    return module;
}

} // namespace cubind::generator
