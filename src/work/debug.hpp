#pragma once

// What `CUBIND_DEBUG` does to work. Without it, `submit` pays for one test of `is_watched()`.

#include "work/sink.hpp"

#include <functional>

namespace cubind::detail {

/// Whether `CUBIND_DEBUG` has `sync`.
[[nodiscard]] inline bool syncs_each_work() noexcept {
    return (process().watching.load(std::memory_order_relaxed) & Watch::Sync) != 0;
}

[[nodiscard]] inline bool is_tracing() noexcept {
    return (process().watching.load(std::memory_order_relaxed) & Watch::Trace) != 0;
}

[[nodiscard]] inline bool is_watched() noexcept {
    return process().watching.load(std::memory_order_relaxed) != 0;
}

/// `submit`, with the work's addresses checked and its recording traced.
GraphNode submit_watched(const Queue& queue, const Work& work);

using Describe = std::function<std::string()>;

/// Calls `queue_on(stream)`, traces that, and under `sync` waits for it. `describe` is called for the trace, and again
/// after a fault, when it must not use the driver. The device's context must be current.
void run_watched(Device& device, CUstream stream, const Describe& describe, CallableRef<CUstream> queue_on);

/// "0x7f3a00000200".
[[nodiscard]] std::string address_text(std::uintptr_t address);

} // namespace cubind::detail
