#include "driver/shared_library.hpp"

#include "core/text.hpp"

#include <dlfcn.h>

namespace cubind::detail {

SharedLibrary::SharedLibrary(std::string_view title, const std::vector<std::string>& files, std::string_view remedy)
    : title_(title), remedy_(remedy) {
    std::vector<std::string> reasons;
    for (const std::string& file : files) {
        handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle_ != nullptr) {
            return;
        }
        reasons.emplace_back(dlerror());
    }
    fail(ErrorCode::LibraryUnavailable, "cannot load ", title_, " (", join(reasons), "); ", remedy_);
}

void* SharedLibrary::address(const char* symbol) const {
    void* found = dlsym(handle_, symbol);
    if (found == nullptr) {
        fail(ErrorCode::LibraryUnavailable, title_, " is too old to have ", symbol, "; ", remedy_);
    }
    return found;
}

std::filesystem::path toolkit_root() {
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        if (std::string root = environment(variable); !root.empty()) {
            return root;
        }
    }
    return "/usr/local/cuda";
}

} // namespace cubind::detail
