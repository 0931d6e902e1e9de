#pragma once

#include "debug/history.hpp"
#include "debug/observer.hpp"

namespace cubind::detail {

/// For `CUBIND_DEBUG=races`: the memory that an executable's nodes use, and whether its edges order them.
class GraphFootprints {
public:
    /// Reads the graph's edges. The context must be current.
    explicit GraphFootprints(CUgraph graph);

    /// With the work of a `GraphState`.
    template <class Graph>
    [[nodiscard]] static GraphFootprints of(const Graph& graph) {
        GraphFootprints footprints(graph.native->handle);
        for (const auto& node : graph.nodes) {
            footprints.replace(node.native, node.kept);
        }
        for (const auto& each : graph.kept.footprints()) {
            footprints.add(each.node, each.footprint);
        }
        return footprints;
    }

    /// These name a node of the graph that was read. Work at any other node is checked only against work outside.
    void add(CUgraphNode node, const std::shared_ptr<const Footprint>& work);
    void replace(CUgraphNode node, const KeepAlive& kept);
    void enable(CUgraphNode node, bool is_enabled);
    /// For the work whose nodes are not known. That is all of a logged `Replay`, whose edges cubind made itself.
    void replace_unplaced(const KeepAlive& kept);
    /// After the executable has taken the work of a graph of the same shape.
    void take_work_of(GraphFootprints& other) noexcept;

    /// The error for a race between two of the nodes, if there is one. It is worked out anew only after a change.
    [[nodiscard]] const std::optional<Error>& find_race();

    /// These two hold after `find_race`. The first is all that a launch does.
    [[nodiscard]] Footprints all() const noexcept { return all_; }
    /// Whether it has nodes of other code that wait for work outside it, or let such work go on.
    [[nodiscard]] bool has_unseen_order() const noexcept;

    /// `StreamHistory` guards it.
    Moment last_launch;

private:
    using List = std::vector<std::shared_ptr<const Footprint>>;

    struct Node {
        std::vector<std::size_t> dependencies{};
        List work{};
        bool is_enabled = true;
    };

    /// In the order in which the driver pairs them, so each comes after its dependencies.
    std::vector<Node> nodes_;
    /// Each node's index in `nodes_`.
    std::map<CUgraphNode, std::size_t> numbers_;
    List unplaced_;
    unsigned types_;

    bool has_changed_ = true;
    std::optional<Error> race_;
    List all_;
};

/// For a `GraphState` that is about to become one node of another graph, where its own edges are no longer looked at.
template <class Graph>
void check_for_races(const Graph& graph) {
    if (is_observed(Watch::Races)) {
        const ContextGuard guard(graph.device());
        if (const std::optional<Error> race = GraphFootprints::of(graph).find_race()) {
            report_finding(*race);
        }
    }
}

} // namespace cubind::detail
