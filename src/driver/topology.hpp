#pragma once

// Questions about a graph of the driver's, whoever made its nodes. The context must be current.

#include "driver/driver.hpp"

#include <span>

namespace cubind::detail {

[[nodiscard]] std::size_t node_count(CUgraph graph);
[[nodiscard]] std::vector<CUgraphNode> nodes_of(CUgraph graph);
[[nodiscard]] std::vector<CUgraphNode> dependencies_of(CUgraphNode node);
/// In a graph that is a property of the edges, so it is false of a launch that follows no kernel.
[[nodiscard]] bool is_dependent_launch(CUgraphNode node);
[[nodiscard]] CUgraphNodeType type_of(CUgraphNode node);
[[nodiscard]] CUgraph child_of(CUgraphNode node);

/// Conditional nodes with their graphs, which the driver has no call to give.
using Bodies = std::span<const std::pair<CUgraphNode, CUgraph>>;
/// The node's child graph, or its body if that is one of these, or else null.
[[nodiscard]] CUgraph graph_inside(CUgraphNode node, Bodies bodies);

/// As `in_pairing_order` gives them.
[[nodiscard]] std::vector<CUgraphNode> in_running_order(CUgraph graph);

/// A set of node types.
[[nodiscard]] constexpr unsigned type_bit(CUgraphNodeType type) noexcept {
    return 1U << static_cast<unsigned>(type);
}
constexpr unsigned memory_node_types = type_bit(CU_GRAPH_NODE_TYPE_MEM_ALLOC) | type_bit(CU_GRAPH_NODE_TYPE_MEM_FREE);
/// The `type_bit` of every node, those of child graphs too.
[[nodiscard]] unsigned node_types(CUgraph graph);
/// Whether it has a node that allocates or frees.
[[nodiscard]] inline bool owns_memory(CUgraph graph) {
    return (node_types(graph) & memory_node_types) != 0;
}

/// How many more allocations than frees it has.
[[nodiscard]] int allocations_left(CUgraph graph);

/// The `copy_route` of every memcpy node, those of child graphs too, in the order in which the driver pairs the nodes
/// of two graphs. The driver accepts an update that changes a route, and then faults when the graph runs.
[[nodiscard]] std::vector<unsigned> copy_routes(CUgraph graph);

} // namespace cubind::detail
