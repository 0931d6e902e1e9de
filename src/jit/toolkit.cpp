#include "jit/toolkit.hpp"

#include "core/text.hpp"
#include "jit/includes.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

void add_reachable(const fs::path& file, const std::vector<fs::path>& folders, std::set<fs::path>& reached) {
    std::error_code error;
    if (!fs::is_regular_file(file, error) || !reached.insert(real_path(file)).second) {
        return;
    }
    const std::string text = read_file(file, error).value_or("");
    for (const std::string_view written : find_includes(text).names) {
        const std::string_view name = written.substr(1, written.size() - 2);
        add_reachable(file.parent_path() / name, folders, reached);
        for (const fs::path& folder : folders) {
            add_reachable(folder / name, folders, reached);
        }
    }
}

} // namespace

bool is_toolkit_folder(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / "cuda_fp16.h", ignored) || fs::exists(folder / "cuda/std/version", ignored);
}

std::vector<fs::path> toolkit_folders(const fs::path& nvrtc_library) {
    const fs::path prefix = nvrtc_library.parent_path().parent_path();
    // As NVIDIA and conda lay it out, then Python's wheels of CUDA 12, then Debian.
    for (const fs::path& folder : {prefix / "include", prefix.parent_path() / "cuda_runtime/include",
                                   prefix.parent_path() / "include", toolkit_root() / "include"}) {
        if (is_toolkit_folder(folder)) {
            std::vector<fs::path> folders{real_path(folder)};
            for (const char* libraries : {"cccl", "../../cuda_cccl/include"}) {
                if (is_toolkit_folder(folder / libraries)) {
                    folders.push_back(real_path(folder / libraries));
                }
            }
            return folders;
        }
    }
    return {};
}

std::vector<std::string> toolkit_stamps(const std::set<std::string>& names, const std::vector<fs::path>& given,
                                        const std::vector<fs::path>& found) {
    std::set<fs::path> files;
    for (const std::string& name : names) {
        for (const fs::path& folder : given) {
            add_reachable(folder / name, given, files);
        }
    }
    for (const std::string& name : names) {
        for (const fs::path& folder : found) {
            files.insert(folder / name);
        }
    }
    std::vector<std::string> stamps(files.size());
    std::ranges::transform(files, stamps.begin(), file_stamp);
    return stamps;
}

} // namespace cubind::detail
