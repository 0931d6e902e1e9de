#include "graph/trail.hpp"

#include "graph/node_text.hpp"
#include "module/kernel.hpp"
#include "work/debug.hpp"

#include <algorithm>

namespace cubind::detail {

Trail::Trail(const GraphState& graph, GraphOwner owner) : device_(graph.device()) {
    if (syncs_each_work() && (owner == GraphOwner::Cubind || !owns_memory(graph.native->handle))) {
        begun_ = PinnedMemory<unsigned>::zeroes(graph.context().handle(), 1);
    }
}

Trail::Step Trail::step_of(CUgraphNode node) {
    const CUgraphNodeType type = type_of(node);
    const auto [title, kernel, arguments] = text_of(node);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        return {kernel, concat("launch ", title, arguments.empty() ? "" : concat("(", join(arguments), ")"))};
    }
    return {"", type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET ? title : ""};
}

[[gnu::noinline]] void Trail::update_node(CUgraphExec exec, CUgraphNode node, const Work& work) {
    const auto number = numbers_.find(node);
    if (number == numbers_.end()) {
        work.operation.update_node(exec, node, work);
    } else if (work.is(Operation::Kind::ChildGraph)) {
        Marks marks(*this, work.argument<CUgraph>(0), number->second);
        work.operation.update_node(exec, node, work);
        marks.commit();
    } else {
        Step step{work.is(Operation::Kind::Kernel) ? static_cast<const Kernel&>(work.operation).label() : "",
                  work.operation.describe(work)};
        work.operation.update_node(exec, node, work);
        steps_[number->second - 1] = std::move(step);
    }
}

void Trail::restart() noexcept {
    if (begun_) {
        (*begun_)[0] = 0;
    }
}

std::string Trail::describe_launch() const {
    if (const unsigned number = begun_ ? (*begun_)[0] : 0; number != 0 && !steps_[number - 1].action.empty()) {
        return concat(steps_[number - 1].action, " in a graph");
    }
    std::vector<std::string> kernels;
    for (const Step& step : steps_) {
        if (!step.kernel.empty() && std::ranges::find(kernels, step.kernel) == kernels.end()) {
            kernels.push_back(step.kernel);
        }
    }
    return concat("launch a graph", kernels.empty() ? "" : " with ", join(kernels));
}

// Both delegate, so that the destructor removes the marks that were added before a failure.
Trail::Marks::Marks(Trail* trail, const GraphState& graph, GraphOwner owner) : Marks(trail, 0) {
    if (trail == nullptr) {
        return;
    }
    const bool would_stay = owns_memory(graph.native->handle);
    read(graph.native->handle, graph.native->bodies, !would_stay || owner == GraphOwner::Cubind);
    if (would_stay) {
        marks_.clear();
    }
}

Trail::Marks::Marks(Trail& trail, CUgraph child, unsigned holder) : Marks(&trail, holder) {
    read(child, {}, true);
}

Trail::Marks::~Marks() {
    std::for_each(marks_.rbegin(), marks_.rend(),
                  [](CUgraphNode mark) { driver_in_use().graph_destroy_node(mark).ignore(); });
}

void Trail::Marks::read(CUgraph graph, Bodies bodies, bool adds_marks) {
    CUgraphNode previous = nullptr;
    for (CUgraphNode node : in_running_order(graph)) {
        steps_.push_back(step_of(node));
        const unsigned number = numbers_[node] = holder_ + static_cast<unsigned>(steps_.size());
        if (adds_marks) {
            add_mark(graph, previous, node, number);
        }
        if (CUgraph inner = graph_inside(node, bodies)) {
            read(inner, bodies, adds_marks);
        }
        previous = node;
    }
}

void Trail::Marks::add_mark(CUgraph graph, CUgraphNode previous, CUgraphNode node, unsigned number) {
    if (!trail_->begun_) {
        return;
    }
    constexpr std::string_view action = "mark a graph's nodes for CUBIND_DEBUG=sync";
    const CUDA_MEMSET_NODE_PARAMS fill{
        reinterpret_cast<CUdeviceptr>(trail_->begun_->data()), 0, number, sizeof number, 1, 1};
    CUgraphNode mark = nullptr;
    check(driver().graph_add_memset_node(&mark, graph, &previous, previous != nullptr ? 1 : 0, &fill,
                                         trail_->device_.context()),
          action);
    marks_.push_back(mark);
    check(driver().graph_add_dependencies(graph, &mark, &node, nullptr, 1), action);
}

// The driver takes an update only from a graph of the same shape, so that has as many steps as it replaces.
void Trail::Marks::commit() noexcept {
    if (trail_ == nullptr) {
        return;
    }
    if (trail_->numbers_.empty()) {
        trail_->numbers_.swap(numbers_);
        trail_->steps_.swap(steps_);
    } else {
        std::ranges::move(steps_, trail_->steps_.begin() + holder_);
    }
}

} // namespace cubind::detail
