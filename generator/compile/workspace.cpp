#include "compile/workspace.hpp"

#include "compile/implicit_headers.hpp"
#include "emit/host_code.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace cubind::generator {
namespace {

/// The input's text, or else a line that includes its file, so that the file's own includes still resolve.
std::string text_for(const Input& input) {
    if (!input.text) {
        refuse_wide_text(input.path);
        return fmt::format("#include \"{}\"\n", input.path.string());
    }
    return fmt::format("{}{}\n", line_directive(input.place), without_byte_order_mark(*input.text));
}

/// nvcc puts paths between double quotes in commands for a shell, and escapes nothing.
void check_nvcc_can_spell(const fs::path& scratch) {
    const std::string path = scratch.parent_path();
    if (const std::size_t at = path.find_first_of("\"$`\\\n"); at != std::string::npos) {
        throw Failure({},
                      fmt::format("nvcc cannot compile in {}, because of its {}", string_literal(path),
                                  string_literal(path.substr(at, 1))),
                      {"set TMPDIR to another folder"});
    }
}

} // namespace

Workspace::Workspace(const Manifest& manifest)
    : source_index_(manifest.source_index.value_or(0)), module_(manifest.name.value),
      has_host_code_(manifest.host_code) {
    check_nvcc_can_spell(folder());
    const fs::path headers = folder() / "include";
    for (const auto* inputs : {&manifest.headers, &manifest.host_headers}) {
        for (const Input& header : *inputs) {
            write_file(headers / header.name, text_for(header));
        }
    }
    flags_.push_back("-I" + headers.string());

    const Input& source = manifest.sources.front();
    source_ = source.path;
    refuse_wide_text(source_);
    if (source.text) {
        source_ = folder() / "source" / (manifest.name.value + ".cu");
        write_file(source_, text_for(source));
        if (!source.place.file.empty()) {
            // Inline text includes its neighbours as a file there would.
            flags_.insert(flags_.end(), {"-iquote", headers.string(), "-iquote",
                                         fs::absolute(source.place.file).parent_path().string()});
        }
    }
    for (const fs::path& directory : manifest.include_directories) {
        flags_.push_back("-I" + directory.string());
    }
    for (const fs::path& directory : manifest.system_directories) {
        flags_.insert(flags_.end(), {"-isystem", directory.string()});
    }
    for (const Setting& definition : manifest.definitions) {
        flags_.push_back("-D" + definition.value);
    }
    if (!has_host_code_ && !may_use_std(manifest)) {
        flags_.emplace_back(no_special_functions);
    }
    if (has_host_code_) {
        flags_.push_back("-D" + own_source_macro(module_));
        write_file(headers / (module_ + ".hpp"), fmt::format("#include <{}>\n", own_header_name));
        write_file(headers / own_header_name,
                   fmt::format("#pragma once\n#ifdef cubind_is_nvcc\n#include \"../for_nvcc/{0}.hpp\"\n#else\n"
                               "#include \"../for_parser/{0}.hpp\"\n#endif\n",
                               module_));
    }
}

std::string Workspace::unit_start(const std::string& architecture) const {
    return fmt::format("{}#include \"{}\"\n",
                       has_host_code_ ? "#define cubind_is_nvcc\n" + emit_host_code_prelude(module_, architecture) : "",
                       source_.string());
}

void Workspace::list_architectures(const std::vector<Architecture>& architectures) {
    std::set<int> numbers;
    for (const Architecture& architecture : architectures) {
        numbers.insert(10 * std::stoi(architecture.name));
    }
    flags_.insert(flags_.end(),
                  {"-U__CUDA_ARCH_LIST__", fmt::format("-D__CUDA_ARCH_LIST__={}", fmt::join(numbers, ","))});
}

void Workspace::set_header_for_parser(std::string_view text) const {
    write_file(folder() / "for_parser" / (module_ + ".hpp"), text);
}

void Workspace::set_header_for_nvcc(std::string_view text) const {
    write_file(folder() / "for_nvcc" / (module_ + ".hpp"), text);
}

} // namespace cubind::generator
