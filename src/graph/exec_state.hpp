#pragma once

#include "debug/fault_locator.hpp"
#include "debug/graph_footprints.hpp"
#include "graph/native_exec.hpp"
#include "graph/retirement.hpp"
#include "work/launched_memory.hpp"

namespace cubind::detail {

/// An executable graph. `take` replaces the work of one node, and locks `mutex` itself. The callers of all other
/// methods hold `mutex`, unless they are the only user.
class ExecState final : public Object, public Sink {
public:
    explicit ExecState(const GraphState& graph, GraphOwner owner = GraphOwner::User);
    ~ExecState() override;

    GraphNode take(const Work& work, const Queue& queue) override;
    [[nodiscard]] ContextState& context() const noexcept override { return *context_; }
    [[nodiscard]] CUgraph native_graph() const noexcept override { return source_->handle; }
    [[nodiscard]] Device& device() const noexcept { return *context_->device; }
    [[nodiscard]] CUgraphExec native() const noexcept { return native_; }
    /// Null unless this was made under `CUBIND_DEBUG`.
    [[nodiscard]] FaultLocator* locator() const noexcept { return locator_.get(); }
    /// Null unless this was made under `CUBIND_DEBUG=races`.
    [[nodiscard]] GraphFootprints* footprints() const noexcept { return footprints_.get(); }

    void launch(const StreamRef& stream) { launch(native_, stream, false); }
    /// `exec` is this executable, or a second one of the same work that is only ever launched on this stream. For
    /// `lazily`, see `Retirement::note_launch_lazily`. `later` are launched after it, as further parts of the same
    /// work.
    void launch(CUgraphExec exec, const StreamRef& stream, bool lazily, std::span<const CUgraphExec> later = {});
    /// Blocks until every launch is done. The context must be current.
    void wait() const noexcept { retirement_.wait(); }

    /// Returns why the driver refused, or nothing if the executable now has the graph's parameters.
    [[nodiscard]] std::optional<std::string_view> try_update(const GraphState& graph);

    /// Whether the graph's kernel nodes, in the order they were made, have the launch options that ours do.
    [[nodiscard]] bool has_options_of(const GraphState& graph) const noexcept;

    /// Swaps what the executable as a whole keeps alive for `kept`, which is left empty.
    void replace_kept(KeepAlive& kept);

    /// Throws `GraphNodeMismatch`.
    [[nodiscard]] CUgraphNode resolve(const GraphNode& node) const;

    std::mutex mutex;

private:
    Ref<ContextState> context_;
    Ref<NativeGraph> source_;
    std::uint64_t source_id_;
    std::vector<NodeState> nodes_;
    /// As `copy_routes` gave them for the source graph.
    std::vector<unsigned> copy_routes_;
    KeepAlive kept_;
    bool uses_device_runtime_;
    Retirement retirement_;
    LaunchedMemory memory_;
    std::unique_ptr<FaultLocator> locator_;
    std::unique_ptr<GraphFootprints> footprints_;
    CUgraphExec native_ = nullptr;
};

} // namespace cubind::detail
