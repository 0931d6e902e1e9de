#pragma once

#include "driver/driver.hpp"

#include <string>
#include <vector>

namespace cubind::detail {

/// What a graph does, for telling whether two captures of one callback hold the same work.
///
/// Equal work can have unequal bytes: a struct's padding holds anything, and each captured upload has its own copy of
/// the source. So two graphs are surely the same, surely different, or neither. Where they allocate does not count.
class CapturedContent {
public:
    /// The graph must outlive it, and the context must be current for every call. If it has the kernels of
    /// `like`, it is read faster.
    explicit CapturedContent(CUgraph graph, const CapturedContent* like = nullptr);

    [[nodiscard]] bool is_surely_same(const CapturedContent& earlier) const;
    /// Such as "it now queues A, where it queued B". Empty unless they surely differ.
    [[nodiscard]] std::string sure_difference_from(const CapturedContent& earlier) const;

private:
    struct Node {
        /// For messages.
        CUgraphNode native;
        /// Its kind, edges and geometry, and the numbers and addresses that it is given.
        std::string exact{};
        /// The bytes that may differ in equal work.
        std::string inexact{};
        /// For a launch: its kernel, and the offset and size of each parameter.
        CUfunction function = nullptr;
        std::vector<std::pair<std::size_t, std::size_t>> parameters{};

        friend bool operator==(const Node& a, const Node& b) { return a.exact == b.exact && a.inexact == b.inexact; }
    };

    void read_graph(CUgraph graph, const CapturedContent* like);
    void read_launch(Node& node, const Node* like);
    void read_copy(Node& node);
    /// The same for any two captures, if it is an address in memory that the graph allocates. Otherwise unchanged.
    [[nodiscard]] std::uint64_t relative(std::uint64_t word) const;

    std::vector<Node> nodes_;
    /// The start and size of each allocation so far.
    std::vector<std::pair<CUdeviceptr, std::size_t>> allocations_;
    /// False if the driver does not tell all that some node does.
    bool is_whole_ = true;
};

} // namespace cubind::detail
