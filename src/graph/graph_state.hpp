#pragma once

#include "graph/node_signature.hpp"
#include "work/sink.hpp"

namespace cubind::detail {

/// The driver's graph, which an executable shares for its whole life. It does not hold the buffers of its nodes, so
/// that the executable can let go of one that an update replaced.
struct NativeGraph : Object {
    NativeGraph(Device& its_device, CUgraph owned) : device(&its_device), handle(owned) {}
    /// A child graph, which its parent owns.
    NativeGraph(NativeGraph& its_parent, CUgraph borrowed)
        : device(its_parent.device), parent(&its_parent), handle(borrowed) {}
    ~NativeGraph() override;

    Ref<Device> device;
    Ref<NativeGraph> parent;
    CUgraph handle;
    /// The modules whose functions the nodes name.
    KeepAlive code;
    /// Each conditional node that cubind added, at any depth, with its graph. The driver has no call that gives it.
    std::vector<std::pair<CUgraphNode, CUgraph>> bodies;
};

struct NodeState {
    CUgraphNode native;
    NodeSignature signature;
    /// In an executable, the id of the last queue that updated it.
    std::uint64_t updated_by = 0;
    KeepAlive kept{};
};

/// What any one of a graph's kernels asks of the whole executable.
struct GraphNeeds {
    bool priorities = false;
    /// Whether some kernel's module has the device runtime, and so may launch kernels.
    bool device_runtime = false;
    /// A kernel that is known to do so, or null.
    const Kernel* device_launcher = nullptr;

    void add(const GraphNeeds& other) noexcept {
        priorities = priorities || other.priorities;
        device_runtime = device_runtime || other.device_runtime;
        device_launcher = device_launcher != nullptr ? device_launcher : other.device_launcher;
    }
};

/// As a sink, it adds a node for each piece of work.
struct GraphState final : Object, Sink {
    /// The native graph is created here, unless a capture is to supply it.
    enum class Origin { New, Supplied };
    GraphState(ContextState& its_context, Origin origin);

    GraphNode take(const Work& work, const Queue& queue) override;
    [[nodiscard]] ContextState& context() const noexcept override { return *owner; }
    [[nodiscard]] CUgraph native_graph() const noexcept override { return native->handle; }
    [[nodiscard]] Device& device() const noexcept { return *owner->device; }

    /// Notes what the graph as a whole must know of a node's work: its code and its needs.
    void note(const Work& work);
    /// Gives a handle to a node that the work has just made.
    GraphNode adopt(CUgraphNode node, const Work& work);

    /// Returns the id of a new `{graph, dependencies}`. Throws `GraphNodeMismatch` for a node of another graph.
    [[nodiscard]] std::size_t open_queue(const Dependencies& dependencies);

    [[nodiscard]] bool is_empty() const;
    [[nodiscard]] KeepAlive all_kept() const;

    Ref<ContextState> owner;
    Ref<NativeGraph> native;
    const std::uint64_t id = unique_id();
    /// The nodes that have handles. A capture may have made others.
    std::vector<NodeState> nodes;
    /// For the nodes that have no handles.
    KeepAlive kept;
    GraphNeeds needs;
    /// For a capture of foreign work: that work's action.
    std::string action;
    /// Indexed by a queue's id: the nodes that its next work waits for.
    std::vector<std::vector<CUgraphNode>> queue_ends;
};

/// The graph that the work runs inside its node, or null.
[[nodiscard]] inline GraphState* nested_graph(const Work& work) noexcept {
    return work.is(Operation::Kind::ChildGraph) ? static_cast<GraphState*>(work.resource) : nullptr;
}

/// As `Work::keep_in`, and with the tracked memory of a nested graph.
inline void keep_for(const Work& work, KeepAlive& kept) {
    work.keep_in(kept);
    if (const GraphState* nested = nested_graph(work)) {
        kept.add_uses(nested->kept);
    }
}

/// The node's place in `GraphState::nodes`. Throws `GraphNodeMismatch` unless it is one of the graph's first `count`.
[[nodiscard]] std::size_t node_index(const GraphNode& node, std::uint64_t graph_id, std::size_t count);

} // namespace cubind::detail
