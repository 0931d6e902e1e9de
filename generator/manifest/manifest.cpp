#include "manifest/manifest.hpp"

#include "manifest/export.hpp"
#include "manifest/forms.hpp"
#include "support/cpp_names.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <map>

namespace cubind::generator {
namespace {

void complete_names(Manifest& manifest) {
    const Setting& name = manifest.name;
    const bool has_namespace = !manifest.cpp_namespace.value.empty();
    if (name.value.empty()) {
        throw Failure(name.place, "the module has no name", {"give it one with --name"});
    }
    if (!is_identifier(has_namespace ? replace_all(name.value, "-", "_") : name.value)) {
        throw Failure(name.place, fmt::format("'{}' cannot name a module", name.value),
                      {"use letters, digits and underscores; with a NAMESPACE, hyphens too"});
    }
    if (!has_namespace) {
        manifest.cpp_namespace = name;
    }
    const std::string& path = manifest.cpp_namespace.value;
    const std::vector<std::string_view> parts = split(path, "::");
    for (std::size_t i = 0; i < parts.size(); ++i) {
        // Generated code names these two from inside the module's namespace.
        const bool hides = parts[i] == "std" || (parts[i] == "cubind" && (i > 0 || parts.size() == 1));
        if (!is_identifier(parts[i]) || is_reserved_on_host(parts[i]) || hides || path.ends_with("::")) {
            throw Failure(manifest.cpp_namespace.place, fmt::format("'{}' cannot be a C++ namespace", path),
                          {"choose another with NAMESPACE"});
        }
    }
}

void check_file(const Input& input, std::string_view role) {
    if (input.text) {
        return;
    }
    const std::string path = input.path.string();
    if (!fs::is_regular_file(input.path)) {
        throw Failure(input.place, fmt::format("the {} '{}' {}", role, path,
                                               fs::exists(input.path) ? "is not a file" : "does not exist"));
    }
    if (path.find_first_of("\"\n\r") != std::string::npos) {
        throw Failure(input.place,
                      fmt::format("the {} {} has a quote or a line break in its path, which #include cannot spell",
                                  role, string_literal(path)));
    }
}

/// How a file is spelled from the nearest of the folders that holds it, or else its bare name.
std::string include_name(const fs::path& path, const std::vector<fs::path>& folders) {
    std::optional<std::string> shortest;
    for (const fs::path& folder : folders) {
        if (const auto relative = relative_inside(path, folder);
            relative && (!shortest || relative->string().size() < shortest->size())) {
            shortest = relative->string();
        }
    }
    return shortest.value_or(path.filename().string());
}

void check_header_name(const Input& header) {
    const std::vector<std::string_view> parts = split(header.name, "/");
    const bool is_plain = std::none_of(header.name.begin(), header.name.end(), [](unsigned char letter) {
        return letter < ' ' || letter == '"' || letter == '\\' || letter == '<' || letter == '>';
    });
    if (!is_plain || parts.empty() || header.name.ends_with('/') || contains(parts, "") || contains(parts, ".") ||
        contains(parts, "..")) {
        throw Failure(
            header.place, fmt::format("{} cannot name a header", string_literal(header.name)),
            {"a header's name is what follows #include: a relative path without '.', '..', quotes or backslashes"});
    }
}

void complete_headers(Manifest& manifest) {
    std::vector<fs::path> folders = manifest.include_directories;
    std::map<std::string, const Input*> by_name;
    const auto complete_header = [&](Input& header, std::string_view role) {
        check_file(header, role);
        if (header.name.empty() && !header.text) {
            header.name = include_name(header.path, folders);
        }
        check_header_name(header);
        const Input& first = *by_name.emplace(header.name, &header).first->second;
        if (first.path != header.path || first.text != header.text) {
            throw Failure(header.place, fmt::format("two different headers are both named '{}'", header.name),
                          {"rename one, or add an include directory that tells them apart"});
        }
    };
    for (Input& header : manifest.host_headers) {
        complete_header(header, "host header");
        if (header.name == manifest.name.value + ".hpp") {
            throw Failure(header.place,
                          fmt::format("the host header '{}' has the name of the generated header", header.name),
                          {"rename the module or the header"});
        }
    }
    for (const Input& source : manifest.sources) {
        if (!source.text) {
            folders.push_back(source.path.parent_path());
        }
    }
    for (Input& header : manifest.headers) {
        complete_header(header, "header");
    }
}

void check_definition(const Setting& definition) {
    const std::string& text = definition.value;
    if (!is_identifier(macro_name(text)) || text.find_first_of("\r\n") != std::string::npos) {
        throw Failure(definition.place, fmt::format("{} is not a definition", string_literal(text)),
                      {"write NAME or NAME=value, on one line"});
    }
}

void check_nvcc_arg(const Setting& argument) {
    const std::string name = argument.value.substr(0, argument.value.find('='));
    const auto is_one_of = [&](std::string_view names) { return contains(split(names, " "), name); };
    if (is_one_of("-dlto --dlink-time-opt -lto --lto -ltoir --ltoir -gen-opt-lto --gen-opt-lto")) {
        throw Failure(
            argument.place,
            fmt::format("'{}' asks for link-time optimisation, whose code cubind cannot verify", argument.value),
            {"drop it; to have device functions inlined, define them in a header"});
    }
    if (is_one_of("-dlink --device-link -ewp --extensible-whole-program")) {
        throw Failure(argument.place, fmt::format("'{}' chooses how device code is linked", argument.value),
                      {"use RELOCATABLE instead"});
    }
    if (is_one_of("-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
        throw Failure(argument.place, fmt::format("'{}' chooses an architecture", argument.value),
                      {"list it in ARCHITECTURES instead"});
    }
    if (is_one_of("-o --output-file -c --compile -E --preprocess -ptx --ptx -cubin --cubin -fatbin --fatbin")) {
        throw Failure(argument.place,
                      fmt::format("'{}' chooses nvcc's output, which cubind does itself", argument.value));
    }
}

void complete_checked(Manifest& manifest) {
    // Reports name source lines. nvcc warns if it is asked for those twice.
    const auto gives_lines = [](const Setting& argument) {
        return contains(split("-G --device-debug -lineinfo --generate-line-info", " "), argument.value);
    };
    if (std::ranges::none_of(manifest.nvcc_args, gives_lines)) {
        manifest.nvcc_args.push_back({"-lineinfo"});
    }
}

/// Takes out the arguments that ask for relocatable code or against it. The last of them counts.
bool take_relocatable(std::vector<Setting>& nvcc_args) {
    bool is_relocatable = false;
    std::vector<Setting> others;
    for (std::size_t i = 0; i < nvcc_args.size(); ++i) {
        const std::string& argument = nvcc_args[i].value;
        const std::string name = argument.substr(0, argument.find('='));
        if (name == "-dc" || name == "--device-c") {
            is_relocatable = true;
        } else if (name == "-rdc" || name == "--relocatable-device-code") {
            const Place& place = nvcc_args[i].place;
            const bool takes_next = name == argument && i + 1 < nvcc_args.size();
            const std::string value = takes_next ? nvcc_args[++i].value : argument.substr(argument.find('=') + 1);
            if (value != "true" && value != "false") {
                throw Failure(place, fmt::format("'{}' takes true or false", name));
            }
            is_relocatable = value == "true";
        } else {
            others.push_back(nvcc_args[i]);
        }
    }
    nvcc_args = std::move(others);
    return is_relocatable;
}

void complete_sources(Manifest& manifest) {
    const auto& [name, place] = manifest.name;
    if (manifest.sources.empty()) {
        throw Failure(place, fmt::format("module '{}' has no source", name));
    }
    // As in CMake, a file that is listed twice is compiled once.
    std::set<fs::path> files;
    std::erase_if(manifest.sources, [&](const Input& source) {
        check_file(source, "source");
        return !source.text && !files.insert(fs::canonical(source.path)).second;
    });
    manifest.relocatable = take_relocatable(manifest.nvcc_args) || manifest.relocatable;
    if (manifest.jit && (manifest.relocatable || manifest.sources.size() > 1)) {
        throw Failure(place,
                      fmt::format("the JIT module '{}' {}, and nothing is linked at run time", name,
                                  manifest.sources.size() > 1 ? "has several sources" : "is relocatable"),
                      {"give it one source that #includes the others, or drop JIT"});
    }
}

void check_host_code(const Manifest& manifest) {
    const auto refuse = [&](std::string_view problem, const std::string& cure) {
        throw Failure(manifest.name.place,
                      fmt::format("module '{}' cannot have HOST_CODE, since it {}", manifest.name.value, problem),
                      {cure});
    };
    if (manifest.jit) {
        refuse("is JIT, and <<<>>> launches only code that was compiled with the program", "drop one of the two");
    }
    if (manifest.relocatable) {
        refuse("is relocatable, and its host code would need a device link of its own",
               "give it one source that #includes the others, without RELOCATABLE or -rdc=true");
    }
    if (manifest.sources.size() > 1) {
        refuse("has several sources", "declare a module for each source");
    }
    if (std::ranges::count(manifest.headers, manifest.name.value + ".hpp", &Input::name) != 0) {
        refuse("has a header with the name of the generated one", "rename the module or the header");
    }
}

} // namespace

void complete(Manifest& manifest) {
    complete_names(manifest);
    complete_sources(manifest);
    complete_headers(manifest);
    for (const fs::path& folder : manifest.target_directories) {
        if (!contains(manifest.include_directories, folder)) {
            manifest.include_directories.push_back(folder);
        }
    }
    std::for_each(manifest.definitions.begin(), manifest.definitions.end(), check_definition);
    std::for_each(manifest.nvcc_args.begin(), manifest.nvcc_args.end(), check_nvcc_arg);
    if (manifest.checked) {
        complete_checked(manifest);
    }
    if (manifest.host_code) {
        check_host_code(manifest);
    }
    static_cast<void>(parse_exports(manifest.exports));
    static_cast<void>(parse_constants(manifest.constants));
    static_cast<void>(choose_forms(manifest.forms));
}

} // namespace cubind::generator
