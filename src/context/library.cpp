#include "context/library.hpp"

#include <array>

namespace cubind::detail {

std::string_view title_of(Library library) {
    constexpr std::array<std::string_view, 3> titles{"cuBLAS", "cuDNN", "NVRTC"};
    return titles.at(static_cast<std::size_t>(library));
}

void check_allowed(const Profile& profile, Library library) {
    if (!profile.allow_libraries) {
        fail(ErrorCode::LibraryForbidden, "cannot use ", title_of(library), ": the profile '", profile.application,
             "' is driver-only; set its allow_libraries to use it");
    }
    if (library == Library::Cudnn && driver_in_use().is_fake) {
        fail(ErrorCode::LibraryUnavailable, "cannot use ", title_of(library),
             " on a FakeDevice: it needs the real driver");
    }
}

} // namespace cubind::detail
