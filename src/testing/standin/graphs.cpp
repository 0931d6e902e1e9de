#include "standin/graphs.hpp"

#include "driver/pairing.hpp"
#include "standin/entry.hpp"
#include "standin/launches.hpp"

#include <algorithm>
#include <set>

namespace cubind::standin {
namespace {

void check_dependencies(const Graph& graph, std::span<const CUgraphNode> dependencies) {
    for (CUgraphNode dependency : dependencies) {
        require(find<Node>(dependency).graph == &graph &&
                std::count(dependencies.begin(), dependencies.end(), dependency) == 1);
    }
}

void add_edge(CUgraphNode from, Node& to) {
    find<Node>(from).dependents.push_back(&to);
    to.dependencies.push_back(from);
}

Graph& clone(const Graph& original) {
    auto& graph = create<Graph>("", -1);
    std::map<CUgraphNode, CUgraphNode> copies;
    for (const Node* source : in_running_order(original)) {
        std::vector<CUgraphNode> dependencies = source->dependencies;
        for (CUgraphNode& dependency : dependencies) {
            dependency = copies.at(dependency);
        }
        Node& node = add_node(graph, dependencies, source->type);
        node.operation = source->operation;
        node.child = source->child != nullptr ? &clone(*source->child) : nullptr;
        copies[source->handle<CUgraphNode>()] = node.handle<CUgraphNode>();
    }
    return graph;
}

void destroy_node(const Node& node) {
    if (node.child != nullptr) {
        destroy_graph(*node.child);
    }
    destroy(node);
}

Operation& launch_of(CUgraphNode handle) {
    auto& node = find<Node>(handle);
    if (node.type != CU_GRAPH_NODE_TYPE_KERNEL || !node.operation) {
        throw Refusal{CUDA_ERROR_INVALID_VALUE};
    }
    return *node.operation;
}

void list_nodes(const std::vector<Node*>& nodes, CUgraphNode* handles, std::size_t* count) {
    *count = handles != nullptr ? std::min(*count, nodes.size()) : nodes.size();
    for (std::size_t i = 0; handles != nullptr && i < *count; ++i) {
        handles[i] = nodes[i]->handle<CUgraphNode>();
    }
}

} // namespace

Node& add_node(Graph& graph, std::span<const CUgraphNode> dependencies, CUgraphNodeType type) {
    check_dependencies(graph, dependencies);
    auto& node = create<Node>("", -1);
    node.graph = &graph;
    node.type = type;
    for (CUgraphNode dependency : dependencies) {
        add_edge(dependency, node);
    }
    graph.nodes.push_back(&node);
    return node;
}

CUgraphNode add_operation(CUgraph graph, std::span<const CUgraphNode> dependencies, const Operation& operation) {
    constexpr std::array types{CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY, CU_GRAPH_NODE_TYPE_MEMSET,
                               CU_GRAPH_NODE_TYPE_HOST, CU_GRAPH_NODE_TYPE_EVENT_RECORD};
    Node& node = add_node(find<Graph>(graph), dependencies, types.at(static_cast<std::size_t>(operation.work.kind)));
    node.operation = operation;
    return node.handle<CUgraphNode>();
}

std::vector<const Node*> in_running_order(const Graph& graph) {
    std::vector<CUgraphNode> added;
    std::ranges::transform(graph.nodes, std::back_inserter(added), &Node::handle<CUgraphNode>);
    std::vector<const Node*> ordered;
    std::set<CUgraphNode> placed;
    const auto dependencies_of = [](CUgraphNode node) { return find<Node>(node).dependencies; };
    // A cycle leaves a node ahead of one of its dependencies, or out of the order altogether.
    for (CUgraphNode node : detail::in_pairing_order(added, dependencies_of)) {
        require(std::ranges::all_of(dependencies_of(node), [&](CUgraphNode each) { return placed.contains(each); }));
        placed.insert(node);
        ordered.push_back(&find<Node>(node));
    }
    require(ordered.size() == added.size());
    return ordered;
}

void destroy_graph(const Graph& graph) {
    for (const Node* node : graph.nodes) {
        destroy_node(*node);
    }
    destroy(graph);
}

STANDIN_ENTRY(cuGraphMemAllocNodeGetParams, 11040, None, CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
    require(find<Node>(node).type == CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    *parameters = find<Node>(node).allocation;
}

STANDIN_ENTRY(cuGraphCreate, 10000, None, CUgraph* graph, unsigned) {
    *graph = create<Graph>("graph", -1).handle<CUgraph>();
}

STANDIN_ENTRY(cuGraphDestroy, 10000, Releases, CUgraph handle) {
    const Graph& graph = find<Graph>(handle);
    if (graph.kind.empty()) {
        misuse("a child graph, which its parent owns", CUDA_ERROR_INVALID_VALUE);
    }
    destroy_graph(graph);
}

STANDIN_ENTRY(cuGraphDestroyNode, 10000, Releases, CUgraphNode handle) {
    const Node& node = find<Node>(handle);
    std::vector<Node*>& nodes = node.graph->nodes;
    // From the back, since nodes are mostly removed newest first.
    nodes.erase(std::prev(std::find(nodes.rbegin(), nodes.rend(), &node).base()));
    for (Node* dependent : node.dependents) {
        std::erase(dependent->dependencies, handle);
    }
    for (CUgraphNode dependency : node.dependencies) {
        std::erase(find<Node>(dependency).dependents, &node);
    }
    destroy_node(node);
}

// Without a current context a real driver crashes.
STANDIN_ENTRY(cuGraphAddKernelNode, 12000, NeedsContext, CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
              std::size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
    const Operation launch = make_launch(*parameters);
    check_options(launch);
    *node = add_operation(graph, {before, count}, launch);
}

STANDIN_ENTRY(cuGraphAddEmptyNode, 10000, None, CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
              std::size_t count) {
    *node = add_node(find<Graph>(graph), {before, count}, CU_GRAPH_NODE_TYPE_EMPTY).handle<CUgraphNode>();
}

STANDIN_ENTRY(cuGraphAddChildGraphNode, 10000, None, CUgraphNode* handle, CUgraph graph, const CUgraphNode* before,
              std::size_t count, CUgraph child) {
    if (graph == child) {
        misuse("a graph as its own child, which crashes a real driver", CUDA_ERROR_INVALID_VALUE);
    }
    const Graph& original = find<Graph>(child);
    require(!has_conditional(original), CUDA_ERROR_NOT_SUPPORTED);
    Node& node = add_node(find<Graph>(graph), {before, count}, CU_GRAPH_NODE_TYPE_GRAPH);
    node.child = &clone(original);
    *handle = node.handle<CUgraphNode>();
}

STANDIN_ENTRY(cuGraphAddMemcpyNode, 10000, None, CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
              std::size_t count, const CUDA_MEMCPY3D* copy, CUcontext context) {
    require(context != nullptr);
    *node = add_operation(graph, {before, count}, make_operation(transfer_of(*copy)));
}

STANDIN_ENTRY(cuGraphAddMemsetNode, 10000, None, CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
              std::size_t count, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext context) {
    require(context != nullptr);
    *node = add_operation(graph, {before, count}, make_operation(transfer_of(*fill)));
}

STANDIN_ENTRY(cuGraphMemcpyNodeGetParams, 10000, None, CUgraphNode node, CUDA_MEMCPY3D* copy) {
    require(find<Node>(node).type == CU_GRAPH_NODE_TYPE_MEMCPY);
    const Transfer transfer = find<Node>(node).operation.value_or(Operation{}).transfer;
    *copy = {};
    copy->srcMemoryType = copy->dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy->srcDevice = transfer.source;
    copy->dstDevice = transfer.destination;
    copy->WidthInBytes = transfer.size;
    copy->Height = copy->Depth = 1;
}

STANDIN_ENTRY(cuGraphNodeGetDependencies, 12030, None, CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
              std::size_t* count) {
    const std::vector<CUgraphNode>& dependencies = find<Node>(node).dependencies;
    *count = nodes != nullptr ? std::min(*count, dependencies.size()) : dependencies.size();
    std::copy_n(dependencies.begin(), nodes != nullptr ? *count : 0, nodes);
    const auto is_kernel = [](CUgraphNode each) { return find<Node>(each).type == CU_GRAPH_NODE_TYPE_KERNEL; };
    for (std::size_t i = 0; edges != nullptr && i < *count; ++i) {
        edges[i] = {};
        if (is_kernel(node) && is_kernel(dependencies[i]) && launch_of(node).work.dependent_launch) {
            edges[i].type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        }
    }
}

STANDIN_ENTRY(cuGraphAddDependencies, 12030, None, CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
              const CUgraphEdgeData* edges, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        std::vector<CUgraphNode> dependencies = find<Node>(to[i]).dependencies;
        dependencies.push_back(from[i]);
        check_dependencies(find<Graph>(graph), dependencies);
        if (edges != nullptr && edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC) {
            launch_of(from[i]);
            launch_of(to[i]).work.dependent_launch = true;
        }
        add_edge(from[i], find<Node>(to[i]));
    }
}

STANDIN_ENTRY(cuGraphKernelNodeSetAttribute, 11000, None, CUgraphNode node, CUkernelNodeAttrID id,
              const CUkernelNodeAttrValue* value) {
    require(id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    Operation changed = launch_of(node);
    if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
        require(value->deviceUpdatableKernelNode.deviceUpdatable == 1);
        find<Node>(node).is_device_updatable = true;
        return;
    }
    set_option(changed, id, *value);
    check_options(changed);
    launch_of(node) = changed;
}

STANDIN_ENTRY(cuGraphKernelNodeGetAttribute, 11000, None, CUgraphNode node, CUkernelNodeAttrID id,
              CUkernelNodeAttrValue* value) {
    if (id != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
        *value = option_of(launch_of(node), id);
        return;
    }
    require(find<Node>(node).is_device_updatable);
    value->deviceUpdatableKernelNode = {1, reinterpret_cast<CUgraphDeviceNode>(node)};
}

STANDIN_ENTRY(cuGraphChildGraphNodeGetGraph, 10000, None, CUgraphNode node, CUgraph* graph) {
    const Graph* child = find<Node>(node).child;
    require(find<Node>(node).type == CU_GRAPH_NODE_TYPE_GRAPH);
    *graph = child->handle<CUgraph>();
}

STANDIN_ENTRY(cuGraphGetNodes, 10000, None, CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
    list_nodes(find<Graph>(graph).nodes, nodes, count);
}

STANDIN_ENTRY(cuGraphGetRootNodes, 10000, None, CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
    std::vector<Node*> roots = find<Graph>(graph).nodes;
    std::erase_if(roots, [](const Node* node) { return !node->dependencies.empty(); });
    list_nodes(roots, nodes, count);
}

STANDIN_ENTRY(cuGraphGetEdges, 12030, None, CUgraph graph, CUgraphNode* from, CUgraphNode*, CUgraphEdgeData*,
              std::size_t* count) {
    if (from != nullptr) {
        misuse("the stand-in only counts edges", CUDA_ERROR_NOT_SUPPORTED);
    }
    *count = 0;
    for (const Node* node : find<Graph>(graph).nodes) {
        *count += node->dependencies.size();
    }
}

STANDIN_ENTRY(cuGraphNodeGetType, 10000, None, CUgraphNode node, CUgraphNodeType* type) {
    *type = find<Node>(node).type;
}

STANDIN_ENTRY(cuGraphMemsetNodeGetParams, 10000, None, CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill) {
    require(find<Node>(node).type == CU_GRAPH_NODE_TYPE_MEMSET);
    const Transfer transfer = find<Node>(node).operation.value_or(Operation{}).transfer;
    *fill = {
        transfer.destination, 0, transfer.pattern, transfer.pattern_size, transfer.size / transfer.pattern_size, 1};
}

STANDIN_ENTRY(cuGraphKernelNodeGetParams, 12000, None, CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
    Operation& launch = launch_of(node);
    std::vector<void*>& pointers = find<Node>(node).argument_pointers;
    pointers.clear();
    for (std::vector<std::byte>& argument : launch.work.arguments) {
        pointers.push_back(argument.data());
    }
    const auto [grid, block] = std::pair(launch.work.grid, launch.work.block);
    *parameters = {launch.function, grid[0],  grid[1],  grid[2],
                   block[0],        block[1], block[2], static_cast<unsigned>(launch.work.shared_bytes),
                   pointers.data(), nullptr,  nullptr,  nullptr};
}

} // namespace cubind::standin
