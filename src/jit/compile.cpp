#include "jit/compile.hpp"

#include "common/ptx/overlap.hpp"
#include "context/context_state.hpp"
#include "jit/cache.hpp"
#include "jit/edited_code.hpp"
#include "jit/nvrtc_search.hpp"
#include "jit/toolkit.hpp"
#include "module/image_choice.hpp"
#include "module/module_state.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

std::string unit_of(const CompileRequest& request) {
    std::vector<std::string> includes = request.includes;
    for (const std::string& name : request.arguments.forced_includes) {
        std::error_code ignored;
        includes.insert(includes.end() - 1, fs::is_regular_file(name, ignored) ? disk_name(name).string() : name);
    }
    std::string unit;
    for (const std::string& path : includes) {
        unit += include_line(path);
    }
    return unit.append(request.checks);
}

std::vector<std::string> arguments_of(const NvrtcInfo& compiler, const CompileRequest& request,
                                      const std::vector<fs::path>& folders) {
    std::vector<std::string> arguments{
        concat("-arch=", request.target.ptx ? "compute_" : "sm_", request.target.architecture),
        // Headers that the host shares leave their functions unmarked.
        "--device-as-default-execution-space", "--device-int128",
        // The toolkit's headers redefine some macros of cubind's standard headers, with the same meaning.
        "--diag-suppress=47"};
    if (compiler.version >= 12090) {
        // NVRTC's own cache would duplicate ours, and would start the driver.
        arguments.emplace_back("--no-cache");
    }
    for (const auto& [name, definition] : request.arguments.definitions) {
        arguments.push_back("-D" + definition);
    }
    for (const fs::path& folder : folders) {
        arguments.push_back("-I" + folder.string());
    }
    arguments.insert(arguments.end(), request.arguments.others.begin(), request.arguments.others.end());
    return arguments;
}

/// Whether an argument can make the preprocessor look for files that the source's text does not show. C++03 has no raw
/// strings, so it obeys a directive that the scanner would take for part of one.
bool defeats_scanner(const CompileArguments& arguments) {
    const auto tests_for_file = [](const auto& definition) {
        return definition.second.find("__has_include") != std::string::npos;
    };
    const auto is_cpp03 = [](const std::string& argument) { return argument.ends_with("c++03"); };
    return std::ranges::any_of(arguments.definitions, tests_for_file) ||
           std::ranges::any_of(arguments.others, is_cpp03);
}

std::string cache_key(const NvrtcInfo& compiler, const Program& program, const std::vector<std::string>& stamps) {
    std::string key;
    append_field(key, concat(compiler.version, " ", compiler.stamp));
    append_field(key, program.name);
    append_field(key, program.text);
    for (const auto* list : {&program.arguments, &program.name_expressions, &stamps}) {
        append_field(key, std::to_string(list->size()));
        for (const std::string& item : *list) {
            append_field(key, item);
        }
    }
    for (const auto& [name, text] : program.headers) {
        append_field(key, name);
        append_field(key, text);
    }
    return key;
}

/// The kernel, variable or type whose check against the bindings failed, if that is what the log reports.
std::string_view misfit_in(std::string_view log) {
    const std::string_view before_error = log.substr(0, log.find("): error"));
    const std::string_view place = before_error.substr(before_error.rfind('\n') + 1);
    if (constexpr std::string_view marker = "<bindings of "; place.starts_with(marker)) {
        return place.substr(marker.size(), place.rfind('>') - marker.size());
    }
    // A layout that only the code generator shows is checked by calling an undefined function named for the type.
    constexpr std::string_view function = "'cubind_misfit_";
    const std::size_t at = log.find(function);
    const std::string_view rest = at == std::string_view::npos ? "" : log.substr(at + function.size());
    return rest.substr(0, rest.find('\''));
}

