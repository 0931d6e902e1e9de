#include "compile/workspace.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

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

Workspace::Workspace(const Manifest& manifest) : source_index_(manifest.source_index.value_or(0)) {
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
}

} // namespace cubind::generator
