#pragma once

#include "standin/streams.hpp"

#include <span>

namespace cubind::standin {

struct Node;

struct Graph : Object {
    /// In the order they were added.
    std::vector<Node*> nodes;
    /// The last one that was made from it.
    CUgraphExec exec = nullptr;
};

struct Condition {
    CUgraphConditionalHandle handle = 0;
    bool repeats = false;
};

struct Node : Object {
    Graph* graph = nullptr;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    std::vector<CUgraphNode> dependencies;
    std::vector<Node*> dependents;
    /// For any node but an empty one or a child graph.
    std::optional<Operation> operation;
    /// What `cuGraphKernelNodeGetParams` last gave out.
    std::vector<void*> argument_pointers;
    /// A child graph, or a conditional node's body.
    Graph* child = nullptr;
    std::optional<Condition> condition;
    /// What `phGraph_out` points to.
    CUgraph body = nullptr;
    /// For a node that allocates.
    CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
    bool is_device_updatable = false;
    /// The one executable of a node that is device-updatable.
    CUgraphExec exec = nullptr;
};

Node& add_node(Graph& graph, std::span<const CUgraphNode> dependencies, CUgraphNodeType type);
CUgraphNode add_operation(CUgraph graph, std::span<const CUgraphNode> dependencies, const Operation& operation);
/// Each node after its dependencies, in the order in which an update pairs them.
[[nodiscard]] std::vector<const Node*> in_running_order(const Graph& graph);
void destroy_graph(const Graph& graph);

/// Gives an executable's node another operation of the same kind.
void set_operation(CUgraphExec exec, CUgraphNode node, const Operation& operation);

[[nodiscard]] bool has_conditional(const Graph& graph);

/// These do what a launch of one of cubind's own kernels would.
void run_patch_kernel(const Work& launch);
void run_condition_kernel(const Work& launch);

} // namespace cubind::standin
