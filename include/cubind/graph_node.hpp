#pragma once

#include <cubind/detail/forward.hpp>
#include <cubind/detail/standard.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

namespace cubind {

/// A handle on one node of one graph. Using it with any other graph throws `GraphNodeMismatch`, and so does using a
/// default-constructed one, one from a failed capture, or one recorded under `Replay`.
class GraphNode {
public:
    GraphNode() = default;

    /// The `CUgraphNode`, or null if this names no node.
    [[nodiscard]] CUgraphNode_st* native_handle() const noexcept { return native_; }

    friend constexpr bool operator==(const GraphNode& a, const GraphNode& b) noexcept {
        return a.native_ == b.native_ && a.graph_ == b.graph_ && a.index_ == b.index_;
    }
    friend constexpr bool operator!=(const GraphNode& a, const GraphNode& b) noexcept { return !(a == b); }

private:
    friend detail::Access;
    GraphNode(CUgraphNode_st* native, std::uint64_t graph, std::size_t index) noexcept
        : native_(native), graph_(graph), index_(index) {}

    CUgraphNode_st* native_ = nullptr;
    std::uint64_t graph_ = 0;
    std::size_t index_ = 0;
    std::size_t scans_ = 0;
};

namespace bindings {
/// A node that a generated method has just made, and whose kernel it therefore knows.
struct NewNode {
    GraphNode node;
};
} // namespace bindings

/// A node that runs the kernel `Tag`, so that only that kernel's methods can update it.
template <class Tag>
class KernelNode : public GraphNode {
public:
    KernelNode() = default;
    KernelNode(const bindings::NewNode& made) noexcept : GraphNode(made.node) {}
};

/// The nodes that a new node waits for: `{}`, a braced list of any nodes, or a span or vector of them. It borrows them
/// for one call, so it is only a parameter: to keep a list, use a vector of `GraphNode`.
class Dependencies {
public:
    Dependencies() = default;
    Dependencies(std::initializer_list<GraphNode> nodes) noexcept : Dependencies(nodes.begin(), nodes.size()) {}

    /// From a span or vector of any kind of node.
    template <class Range, class = decltype(static_cast<const GraphNode*>(std::declval<const Range&>().data()))>
    Dependencies(const Range& nodes) noexcept : Dependencies(nodes.data(), nodes.size()) {}

    /// The count of nodes, and each one. The index is not checked.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    const GraphNode& operator[](std::size_t index) const noexcept { return at_(nodes_, index); }

private:
    template <class Node>
    Dependencies(const Node* nodes, std::size_t size) noexcept
        : nodes_(nodes), size_(size), at_([](const void* all, std::size_t index) noexcept -> const GraphNode& {
              return static_cast<const Node*>(all)[index];
          }) {}

    const void* nodes_ = nullptr;
    std::size_t size_ = 0;
    const GraphNode& (*at_)(const void*, std::size_t) noexcept = nullptr;
};

} // namespace cubind
