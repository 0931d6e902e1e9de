#pragma once

#include <cubind/copy.hpp>
#include <cubind/detail/ref.hpp>
#include <cubind/graph_exec.hpp>
#include <cubind/graph_node.hpp>

#include <string>

namespace cubind {

/// Counts of one graph's own nodes; those inside its child graphs are not included.
struct TopologySummary {
    std::size_t nodes = 0;
    std::size_t root_nodes = 0;
    std::size_t edges = 0;
    std::size_t kernel_nodes = 0;
    std::size_t child_graph_nodes = 0;
    std::size_t empty_nodes = 0;
    std::size_t memcpy_nodes = 0;
    std::size_t memset_nodes = 0;

    friend constexpr bool operator==(const TopologySummary& a, const TopologySummary& b) noexcept {
        return a.nodes == b.nodes && a.root_nodes == b.root_nodes && a.edges == b.edges &&
               a.kernel_nodes == b.kernel_nodes && a.child_graph_nodes == b.child_graph_nodes &&
               a.empty_nodes == b.empty_nodes && a.memcpy_nodes == b.memcpy_nodes && a.memset_nodes == b.memset_nodes;
    }
    friend constexpr bool operator!=(const TopologySummary& a, const TopologySummary& b) noexcept { return !(a == b); }
};

/// A read-only view of a graph, which it keeps alive.
class GraphRef {
public:
    /// The context that the graph was made on.
    [[nodiscard]] Context context() const;
    /// Counts its nodes and edges.
    [[nodiscard]] TopologySummary topology_summary() const;

    /// The graph in Graphviz's DOT language, with each kernel's name and arguments.
    [[nodiscard]] std::string to_dot() const;

    /// Later changes to the graph do not reach the executable.
    [[nodiscard]] GraphExec instantiate() const;

    /// The `CUgraph`, valid while the graph lives. cubind keeps nothing alive for nodes that are added through it.
    [[nodiscard]] CUgraph_st* native_handle() const;

protected:
    explicit GraphRef(detail::Ref<detail::GraphState> state) noexcept : state_(std::move(state)) {}

private:
    friend detail::Access;

    detail::Ref<detail::GraphState> state_;
};

/// A node that runs a whole graph.
class ChildGraphNode : public GraphNode {
public:
    /// The parent's own clone of the graph that was added.
    [[nodiscard]] GraphRef child_graph() const { return child_; }

private:
    friend detail::Access;
    ChildGraphNode(GraphNode node, GraphRef child) noexcept : GraphNode(node), child_(std::move(child)) {}

    GraphRef child_;
};

/// Owns a graph, and keeps alive the modules and owned buffers of its nodes. One thread at a time may use it.
/// Any call that takes a `Queue` adds a node when it is given `{graph, {dependencies...}}`.
class Graph : public GraphRef {
public:
    /// Takes over a `cudaGraph_t` of the context's device, and destroys it with its last user. What its nodes use stays
    /// the caller's to keep alive, and they have no handles: to order work after them, add it as a child graph.
    [[nodiscard]] static Graph adopt(const Context& context, CUgraph_st* native);

    Graph(Graph&&) noexcept = default;
    Graph& operator=(Graph&&) noexcept = default;
    ~Graph() = default;

    /// A node that does nothing, and joins its dependencies.
    GraphNode add_empty_node(Dependencies dependencies);

    /// Adds a clone, so the nodes of `child` do not name the parent's.
    ChildGraphNode add_child_graph_node(Dependencies dependencies, const GraphRef& child);

    /// Takes what `cubind::copy` takes. The graph keeps its own copy of a host source, unless that is pinned memory,
    /// which each launch reads anew. A host destination must be pinned.
    template <class Destination, class Source, detail::IfCopyable<Source, Destination> = 0>
    GraphNode add_memcpy_node(Dependencies dependencies, Destination&& destination, Source&& source) {
        return cubind::copy(destination, source, {*this, dependencies});
    }

    /// Sets every element. Throws `Unsupported` unless the value's bytes repeat every 1, 2 or 4, as a zero's do.
    template <class Destination, detail::IfFillable<Destination> = 0>
    GraphNode add_memset_node(Dependencies dependencies, Destination&& destination,
                              const detail::Stored<detail::Element<Destination>>& value = {}) {
        return detail::fill_by_memset(detail::region(destination), &value, {*this, dependencies});
    }

private:
    friend detail::Access;
    explicit Graph(detail::Ref<detail::GraphState> state) noexcept : GraphRef(std::move(state)) {}
};

} // namespace cubind
