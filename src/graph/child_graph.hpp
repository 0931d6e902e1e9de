#pragma once

#include "graph/native_exec.hpp"

namespace cubind::detail {

/// The work of running a whole graph as one node.
class ChildGraphWork {
public:
    /// The node is cloned from `native`. `holder` has all that it needs alive in its own `kept`, and not in its nodes.
    ChildGraphWork(CUgraph native, GraphState& holder, std::uint64_t fixed_traits = 0) noexcept
        : native_(native), argument_(&native_, sizeof(void*), {}), holder_(holder), fixed_traits_(fixed_traits) {}
    ChildGraphWork(const ChildGraphWork&) = delete;
    ChildGraphWork& operator=(const ChildGraphWork&) = delete;
    ~ChildGraphWork() = default;

    [[nodiscard]] Work work() const noexcept;

private:
    CUgraph native_;
    Argument argument_;
    GraphState& holder_;
    std::uint64_t fixed_traits_;
};

/// Foreign work as a graph of its own.
struct CapturedForeign {
    /// Takes a capture that has just finished.
    explicit CapturedForeign(Ref<GraphState> captured);

    [[nodiscard]] ChildGraphWork as_child() const noexcept { return {graph->native->handle, *graph, fixed_traits}; }

    [[nodiscard]] bool is_empty() const noexcept { return types == 0; }
    /// The driver takes no child graph that allocates, frees or has a condition.
    [[nodiscard]] bool can_be_child() const noexcept;
    /// Whether it frees all that it allocates, and so can be launched again and again.
    [[nodiscard]] bool frees_its_memory() const;
    /// Under a condition it takes only kernels, copies and fills.
    [[nodiscard]] bool can_be_in_body() const noexcept;

    Ref<GraphState> graph;
    /// Null unless it runs apart.
    Ref<NativeExec> exec;
    /// Differs between two of these whenever updating one from the other is known to fail or to be unsafe.
    std::uint64_t fixed_traits = 0;
    /// As `node_types` gives them.
    unsigned types = 0;
};

/// Captures foreign work on `stream`, which must be free for it. The result does not keep the work's own arguments
/// alive. See `ActiveCapture::series`.
[[nodiscard]] CapturedForeign capture_foreign(const Work& work, const StreamRef& stream, std::uint64_t series);

/// For a sink that has no stream: calls its `take` with the foreign work as a child graph.
GraphNode take_as_child_graph(Sink& sink, const Work& work, const Queue& queue);

} // namespace cubind::detail
