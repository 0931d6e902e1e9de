#include "driver/topology.hpp"

#include "driver/pairing.hpp"
#include "driver/pointers.hpp"

#include <algorithm>
#include <map>

namespace cubind::detail {
namespace {

std::pair<std::vector<CUgraphNode>, std::vector<CUgraphEdgeData>> edges_to(CUgraphNode node) {
    std::size_t count = 0;
    check(driver().graph_node_get_dependencies(node, nullptr, nullptr, &count), "read a graph's edges");
    std::vector<CUgraphNode> nodes(count);
    std::vector<CUgraphEdgeData> edges(count);
    if (count != 0) {
        check(driver().graph_node_get_dependencies(node, nodes.data(), edges.data(), &count), "read a graph's edges");
    }
    return {std::move(nodes), std::move(edges)};
}

std::vector<unsigned> routes_in(CUgraphNode node) {
    const CUgraphNodeType type = type_of(node);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
        return copy_routes(child_of(node));
    }
    if (type != CU_GRAPH_NODE_TYPE_MEMCPY) {
        return {};
    }
    CUDA_MEMCPY3D copy{};
    check(driver().graph_memcpy_node_get_params(node, &copy), "read a memcpy node");
    const auto residence = [](CUmemorytype memory, const void* host, CUdeviceptr device) {
        if (memory == CU_MEMORYTYPE_ARRAY) {
            return Residence::Device;
        }
        return residence_of(memory == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(host) : device);
    };
    return {copy_route(residence(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                       residence(copy.srcMemoryType, copy.srcHost, copy.srcDevice))};
}

} // namespace

std::size_t node_count(CUgraph graph) {
    std::size_t count = 0;
    check(driver().graph_get_nodes(graph, nullptr, &count), "count a graph's nodes");
    return count;
}

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
    std::size_t count = node_count(graph);
    std::vector<CUgraphNode> nodes(count);
    if (count != 0) {
        check(driver().graph_get_nodes(graph, nodes.data(), &count), "list a graph's nodes");
    }
    return nodes;
}

std::vector<CUgraphNode> dependencies_of(CUgraphNode node) {
    return edges_to(node).first;
}

bool is_dependent_launch(CUgraphNode node) {
    return std::ranges::any_of(edges_to(node).second, [](const CUgraphEdgeData& edge) {
        return edge.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    });
}

CUgraphNodeType type_of(CUgraphNode node) {
    CUgraphNodeType type{};
    check(driver().graph_node_get_type(node, &type), "read a node's type");
    return type;
}

CUgraph child_of(CUgraphNode node) {
    CUgraph child = nullptr;
    check(driver().graph_child_node_get_graph(node, &child), "read a child graph");
    return child;
}

CUgraph graph_inside(CUgraphNode node, Bodies bodies) {
    if (const auto body = std::ranges::find(bodies, node, &Bodies::value_type::first); body != bodies.end()) {
        return body->second;
    }
    return type_of(node) == CU_GRAPH_NODE_TYPE_GRAPH ? child_of(node) : nullptr;
}

std::vector<CUgraphNode> in_running_order(CUgraph graph) {
    return in_pairing_order(nodes_of(graph), dependencies_of);
}

unsigned node_types(CUgraph graph) {
    unsigned types = 0;
    for (CUgraphNode node : nodes_of(graph)) {
        const CUgraphNodeType type = type_of(node);
        types |= type == CU_GRAPH_NODE_TYPE_GRAPH ? node_types(child_of(node)) : type_bit(type);
    }
    return types;
}

int allocations_left(CUgraph graph) {
    int left = 0;
    for (CUgraphNode node : nodes_of(graph)) {
        const CUgraphNodeType type = type_of(node);
        left += (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? 1 : 0) - (type == CU_GRAPH_NODE_TYPE_MEM_FREE ? 1 : 0);
    }
    return left;
}

std::vector<unsigned> copy_routes(CUgraph graph) {
    std::vector<CUgraphNode> nodes = nodes_of(graph);
    std::map<CUgraphNode, std::vector<unsigned>> found;
    for (CUgraphNode node : nodes) {
        if (std::vector<unsigned> routes = routes_in(node); !routes.empty()) {
            found[node] = std::move(routes);
        }
    }
    // The order takes a walk over every edge, and matters only if the copies differ.
    if (std::ranges::any_of(found, [&](const auto& each) { return each.second != found.begin()->second; })) {
        nodes = in_running_order(graph);
    }
    std::vector<unsigned> all;
    for (CUgraphNode node : nodes) {
        if (const auto routes = found.find(node); routes != found.end()) {
            all.insert(all.end(), routes->second.begin(), routes->second.end());
        }
    }
    return all;
}

} // namespace cubind::detail
