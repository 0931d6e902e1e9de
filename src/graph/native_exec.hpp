#pragma once

#include "graph/graph_state.hpp"

namespace cubind::detail {

/// `native` is the graph of `graph`, or another part of the same work. The caller destroys the result.
[[nodiscard]] CUgraphExec instantiate(const GraphState& graph, CUgraph native);

/// An executable whose launches and buffers something else keeps track of.
struct NativeExec : Object {
    NativeExec(const GraphState& graph, NativeGraph& its_source)
        : source(&its_source), native(instantiate(graph, its_source.handle)) {}
    ~NativeExec() override {
        if (const ContextGuard guard{*source->device, std::nothrow}) {
            driver_in_use().exec_destroy(native).ignore();
        }
    }

    /// An update names a node by its handle in this graph.
    Ref<NativeGraph> source;
    CUgraphExec native;
};

} // namespace cubind::detail
