#include "debug/foreign_graphs.hpp"

#include "debug/graph_footprints.hpp"

namespace cubind::detail {

void ForeignGraphs::add(CUgraphNode node, const std::shared_ptr<const Footprint>& work) {
    const std::lock_guard lock(mutex_);
    nodes_.emplace(node, work);
}

std::optional<Error> ForeignGraphs::instantiate(CUgraphExec exec, CUgraph graph) {
    GraphFootprints footprints(graph);
    const std::lock_guard lock(mutex_);
    for (CUgraphNode node : nodes_of(graph)) {
        const auto [first, end] = nodes_.equal_range(node);
        std::for_each(first, end, [&](const auto& entry) { footprints.add(node, entry.second); });
    }
    std::optional<Error> race = footprints.find_race();
    const Footprints all = footprints.all();
    execs_[exec] =
        footprints.has_unseen_order() ? nullptr : std::make_shared<Executable>(Executable{{all.begin(), all.end()}});
    return race;
}

std::shared_ptr<ForeignGraphs::Executable> ForeignGraphs::find(CUgraphExec exec) {
    const std::lock_guard lock(mutex_);
    const auto known = execs_.find(exec);
    return known != execs_.end() ? known->second : nullptr;
}

void ForeignGraphs::forget(CUgraph graph) {
    std::ranges::for_each(nodes_of(graph), [&](CUgraphNode node) { forget(node); });
}

void ForeignGraphs::forget(CUgraphNode node) {
    const std::lock_guard lock(mutex_);
    nodes_.erase(node);
}

void ForeignGraphs::forget(CUgraphExec exec) {
    const std::lock_guard lock(mutex_);
    execs_.erase(exec);
}

} // namespace cubind::detail
