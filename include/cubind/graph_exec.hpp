#pragma once

#include <cubind/detail/ref.hpp>
#include <cubind/graph_node.hpp>
#include <cubind/queue.hpp>

namespace cubind {

class GraphRef;

/// An executable graph. It keeps alive its source graph, its modules, and the owned buffers given to memory methods.
/// A replaced buffer is let go by the first launch or update that finds the earlier launches done.
/// Changes apply to later launches only. Any thread may use it.
///
/// A launch, an update or a destruction that frees a buffer waits for the device, unless the buffer is
/// `stream_ordered`.
class GraphExec {
public:
    GraphExec(GraphExec&&) noexcept = default;
    GraphExec& operator=(GraphExec&&) noexcept = default;
    ~GraphExec() = default;

    /// Throws `CaptureViolation` for a stream that is being captured.
    void launch(StreamRef stream = nullptr) const;

    /// A disabled node does nothing, and still orders its neighbours. For kernel, memcpy and memset nodes.
    void enable_node(const GraphNode& node);
    void disable_node(const GraphNode& node);
    /// Nodes start enabled.
    [[nodiscard]] bool is_node_enabled(const GraphNode& node) const;

    /// Takes every node's parameters from a graph of the same shape, or throws `GraphUpdateFailed` and changes nothing.
    /// Its copies must join the same kinds of memory as ours do.
    /// Nodes are still named by the handles of the graph that was instantiated.
    void update(const GraphRef& graph);

    /// The context of the graph that was instantiated.
    [[nodiscard]] Context context() const;
    /// The `CUgraphExec`, valid while this executable lives.
    [[nodiscard]] CUgraphExec_st* native_handle() const;

private:
    friend detail::Access;
    explicit GraphExec(detail::Ref<detail::ExecState> state) noexcept : state_(std::move(state)) {}

    detail::Ref<detail::ExecState> state_;
};

} // namespace cubind
