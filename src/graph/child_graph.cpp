#include "graph/child_graph.hpp"

#include "debug/graph_footprints.hpp"
#include "driver/topology.hpp"
#include "graph/capture.hpp"
#include "work/inside_callback.hpp"

namespace cubind::detail {
namespace {

class ChildGraphOperation final : public Operation {
public:
    constexpr ChildGraphOperation() noexcept : Operation(Kind::ChildGraph) {}

    [[nodiscard]] std::string action(const Work& work) const override {
        const std::string& of_foreign_work = nested_graph(work)->action;
        return of_foreign_work.empty() ? "run a child graph" : of_foreign_work;
    }

    void run_on(CUstream stream, const Work& work) override { splice_into_capture(stream, work); }

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override {
        CUgraphNode node = nullptr;
        check(driver().graph_add_child_node(&node, graph, after.data(), after.size(), work.argument<CUgraph>(0)),
              "add a child graph to a graph");
        return node;
    }

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override {
        const Status status = driver().exec_child_node_set_params(exec, node, work.argument<CUgraph>(0));
        if (status.result == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE || status.result == CUDA_ERROR_INVALID_VALUE) {
            throw Error(ErrorCode::GraphUpdateFailed,
                        "cannot update this node: the new call queues other work than the old; add a new node for it",
                        status.result);
        }
        check(status, "update a child graph");
    }
};

constinit ChildGraphOperation child_graph_operation;

} // namespace

Work ChildGraphWork::work() const noexcept {
    return {child_graph_operation, holder_.device(), {&argument_, 1}, &holder_, no_geometry, fixed_traits_};
}

CapturedForeign::CapturedForeign(Ref<GraphState> captured) : graph(std::move(captured)) {
    const ContextGuard guard(graph->device());
    CUgraph native = graph->native->handle;
    check_for_races(*graph);
    graph->kept = graph->all_kept();
    types = node_types(native);
    fixed_traits = node_count(native) << 32U | types;
    if ((types & type_bit(CU_GRAPH_NODE_TYPE_MEMCPY)) == 0) {
        return;
    }
    for (const unsigned route : copy_routes(native)) {
        fixed_traits = fixed_traits * 1'000'003 + route + 1;
    }
}

bool CapturedForeign::can_be_child() const noexcept {
    return (types & (memory_node_types | type_bit(CU_GRAPH_NODE_TYPE_CONDITIONAL))) == 0;
}

bool CapturedForeign::frees_its_memory() const {
    return allocations_left(graph->native->handle) == 0;
}

bool CapturedForeign::can_be_in_body() const noexcept {
    return (types & ~(type_bit(CU_GRAPH_NODE_TYPE_KERNEL) | type_bit(CU_GRAPH_NODE_TYPE_MEMCPY) |
                      type_bit(CU_GRAPH_NODE_TYPE_MEMSET) | type_bit(CU_GRAPH_NODE_TYPE_EMPTY))) == 0;
}

CapturedForeign capture_foreign(const Work& work, const StreamRef& stream, std::uint64_t series) {
    const InsideCallback inside;
    Capture capture(*Access::context(stream), stream, CaptureMode::ThreadLocal, series);
    const ContextGuard guard(work.device);
    work.operation.run_on(Access::native(stream), work);
    capture.kept().add(work.resource);
    CapturedForeign captured(capture.finish());
    captured.graph->action = work.action();
    return captured;
}

GraphNode take_as_child_graph(Sink& sink, const Work& work, const Queue& queue) {
    work.check_devices(*sink.context().device);
    const CapturedForeign captured = capture_foreign(work, sink.context().handle().create_stream(), unique_id());
    if (!captured.can_be_child()) {
        fail(ErrorCode::Unsupported, "cannot ", work.action(),
             " as one node, since it allocates or frees memory, or has a ", "condition; use a Replay or a capture");
    }
    work.keep_in(captured.graph->kept);
    return sink.take(captured.as_child().work(), queue);
}

} // namespace cubind::detail
