#pragma once

// How work reaches the modes of `CUBIND_DEBUG`, which are in `debug/`. While no mode is on, `submit` pays for one test.

#include "work/sink.hpp"

#include <functional>

namespace cubind::detail {

class GraphFootprints;

/// Whether any of these `Watch` bits is set.
[[nodiscard]] inline bool is_observed(unsigned modes = ~0U) noexcept {
    return (process().watching.load(std::memory_order_relaxed) & modes) != 0;
}

/// `submit`, which tells each mode that is on.
GraphNode submit_observed(const Queue& queue, const Work& work);

/// A piece of work, or the launch of a graph, on its way to a stream.
struct StreamWork {
    Device& device;
    CUstream stream;
    /// It is also called after a fault, so it must not use the driver.
    std::function<std::string()> describe;
    /// Null for a graph.
    const Work* piece = nullptr;
    /// Null unless it is a graph that was instantiated under `CUBIND_DEBUG=races`.
    GraphFootprints* graph = nullptr;
};

/// Calls `queue_on(work.stream)`, and tells each mode that is on. The device's context must be current, and the stream
/// must have been given the waits that cubind adds for this work.
void run_observed(const StreamWork& work, CallableRef<CUstream> queue_on);

/// For `CUBIND_DEBUG=races`: the work has become this node of a graph that other code owns.
void note_foreign_node(CUgraphNode node, const std::shared_ptr<const Footprint>& work);

} // namespace cubind::detail
