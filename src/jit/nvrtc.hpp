#pragma once

#include "jit/files.hpp"

#include <cubind/jit.hpp>

#include <map>

namespace cubind::detail {

/// All that NVRTC is given.
struct Program {
    std::string name;
    std::string text;
    /// NVRTC finds these only by the exact spelling of an `#include`.
    std::map<std::string, std::string> headers;
    /// The first is the architecture.
    std::vector<std::string> arguments;
    std::vector<std::string> name_expressions;
    bool ptx = false;
};

struct NvrtcInfo {
    /// 13000 for 13.0.
    int version = 0;
    fs::path file{};
    /// That file's `file_stamp`, which tells apart the patch levels of one version.
    std::string stamp{};
    /// The architectures that it compiles for, such as 80.
    std::vector<int> tiers{};
    std::vector<fs::path> toolkit_folders{};
};

/// Loads NVRTC on first use. Throws `LibraryUnavailable`.
[[nodiscard]] const NvrtcInfo& loaded_nvrtc_info();

/// Describes the NVRTC that a compilation would use. Until NVRTC is loaded, the answer comes from the disk cache's
/// record of it, if that is still valid. Otherwise this is `loaded_nvrtc_info()`.
[[nodiscard]] const NvrtcInfo& nvrtc_info();

/// The code is empty if the program does not compile, and the log says why. Throws `InvalidArgument` for an argument
/// that NVRTC refuses, and `LibraryFailed` for a fault of its own.
[[nodiscard]] jit::Compiled run_nvrtc(const Program& program);

} // namespace cubind::detail
