#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cubind::detail {

/// A library loaded at run time. It is never unloaded, since NVIDIA's leave threads and exit handlers behind.
class SharedLibrary {
public:
    /// Loads the first of `files` that the dynamic loader finds, or throws `LibraryUnavailable` with the remedy.
    SharedLibrary(std::string_view title, const std::vector<std::string>& files, std::string_view remedy);

    /// Throws `LibraryUnavailable` if the library is too old to have the symbol.
    template <class Pointer>
    [[nodiscard]] Pointer get(const char* symbol) const {
        return reinterpret_cast<Pointer>(address(symbol));
    }

private:
    [[nodiscard]] void* address(const char* symbol) const;

    std::string title_;
    std::string remedy_;
    void* handle_ = nullptr;
};

/// Where the environment says that the toolkit is, or else its usual place.
[[nodiscard]] std::filesystem::path toolkit_root();

} // namespace cubind::detail
