#include "graph/graph_state.hpp"

#include "driver/topology.hpp"
#include "graph/child_graph.hpp"
#include "module/module_state.hpp"

#include <algorithm>

namespace cubind::detail {

NativeGraph::~NativeGraph() {
    if (handle != nullptr && !parent) {
        if (const ContextGuard guard{*device, std::nothrow}) {
            driver_in_use().graph_destroy(handle).ignore();
        }
    }
}

GraphState::GraphState(ContextState& its_context, Origin origin)
    : owner(&its_context), native(make_ref<NativeGraph>(device(), nullptr)) {
    if (origin == Origin::New) {
        const ContextGuard guard(device());
        check(driver().graph_create(&native->handle, 0), "create a graph");
    }
}

GraphNode GraphState::take(const Work& work, const Queue& queue) {
    if (work.is(Operation::Kind::Foreign)) {
        return take_as_child_graph(*this, work, queue);
    }
    work.check_devices(device());
    std::vector<CUgraphNode>& after = queue_ends[Access::id(queue)];
    const ContextGuard guard(device());
    after = {work.operation.add_node(native->handle, after, work)};
    return adopt(after.front(), work);
}

void GraphState::note(const Work& work) {
    if (const GraphState* nested = nested_graph(work)) {
        native->code.add(nested->native->code);
        needs.add(nested->needs);
    } else if (work.is(Operation::Kind::Kernel)) {
        native->code.add(work.resource);
        const auto& kernel = static_cast<const Kernel&>(work.operation);
        needs.add({work.config.priority.has_value(), kernel.module().has_device_runtime(),
                   kernel.launches_kernels() ? &kernel : nullptr});
    }
}

GraphNode GraphState::adopt(CUgraphNode node, const Work& work) {
    keep_for(work, nodes.emplace_back(NodeState{node, NodeSignature(work)}).kept);
    note(work);
    return Access::make<GraphNode>(node, id, nodes.size() - 1);
}

std::size_t GraphState::open_queue(const Dependencies& dependencies) {
    std::vector<CUgraphNode> resolved;
    resolved.reserve(dependencies.size());
    for (std::size_t i = 0; i < dependencies.size(); ++i) {
        CUgraphNode node = nodes[node_index(dependencies[i], id, nodes.size()) + Access::scans(dependencies[i])].native;
        // The driver refuses a node that is named twice.
        if (std::find(resolved.begin(), resolved.end(), node) == resolved.end()) {
            resolved.push_back(node);
        }
    }
    queue_ends.push_back(std::move(resolved));
    return queue_ends.size() - 1;
}

bool GraphState::is_empty() const {
    const ContextGuard guard(device());
    return node_count(native->handle) == 0;
}

KeepAlive GraphState::all_kept() const {
    KeepAlive all = kept;
    for (const NodeState& node : nodes) {
        all.add(node.kept);
    }
    return all;
}

std::size_t node_index(const GraphNode& node, std::uint64_t graph_id, std::size_t count) {
    if (Access::graph_id(node) == 0) {
        fail(ErrorCode::GraphNodeMismatch, "this node is of no graph: it was never assigned, or was recorded under "
                                           "Replay, which updates its nodes itself");
    }
    if (Access::graph_id(node) != graph_id) {
        fail(ErrorCode::GraphNodeMismatch, "this node is of another graph, or of a capture that failed; use a node "
                                           "that was added to this graph itself (child graphs are cloned)");
    }
    if (Access::index(node) >= count) {
        fail(ErrorCode::GraphNodeMismatch,
             "this node was added after the graph was instantiated; instantiate it again");
    }
    return Access::index(node);
}

} // namespace cubind::detail
