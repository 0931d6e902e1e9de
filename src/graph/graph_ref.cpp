#include "driver/topology.hpp"
#include "graph/dot.hpp"
#include "graph/exec_state.hpp"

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

} // namespace cubind
