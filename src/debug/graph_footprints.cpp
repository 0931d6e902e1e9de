#include "debug/graph_footprints.hpp"

#include "driver/topology.hpp"

namespace cubind::detail {

GraphFootprints::GraphFootprints(CUgraph graph) : types_(node_types(graph)) {
    for (CUgraphNode native : in_running_order(graph)) {
        numbers_.emplace(native, nodes_.size());
        Node& node = nodes_.emplace_back();
        for (CUgraphNode dependency : dependencies_of(native)) {
            node.dependencies.push_back(numbers_.at(dependency));
        }
    }
}

void GraphFootprints::add(CUgraphNode node, const std::shared_ptr<const Footprint>& work) {
    const auto number = numbers_.find(node);
    (number != numbers_.end() ? nodes_[number->second].work : unplaced_).push_back(work);
    has_changed_ = true;
}

void GraphFootprints::replace(CUgraphNode node, const KeepAlive& kept) {
    if (const auto number = numbers_.find(node); number != numbers_.end()) {
        nodes_[number->second].work.clear();
        has_changed_ = true;
    }
    std::ranges::for_each(kept.footprints(), [&](const PlacedFootprint& each) { add(node, each.footprint); });
}

void GraphFootprints::enable(CUgraphNode node, bool is_enabled) {
    if (const auto number = numbers_.find(node); number != numbers_.end()) {
        nodes_[number->second].is_enabled = is_enabled;
        has_changed_ = true;
    }
}

void GraphFootprints::replace_unplaced(const KeepAlive& kept) {
    unplaced_.clear();
    has_changed_ = true;
    replace(nullptr, kept);
}

void GraphFootprints::take_work_of(GraphFootprints& other) noexcept {
    for (std::size_t i = 0; i < std::min(nodes_.size(), other.nodes_.size()); ++i) {
        nodes_[i].work.swap(other.nodes_[i].work);
    }
    unplaced_.swap(other.unplaced_);
    has_changed_ = true;
}

const std::optional<Error>& GraphFootprints::find_race() {
    if (!has_changed_) {
        return race_;
    }
    race_.reset();
    all_ = unplaced_;
    if (std::ranges::any_of(nodes_, [](const Node& node) { return !node.work.empty(); })) {
        History history;
        std::vector<Moment> ends;
        for (const Node& node : nodes_) {
            std::vector<Moment> before(node.dependencies.size());
            std::ranges::transform(node.dependencies, before.begin(), [&](std::size_t index) { return ends[index]; });
            const LaneId lane = history.lane_after(before);
            const Footprints work = node.is_enabled ? node.work : Footprints();
            if (const std::optional<Race> race = race_ ? std::nullopt : history.find_race(lane, work)) {
                race_ = race->error("in a graph", "in the same graph",
                                    "No edge orders the two: make one node depend on the other, or in a capture make "
                                    "one stream wait for an event of the other");
            }
            history.add(lane, work);
            ends.push_back(history.now(lane));
            all_.insert(all_.end(), work.begin(), work.end());
        }
    }
    has_changed_ = false;
    return race_;
}

bool GraphFootprints::has_unseen_order() const noexcept {
    const auto has = [&](CUgraphNodeType type) { return (types_ & type_bit(type)) != 0; };
    return (has(CU_GRAPH_NODE_TYPE_EVENT_RECORD) &&
            std::ranges::none_of(all_, [](const auto& each) { return each->event != nullptr; })) ||
           (has(CU_GRAPH_NODE_TYPE_HOST) && std::ranges::none_of(all_, &Footprint::calls_host)) ||
           has(CU_GRAPH_NODE_TYPE_WAIT_EVENT) || has(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) ||
           has(CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL) || has(CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT);
}

} // namespace cubind::detail
