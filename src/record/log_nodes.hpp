#pragma once

#include "debug/fault_locator.hpp"
#include "graph/native_exec.hpp"
#include "record/data_order.hpp"

#include <cubind/replay.hpp>

namespace cubind::detail {

/// The nodes that a log's entries became, and which of them no longer match the latest log.
class LogNodes {
public:
    LogNodes() = default;
    /// Adds all the nodes to `native`, after `frontier`. `native` is the graph of `graph`, or will be when its capture
    /// ends.
    LogNodes(GraphState& graph, CUgraph native, std::span<const CUgraphNode> frontier, WorkLog& log, const Edges& edges,
             Overlap overlap);
    /// For a graph that is to run. It gets the nodes up to the first work that runs apart, and the rest become
    /// `later_parts`.
    LogNodes(GraphState& graph, WorkLog& log, const Edges& edges, Overlap overlap);

    /// What must be launched after the graph, in this order.
    [[nodiscard]] std::span<const CUgraphExec> later_parts() const noexcept { return later_parts_; }

    [[nodiscard]] CUgraphNode operator[](std::size_t index) const noexcept { return nodes_[index].native; }
    /// What work that follows the log must wait for.
    [[nodiscard]] const std::vector<CUgraphNode>& last() const noexcept { return last_; }

    /// The most blocks of any launch that was made to overlap without asking for it.
    [[nodiscard]] std::uint64_t largest_overlapped_grid() const noexcept { return largest_overlapped_grid_; }

    void set_stale(std::size_t index) {
        if (!std::exchange(nodes_[index].is_stale, true)) {
            stale_.push_back(index);
        }
    }
    [[nodiscard]] std::span<const std::size_t> stale() const noexcept { return stale_; }

    /// Calls `update` with the index of each stale node. If that throws, the executable matches no log.
    template <class Update>
    void refresh(const Update& update) {
        for (const std::size_t index : stale_) {
            update(index);
            nodes_[index].is_stale = false;
        }
        stale_.clear();
    }

    /// Gives a node of the executable the log's work, as `update_node` does. The context must be current.
    void update(CUgraphExec exec, std::size_t index, WorkLog& log, FaultLocator* locator = nullptr);

private:
    friend class LogNodeBuilder;

    struct Node {
        CUgraphNode native = nullptr;
        /// For the kernel that sets a condition. The log cannot hold this argument, since each graph has its own.
        std::optional<CUgraphConditionalHandle> condition;
        bool is_stale = false;
        /// 0 for a node of the first graph, and otherwise its index in `later_parts_` plus 1.
        std::uint32_t part = 0;
    };

    std::vector<Node> nodes_;
    std::vector<std::size_t> stale_;
    std::vector<CUgraphNode> last_;
    /// Foreign work's executables, and those of `own_parts_`.
    std::vector<CUgraphExec> later_parts_;
    std::vector<Ref<NativeExec>> own_parts_;
    std::uint64_t largest_overlapped_grid_ = 0;
};

} // namespace cubind::detail
