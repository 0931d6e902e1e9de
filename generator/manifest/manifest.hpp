#pragma once

#include "support/failure.hpp"
#include "support/files.hpp"

namespace cubind::generator {

/// One value of a manifest, with where it was written.
struct Setting {
    std::string value{};
    Place place{};
};

/// A source or a header: a file, or text that was written in a manifest.
struct Input {
    /// For a header, what follows `#include`.
    std::string name{};
    /// Absolute. Empty if there is `text`.
    fs::path path{};
    std::optional<std::string> text{};
    /// Where the path was written, or where the text's first character is.
    Place place{};

    /// The text, or what the file holds. Throws `Failure`.
    [[nodiscard]] std::string contents() const { return text ? *text : read_file(path); }
};

/// One module, however it was declared. Paths are absolute.
struct Manifest {
    Setting name;
    /// Empty means the module's name.
    Setting cpp_namespace;
    std::vector<Input> sources;
    /// `complete` names those that have no name yet.
    std::vector<Input> headers;
    std::vector<Input> host_headers;
    std::vector<Setting> exports;
    /// Names and patterns of the source's numbers that the host gets too.
    std::vector<Setting> constants;
    std::vector<fs::path> include_directories;
    /// Those of the build's target. They have no say in the headers' names, so `complete` adds them afterwards.
    std::vector<fs::path> target_directories;
    /// Those of the include folders whose files the compiler is to treat as system headers.
    std::vector<fs::path> system_directories;
    /// The libraries that the build links the module with. Relocatable code may use their device code.
    std::vector<fs::path> link_libraries;
    std::vector<Setting> definitions;
    /// Empty for the default ones.
    std::vector<Setting> architectures;
    std::vector<Setting> nvcc_args;
    std::vector<Setting> nvrtc_args;
    /// Which of the ten methods each kernel gets. Empty means all, and "none" none.
    std::vector<Setting> forms;
    bool jit = false;
    bool checked = false;
    /// Whether the source's own host code is compiled too, into an object that has the module's device code.
    bool host_code = false;
    /// Whether to write a folder that Python imports, too.
    bool python = false;
    /// Whether it is compiled with PyTorch's headers and flags.
    bool torch = false;
    /// Whether templates will get more instances from later runs, so that the module need not have any yet.
    bool defers_instances = false;
    /// Whether device code is linked across the sources. `complete` also sets it for `-rdc=true` in `nvcc_args`.
    bool relocatable = false;
    /// Set in a copy that has one of several sources, and by which that one is compiled: its place among them.
    std::optional<std::size_t> source_index;
};

/// Fills in the defaults, and throws `Failure` for the first value that is wrong.
void complete(Manifest& manifest);

} // namespace cubind::generator
