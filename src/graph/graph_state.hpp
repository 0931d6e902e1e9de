#pragma once

#include "work/sink.hpp"

namespace cubind::detail {

/// The driver's graph, apart from the buffers of its nodes: an executable shares this for its whole life, and must
/// still be able to let a replaced buffer go.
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
    CUgraphNode native = nullptr;
    /// Of the work that made it. The graph's `code` keeps a kernel alive, and other operations are static.
    const Operation* operation = nullptr;
    std::uint64_t form = 0;
    LaunchConfig config{};
    KeepAlive kept{};
};

/// What any one of a graph's kernels asks of the whole executable.
struct GraphNeeds {
    bool priorities = false;
    /// For a kernel that may launch kernels.
    bool device_runtime = false;

    void add(const GraphNeeds& other) noexcept {
        priorities = priorities || other.priorities;
        device_runtime = device_runtime || other.device_runtime;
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

    /// Throws `GraphNodeMismatch` for a node of another graph.
    [[nodiscard]] std::vector<CUgraphNode> resolve(const Dependencies& dependencies) const;

    [[nodiscard]] bool is_empty() const;
    [[nodiscard]] KeepAlive all_kept() const;

    Ref<ContextState> owner;
    Ref<NativeGraph> native;
    const std::uint64_t id = unique_id();
    /// The nodes that have handles. A capture may have made others.
    std::vector<NodeState> nodes;
    /// For those others.
    KeepAlive kept;
    GraphNeeds needs;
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
