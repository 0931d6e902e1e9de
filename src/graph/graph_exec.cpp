#include "graph/exec_state.hpp"

#include <cubind/graph.hpp>

namespace cubind {
namespace {

void set_node_enabled(detail::ExecState& exec, const GraphNode& node, bool enabled) {
    const std::lock_guard lock(exec.mutex);
    const detail::ContextGuard guard(exec.device());
    detail::check(detail::driver().exec_node_set_enabled(exec.native(), exec.resolve(node), enabled ? 1 : 0),
                  enabled ? "enable" : "disable", " a node, which must be a kernel, memcpy or memset one");
    if (detail::GraphFootprints* footprints = exec.footprints()) {
        footprints->enable(exec.resolve(node), enabled);
    }
}

} // namespace

using detail::Access;

Queue::Queue(GraphExec& exec, const GraphNode& node)
    : sink_(&Access::state(exec)), id_(detail::unique_id()), node_(node) {}

void GraphExec::launch(StreamRef stream) const {
    detail::ExecState& exec = Access::state(*this);
    const std::lock_guard lock(exec.mutex);
    exec.launch(stream);
}

void GraphExec::enable_node(const GraphNode& node) {
    set_node_enabled(Access::state(*this), node, true);
}

void GraphExec::disable_node(const GraphNode& node) {
    set_node_enabled(Access::state(*this), node, false);
}

bool GraphExec::is_node_enabled(const GraphNode& node) const {
    detail::ExecState& exec = Access::state(*this);
    const std::lock_guard lock(exec.mutex);
    const detail::ContextGuard guard(exec.device());
    unsigned enabled = 0;
    detail::check(detail::driver().exec_node_get_enabled(exec.native(), exec.resolve(node), &enabled),
                  "ask about a node, which must be a kernel, memcpy or memset one");
    return enabled != 0;
}

void GraphExec::update(const GraphRef& graph) {
    detail::ExecState& exec = Access::state(*this);
    const std::lock_guard lock(exec.mutex);
    if (const auto reason = exec.try_update(Access::state(graph))) {
        detail::fail(ErrorCode::GraphUpdateFailed, "cannot update the executable from this graph: ", *reason,
                     "; instantiate the graph instead");
    }
}

Context GraphExec::context() const {
    return Access::state(*this).context().handle();
}

CUgraphExec_st* GraphExec::native_handle() const {
    return Access::state(*this).native();
}

} // namespace cubind
