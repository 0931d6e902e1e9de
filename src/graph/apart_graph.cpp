#include "graph/apart_graph.hpp"

#include "graph/exec_state.hpp"

namespace cubind::detail {
namespace {

class ApartOperation final : public Operation {
public:
    constexpr ApartOperation() noexcept : Operation(Kind::ChildGraph) {}

    [[nodiscard]] std::string action(const Work& work) const override { return nested_graph(work)->action; }

    void run_on(CUstream stream, const Work& work) override {
        check(driver().graph_launch(work.argument<CUgraphExec>(0), stream), action(work));
    }

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override {
        const Work nothing = no_work(work.device);
        return nothing.operation.add_node(graph, after, nothing);
    }

    void update_node(CUgraphExec /*exec*/, CUgraphNode /*node*/, const Work& /*work*/) override {}
};

constinit ApartOperation apart_operation;

} // namespace

void make_executable(CapturedForeign& captured, const CapturedForeign* earlier) {
    GraphState& graph = *captured.graph;
    CUgraphExecUpdateResultInfo info{};
    // An update would not change whether the executable heeds priorities.
    const bool is_updated = earlier != nullptr && earlier->exec && earlier->fixed_traits == captured.fixed_traits &&
                            earlier->graph->needs.priorities == graph.needs.priorities &&
                            driver().exec_update(earlier->exec->native, graph.native->handle, &info).ok();
    captured.exec = is_updated ? earlier->exec : make_ref<NativeExec>(graph, *graph.native);
    graph.kept.add(captured.exec.get());
}

Work ApartWork::work() const noexcept {
    constexpr std::uint64_t fits_no_child_graph = ~std::uint64_t{0};
    return {apart_operation, holder_.device(), {&argument_, 1}, &holder_, no_geometry, fits_no_child_graph};
}

bool runs_apart(const Work& work) noexcept {
    return &work.operation == &apart_operation;
}

} // namespace cubind::detail
