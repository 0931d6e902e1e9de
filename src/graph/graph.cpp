#include "debug/dot.hpp"
#include "graph/child_graph.hpp"
#include "graph/exec_state.hpp"
#include "work/submit.hpp"

#include <cubind/graph.hpp>

namespace cubind {

using detail::Access;
using detail::check;
using detail::driver;

Context GraphRef::context() const {
    return Access::state(*this).context().handle();
}

CUgraph_st* GraphRef::native_handle() const {
    return Access::state(*this).native->handle;
}

TopologySummary GraphRef::topology_summary() const {
    CUgraph graph = native_handle();
    const detail::ContextGuard guard(Access::state(*this).device());
    TopologySummary summary;
    const std::vector<CUgraphNode> nodes = detail::nodes_of(graph);
    summary.nodes = nodes.size();
    check(driver().graph_get_root_nodes(graph, nullptr, &summary.root_nodes), "count a graph's roots");
    check(driver().graph_get_edges(graph, nullptr, nullptr, nullptr, &summary.edges), "count a graph's edges");
    for (CUgraphNode node : nodes) {
        const CUgraphNodeType type = detail::type_of(node);
        summary.kernel_nodes += type == CU_GRAPH_NODE_TYPE_KERNEL ? 1 : 0;
        summary.child_graph_nodes += type == CU_GRAPH_NODE_TYPE_GRAPH ? 1 : 0;
        summary.empty_nodes += type == CU_GRAPH_NODE_TYPE_EMPTY ? 1 : 0;
        summary.memcpy_nodes += type == CU_GRAPH_NODE_TYPE_MEMCPY ? 1 : 0;
        summary.memset_nodes += type == CU_GRAPH_NODE_TYPE_MEMSET ? 1 : 0;
    }
    return summary;
}

std::string GraphRef::to_dot() const {
    const detail::ContextGuard guard(Access::state(*this).device());
    return detail::draw_graph(native_handle(), Access::state(*this).native->bodies);
}

GraphExec GraphRef::instantiate() const {
    return Access::make<GraphExec>(detail::make_ref<detail::ExecState>(Access::state(*this)));
}

Queue::Queue(Graph& graph, Dependencies dependencies)
    : sink_(&Access::state(graph)), id_(Access::state(graph).open_queue(dependencies)) {}

Graph Context::create_graph() const {
    return Access::make<Graph>(
        detail::make_ref<detail::GraphState>(Access::state(*this), detail::GraphState::Origin::New));
}

Graph Graph::adopt(const Context& context, CUgraph_st* native) {
    if (native == nullptr) {
        detail::fail(ErrorCode::InvalidArgument, "cannot adopt a null graph, which is what a failed capture gives");
    }
    auto state = detail::make_ref<detail::GraphState>(Access::state(context), detail::GraphState::Origin::Supplied);
    state->native->handle = native;
    state->kept.add(detail::Unseen::Anything);
    return Graph(std::move(state));
}

GraphNode Graph::add_empty_node(Dependencies dependencies) {
    return detail::submit({*this, dependencies}, detail::no_work(Access::state(*this).device()));
}

ChildGraphNode Graph::add_child_graph_node(Dependencies dependencies, const GraphRef& child) {
    detail::GraphState& parent = Access::state(*this);
    const detail::GraphState& original = Access::state(child);
    parent.device().check_same(original.device(), "the child graph");
    if (!original.native->bodies.empty()) {
        detail::fail(ErrorCode::Unsupported, "a graph with repeat_while or when cannot be a child graph");
    }

    detail::check_for_races(original);

    auto clone = detail::make_ref<detail::GraphState>(parent.context(), detail::GraphState::Origin::Supplied);
    clone->native = detail::make_ref<detail::NativeGraph>(*parent.native, nullptr);
    clone->native->code = original.native->code;
    clone->kept = original.all_kept();
    clone->needs = original.needs;

    const GraphNode node =
        detail::submit({*this, dependencies}, detail::ChildGraphWork(original.native->handle, *clone).work());
    const detail::Status found = driver().graph_child_node_get_graph(node.native_handle(), &clone->native->handle);
    if (!found.ok()) {
        driver().graph_destroy_node(node.native_handle()).ignore();
        parent.nodes.pop_back();
        check(found, "add a child graph to a graph");
    }
    return Access::make<ChildGraphNode>(node, Access::make<GraphRef>(std::move(clone)));
}

} // namespace cubind
