#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cubind::generator {

/// A module's own files, laid out in folders that are on no disk, so that includes resolve as they did for nvcc.
struct EmbeddedFiles {
    /// Texts by path.
    std::map<std::string, std::string> files;
    std::vector<std::string> include_directories;
    /// The forced includes, and then the source.
    std::vector<std::string> includes;
    /// For messages: the folder on this machine that each of those folders stands for.
    std::map<std::string, std::string> real_folders;
};

/// What a `JIT` module holds in place of images.
struct JitSource {
    EmbeddedFiles embedded;
    std::vector<std::string> arguments;
    /// Not embedded: where nvcc's toolkit has its headers, and so perhaps NVRTC.
    std::vector<std::filesystem::path> toolkit_directories{};
    bool is_checked = false;
};

} // namespace cubind::generator
