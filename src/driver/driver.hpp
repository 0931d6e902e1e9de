#pragma once

#include "core/race_hints.hpp"
#include "core/text.hpp"
#include "driver/entries.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <atomic>

namespace cubind::detail {

/// CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, which the headers of CUDA 12 have no name for.
inline constexpr auto needs_newer_driver = static_cast<CUresult>(36);

/// The outcome of one driver call.
struct [[nodiscard]] Status {
    CUresult result;
    const char* function;

    [[nodiscard]] bool ok() const noexcept { return result == CUDA_SUCCESS; }

    /// For clean-up, where a failure can be neither reported nor mended.
    void ignore() const noexcept {}
};

template <class Pointer>
struct Entry;

/// A driver function. If this driver lacks it, only calling it fails.
template <class... Parameters>
struct Entry<CUresult (*)(Parameters...)> {
    CUresult (*function)(Parameters...) = nullptr;
    const char* name = nullptr;

    Status operator()(Parameters... arguments) const noexcept {
        return {function != nullptr ? function(arguments...) : needs_newer_driver, name};
    }
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name being declared
#define CUBIND_DECLARE(member, name, version) Entry<PFN_##name##_v##version> member;
    CUBIND_DRIVER_ENTRIES(CUBIND_DECLARE)
#undef CUBIND_DECLARE

    PFN_cuGetProcAddress_v12000 get_proc_address = nullptr;
    int version = 0;
    bool is_fake = false;
    /// Whether `CUBIND_DEBUG=races` has put its own functions in it.
    bool is_watched = false;
};

const Driver& load_driver();

/// Puts a fake in the driver's place, or with null gives that place back. No other thread may be using the driver.
void substitute_driver(PFN_cuGetProcAddress_v12000 get_proc_address);

/// Loads and initialises the driver on first use. Throws `LibraryUnavailable`, `NoDevice` or `UsedAfterFork`.
inline const Driver& driver() {
    const Driver* loaded = process().driver.load(std::memory_order_acquire);
    return loaded != nullptr ? *loaded : load_driver();
}

/// For destructors. Where no driver is loaded, every call fails.
inline const Driver& driver_in_use() noexcept {
    static constexpr Driver none{};
    const Driver* loaded = process().driver.load(std::memory_order_acquire);
    return loaded != nullptr ? *loaded : none;
}

/// "13.0" for 13000.
[[nodiscard]] std::string cuda_version_text(int version);

/// The error for a call that failed while trying to do `action`, which reads on from "cannot". If the call
/// reports a fault, `culprit` says whose it was, where that is known.
[[nodiscard]] Error driver_error(Status status, std::string_view action, std::string_view culprit = {});

template <class... Parts>
void check(Status status, const Parts&... action) {
    if (!status.ok()) [[unlikely]] {
        throw driver_error(status, concat(action...));
    }
}

/// For `cuStreamQuery` and `cuEventQuery`.
[[nodiscard]] bool check_done(Status status, std::string_view action);

} // namespace cubind::detail
