#include "graph/child_graph.hpp"
#include "work/submit.hpp"

#include <cubind/graph.hpp>

namespace cubind {

using detail::Access;

Queue::Queue(Graph& graph, Dependencies dependencies)
    : sink_(&Access::state(graph)), graph_(&graph), dependencies_(dependencies) {}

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

    auto clone = detail::make_ref<detail::GraphState>(parent.context(), detail::GraphState::Origin::Supplied);
    clone->native = detail::make_ref<detail::NativeGraph>(*parent.native, nullptr);
    clone->native->code = original.native->code;
    clone->kept = original.all_kept();
    clone->needs = original.needs;

    const GraphNode node =
        detail::submit({*this, dependencies}, detail::ChildGraphWork(original.native->handle, *clone).work());
    const detail::Status found =
        detail::driver().graph_child_node_get_graph(node.native_handle(), &clone->native->handle);
    if (!found.ok()) {
        detail::driver().graph_destroy_node(node.native_handle()).ignore();
        parent.nodes.pop_back();
        detail::check(found, "add a child graph to a graph");
    }
    return Access::make<ChildGraphNode>(node, Access::make<GraphRef>(std::move(clone)));
}

} // namespace cubind
