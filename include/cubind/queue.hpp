#pragma once

#include <cubind/capture.hpp>
#include <cubind/graph_node.hpp>
#include <cubind/stream.hpp>

namespace cubind {

/// Where a piece of work goes: a stream, a capture's scope, `{graph, {dependencies...}}` or `{exec, node}`. It borrows
/// the stream, scope, graph or executable. Work that is given to a queue, or to copies of it, runs in the order given.
/// A call that takes one returns the work's node, where it has one.
class Queue {
public:
    /// Takes a `Stream`, a `StreamRef`, or anything that converts to one.
    template <class Source, detail::If<std::is_convertible_v<const Source&, StreamRef>> = 0>
    Queue(const Source& stream) noexcept : stream_(stream) {}
    /// Takes a `cudaStream_t`. Null is the default stream.
    Queue(CUstream_st* stream) noexcept : stream_(stream) {}

    /// Records the work in a capture, or in a run of a `Replay`.
    Queue(CaptureScope& scope) noexcept;

    /// Adds nodes. The first waits for `dependencies`, and each later one for the one before it. Throws
    /// `GraphNodeMismatch` for a node of another graph.
    Queue(Graph& graph, Dependencies dependencies);

    /// Replaces the work of one node, for later launches. Work throws `GraphNodeMismatch` unless the node was made for
    /// the same kernel, or for the same kind of copy or fill. So does a second piece of work, and the first then stays.
    Queue(GraphExec& exec, const GraphNode& node);

private:
    friend detail::Access;

    StreamRef stream_{nullptr};
    detail::Sink* sink_ = nullptr;
    CaptureScope* scope_ = nullptr;
    /// How a graph or an executable knows this queue, and its copies, from others.
    std::uint64_t id_ = 0;
    GraphNode node_;
    bool allows_any_kernel_ = false;
};

} // namespace cubind
