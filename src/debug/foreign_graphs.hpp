#pragma once

#include "debug/history.hpp"

namespace cubind::detail {

/// For `CUBIND_DEBUG=races`: cubind's work in graphs that other code builds, instantiates and launches. Only CUPTI
/// tells of those steps. Any thread may call it.
class ForeignGraphs {
public:
    struct Executable {
        std::vector<std::shared_ptr<const Footprint>> work;
        /// `StreamHistory` guards it.
        Moment last_launch{};
    };

    /// For work that has become a node, or that ends at one.
    void add(CUgraphNode node, const std::shared_ptr<const Footprint>& work);

    /// Returns the error for a race between two of the graph's nodes, if there is one.
    [[nodiscard]] std::optional<Error> instantiate(CUgraphExec exec, CUgraph graph);
    /// Null if it is not known, or if it has nodes that order other work.
    [[nodiscard]] std::shared_ptr<Executable> find(CUgraphExec exec);

    /// For what is about to be destroyed or given other work.
    void forget(CUgraph graph);
    void forget(CUgraphNode node);
    void forget(CUgraphExec exec);

private:
    std::mutex mutex_;
    std::multimap<CUgraphNode, std::shared_ptr<const Footprint>> nodes_;
    std::map<CUgraphExec, std::shared_ptr<Executable>> execs_;
};

} // namespace cubind::detail
