#include "graph/trail.hpp"

#include "graph/node_text.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

std::string action_of(CUgraphNode node) {
    const CUgraphNodeType type = type_of(node);
    const NodeText text = text_of(node);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        return concat("launch ", text.title, text.arguments.empty() ? "" : concat("(", join(text.arguments), ")"));
    }
    return type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET ? text.title : "";
}

} // namespace

Trail::Trail(ContextState& context)
    : device_(*context.device), begun_(PinnedMemory<unsigned>::zeroes(context.handle(), 1)) {}

[[gnu::noinline]] void Trail::update_node(CUgraphExec exec, CUgraphNode node, const Work& work) {
    const auto number = numbers_.find(node);
    if (number == numbers_.end()) {
        work.operation.update_node(exec, node, work);
    } else if (work.is(Operation::Kind::ChildGraph)) {
        Marks marks(*this, work.argument<CUgraph>(0), number->second);
        work.operation.update_node(exec, node, work);
        marks.commit();
    } else {
        std::string action = work.operation.describe(work);
        work.operation.update_node(exec, node, work);
        actions_[number->second - 1] = std::move(action);
    }
}

std::string_view Trail::last_begun() const noexcept {
    return begun_[0] != 0 ? actions_[begun_[0] - 1] : std::string_view();
}

// Both delegate, so that the destructor removes the marks that were added before a failure.
Trail::Marks::Marks(Trail* trail, const GraphState& graph, GraphOwner owner) : Marks(trail, 0) {
    if (trail == nullptr) {
        return;
    }
    CUgraph native = graph.native->handle;
    if (!owns_memory(native)) {
        add_to(native, graph.native->bodies);
    } else if (owner == GraphOwner::Cubind) {
        add_to(native, graph.native->bodies);
        marks_.clear();
    }
}

Trail::Marks::Marks(Trail& trail, CUgraph child, unsigned holder) : Marks(&trail, holder) {
    add_to(child, {});
}

Trail::Marks::~Marks() {
    std::for_each(marks_.rbegin(), marks_.rend(),
                  [](CUgraphNode mark) { driver_in_use().graph_destroy_node(mark).ignore(); });
}

void Trail::Marks::add_to(CUgraph graph, Bodies bodies) {
    constexpr std::string_view action = "mark a graph's nodes for CUBIND_DEBUG=sync";
    CUgraphNode previous = nullptr;
    for (CUgraphNode node : in_running_order(graph)) {
        actions_.push_back(action_of(node));
        const unsigned number = numbers_[node] = holder_ + static_cast<unsigned>(actions_.size());
        const CUDA_MEMSET_NODE_PARAMS fill{
            reinterpret_cast<CUdeviceptr>(trail_->begun_.data()), 0, number, sizeof number, 1, 1};
        CUgraphNode mark = nullptr;
        check(driver().graph_add_memset_node(&mark, graph, &previous, previous != nullptr ? 1 : 0, &fill,
                                             trail_->device_.context()),
              action);
        marks_.push_back(mark);
        check(driver().graph_add_dependencies(graph, &mark, &node, nullptr, 1), action);
        if (CUgraph inner = graph_inside(node, bodies)) {
            add_to(inner, bodies);
        }
        previous = node;
    }
}

// The driver takes an update only from a graph of the same shape, so that has as many actions as it replaces.
void Trail::Marks::commit() noexcept {
    if (trail_ == nullptr) {
        return;
    }
    if (trail_->numbers_.empty()) {
        trail_->numbers_.swap(numbers_);
        trail_->actions_.swap(actions_);
    } else {
        std::ranges::move(actions_, trail_->actions_.begin() + holder_);
    }
}

} // namespace cubind::detail
