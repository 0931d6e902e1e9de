#pragma once

#include <cubind/error.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cubind {

/// The application's build option that turns a tier on. A tier is an architecture's number: 80 for sm_80.
struct TierOption {
    int tier = 0;
    std::string build_option{};

    friend bool operator==(const TierOption& a, const TierOption& b) noexcept {
        return a.tier == b.tier && a.build_option == b.build_option;
    }
    friend bool operator!=(const TierOption& a, const TierOption& b) noexcept { return !(a == b); }
};

/// What one build of an application may load. The default allows everything.
struct Profile {
    /// Appears in the errors that this profile causes.
    std::string application{};
    /// Images of a higher tier are never loaded.
    std::optional<int> tier_limit{};
    /// Lets a `TierError` name the option to rebuild with.
    std::vector<TierOption> tier_options{};
    /// Passes over cubins, so that the driver compiles a module's PTX.
    bool force_ptx_jit = false;
    /// When false, cuBLAS, cuDNN and NVRTC are never loaded, and asking for one throws `LibraryForbidden`.
    bool allow_libraries = true;

    /// A profile whose `allow_libraries` is false.
    [[nodiscard]] static Profile driver_only(std::string application);

    friend bool operator==(const Profile& a, const Profile& b) noexcept {
        return a.application == b.application && a.tier_limit == b.tier_limit && a.tier_options == b.tier_options &&
               a.force_ptx_jit == b.force_ptx_jit && a.allow_libraries == b.allow_libraries;
    }
    friend bool operator!=(const Profile& a, const Profile& b) noexcept { return !(a == b); }
};

/// The error behind `TierNotCompiledIn` and `TierAboveLimit`.
class TierError : public Error {
public:
    /// The numbers in the message, for a program to act on.
    struct Details {
        std::string module;
        /// The tier that was asked for, or the lowest one that would run on the device.
        int tier = 0;
        int tier_limit = 0;
        int device_capability = 0;
        /// Empty if the profile names none for `tier`.
        std::string build_option;
    };

    /// `code` is one of those two.
    TierError(ErrorCode code, const std::string& message, Details details);

    /// Valid while the error lives.
    [[nodiscard]] const Details& details() const noexcept { return details_; }

private:
    Details details_;
};

} // namespace cubind