[[noreturn]] void fail_compile(const CompileRequest& request, const std::string& log, bool has_toolkit) {
    if (const std::string_view misfit = misfit_in(log); !misfit.empty()) {
        fail(ErrorCode::SignatureMismatch, "cannot load ", describe(request), ": ", misfit,
             " no longer has the types, layouts and default values of its bindings; ",
             request.source_file.empty()
                 ? "keep what a definition changes out of signatures, or declare a second module\n"
                 : "undo that change, or build the program again\n",
             log);
    }
    fail(ErrorCode::CompileFailed, "cannot compile ", describe(request),
         has_toolkit ? "" : " (the toolkit's headers were not found; CUDA_HOME can name the toolkit)", ":\n", log);
}

} // namespace

jit::Compiled compile(const CompileRequest& request) {
    const NvrtcInfo& compiler = nvrtc_info();
    SourceTree tree = request.tree;
    std::vector<fs::path> toolkit;
    std::vector<fs::path> searched;
    for (const fs::path& folder : request.arguments.include_directories) {
        (is_toolkit_folder(folder) ? toolkit : searched).push_back(real_path(folder));
    }
    const std::vector<fs::path> given = toolkit;
    toolkit.insert(toolkit.end(), compiler.toolkit_folders.begin(), compiler.toolkit_folders.end());
    tree.include_directories.insert(tree.include_directories.end(), searched.begin(), searched.end());
    Sources sources = gather_sources(std::move(tree), unit_of(request));
    sources.is_incomplete = sources.is_incomplete || defeats_scanner(request.arguments);

    // Once every include is in memory, NVRTC does not get the caller's folders, so it reads nothing that the key lacks.
    searched.resize(sources.is_incomplete ? searched.size() : 0);
    searched.insert(searched.end(), toolkit.begin(), toolkit.end());
    const Program program{.name = concat("<", request.name, ">/unit"),
                          .text = std::move(sources.unit),
                          .headers = std::move(sources.headers),
                          .arguments = arguments_of(compiler, request, searched),
                          .name_expressions = request.name_expressions,
                          .ptx = request.target.ptx};

    const jit::CacheSettings settings = sources.is_incomplete ? jit::CacheSettings{} : jit::cache_settings();
    const bool is_edited = request.add_checks || (request.adds_overlap && tier_of(request.target.architecture) >= 90);
    std::string key = cache_key(compiler, program, toolkit_stamps(sources.foreign, given, compiler.toolkit_folders));
    append_field(key,
                 is_edited ? concat(request.add_checks ? "checked by " : "edited by ", CUBIND_RELEASE_NUMBER) : "");
    const CacheEntry entry(settings, std::move(key));
    if (std::optional<jit::Compiled> cached = entry.read()) {
        write_nvrtc_record(settings, compiler);
        return std::move(*cached);
    }
    if (&loaded_nvrtc_info() != &compiler) {
        // The key was made from the disk cache's record of NVRTC. Now that NVRTC is loaded, start again with its own
        // description, so that code is never stored under another compiler's name.
        return compile(request);
    }
    const auto edit = [&](std::string_view text) {
        return request.add_checks ? request.add_checks(ptx::with_overlap(text)) : ptx::with_overlap(text);
    };
    jit::Compiled compiled = is_edited ? run_nvrtc_and_edit(program, edit) : run_nvrtc(program);
    if (compiled.code.empty()) {
        fail_compile(request, compiled.log, !toolkit.empty());
    }
    write_nvrtc_record(settings, compiler);
    entry.write(compiled);
    return compiled;
}

std::string describe(const CompileRequest& request) {
    std::vector<std::string> definitions;
    definitions.reserve(request.arguments.definitions.size());
    for (const auto& [name, definition] : request.arguments.definitions) {
        definitions.push_back(definition);
    }
    return concat(request.name, request.source_file.empty() ? "" : " from ", request.source_file, " for sm_",
                  request.target.architecture, definitions.empty() ? "" : " with ", join(definitions));
}

Ref<ModuleState> load_compiled(const ContextState& context, const CompileRequest& request,
                               const jit::Compiled& compiled) {
    const std::string& architecture = request.target.architecture;
    return make_ref<ModuleState>(
        *context.device, request.name,
        Artifact{ArtifactKind::Nvrtc, architecture, tier_of(architecture), "", compiled.from_cache}, compiled.code,
        compiled.ptx);
}

} // namespace cubind::detail
