#pragma once

// To update one graph from another, the driver pairs their last nodes in the order they were added, and from there each
// node's dependencies in their own order.

#include <cuda.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace cubind::detail {

/// Takes a graph's nodes in the order they were added, and puts each after its dependencies. If one graph can update
/// another, the nodes that the driver pairs get the same places. There is no recursion, since a chain can be very long.
template <class DependenciesOf>
[[nodiscard]] std::vector<CUgraphNode> in_pairing_order(std::vector<CUgraphNode> nodes,
                                                        const DependenciesOf& dependencies_of) {
    std::map<CUgraphNode, std::vector<CUgraphNode>> unvisited;
    std::set<CUgraphNode> awaited;
    for (CUgraphNode node : nodes) {
        const std::vector<CUgraphNode>& dependencies = unvisited[node] = dependencies_of(node);
        awaited.insert(dependencies.begin(), dependencies.end());
    }
    std::erase_if(nodes, [&](CUgraphNode node) { return awaited.contains(node); });

    struct Visit {
        CUgraphNode node;
        bool is_ready;
    };
    std::vector<Visit> stack;
    const auto visit_next = [&](const std::vector<CUgraphNode>& next) {
        std::for_each(next.rbegin(), next.rend(), [&](CUgraphNode node) { stack.push_back({node, false}); });
    };
    std::vector<CUgraphNode> ordered;
    for (visit_next(nodes); !stack.empty();) {
        const Visit visit = stack.back();
        stack.pop_back();
        if (visit.is_ready) {
            ordered.push_back(visit.node);
        } else if (const auto dependencies = unvisited.extract(visit.node)) {
            stack.push_back({visit.node, true});
            visit_next(dependencies.mapped());
        }
    }
    return ordered;
}

} // namespace cubind::detail
