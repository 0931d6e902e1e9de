#pragma once

#include "replay/device_patched_graph.hpp"
#include "replay/overlap_timing.hpp"
#include "replay/patch_choice.hpp"

#include <cubind/replay.hpp>

namespace cubind::detail {

/// One kept graph of a `Replay`, with the log of its latest run. The context must be current for every call.
class Sequence {
public:
    /// Builds the graph of a logged run.
    Sequence(ContextState& context, WorkLog& log, const Edges& edges, const ReplayOptions& options);
    /// Instantiates a run that was captured whole, and has this many nodes. Such a sequence has an empty log.
    Sequence(const GraphState& captured, std::size_t nodes);

    [[nodiscard]] bool runs(const WorkLog& log, const Edges& edges) const noexcept {
        return log_.has_sequence_of(log) && edges_ == edges;
    }
    [[nodiscard]] bool can_retarget(const WorkLog& log, const Edges& edges) const {
        return edges_ == edges && log_.has_shape_of(log);
    }

    /// Each of these two makes the graph run `log`. If one throws, the graph matches no log and must be dropped.
    void patch(WorkLog& log, const StreamRef& stream);
    /// For other kernels in the same shape, which costs less than a new graph.
    void retarget(WorkLog& log);

    /// After those, or after building: takes the run's log and buffers, and leaves storage for the next run.
    void adopt(WorkLog& log, KeepAlive& kept);

    /// Whether the graph took on the parameters of another run that was captured whole.
    [[nodiscard]] bool try_update(const GraphState& captured, std::size_t nodes);

    void launch(const StreamRef& stream);

    [[nodiscard]] WorkLog& log() noexcept { return log_; }
    [[nodiscard]] const Edges& edges() const noexcept { return edges_; }
    [[nodiscard]] const Changes& changes() const noexcept { return changes_; }
    [[nodiscard]] bool uses_device_graph() const noexcept { return uses_device_graph_; }
    [[nodiscard]] Overlap overlap() const noexcept { return overlap_; }
    [[nodiscard]] bool keeps_overlap_after_timing() const noexcept { return keeps_overlap_; }
    /// The end of the sentence "They were patched from the host, since ...".
    [[nodiscard]] std::string why_on_host() const;

private:
    void build(ContextState& context, WorkLog& log);
    void begin_timing();
    /// Returns whether the timing's graph with no overlap takes this run, and has been patched for it.
    [[nodiscard]] bool follow_timing(WorkLog& log);
    void note_changes(const WorkLog& log);
    [[nodiscard]] bool choose_device_graph(WorkLog& log, const StreamRef& stream);
    void refresh_on_host(WorkLog& log);

    WorkLog log_;
    Edges edges_;
    LogNodes nodes_;
    Ref<ExecState> exec_;
    /// For a run that was captured whole: only a graph with as many nodes can update it.
    std::size_t captured_nodes_ = 0;

    Overlap overlap_ = Overlap::Off;
    /// Null once it has ended, or if there is nothing to try.
    Ref<OverlapTiming> timing_;
    bool keeps_overlap_ = false;

    Patching patching_ = Patching::Host;
    /// Why the device cannot patch it, if that is so.
    std::string device_refusal_;
    Ref<DevicePatchedGraph> device_graph_;
    /// How often each entry's geometry has changed, up to the count that leaves it to the host.
    std::vector<std::uint8_t> reshapes_;
    Changes changes_;
    PatchChoice choice_;
    Backlog backlog_;
    bool uses_device_graph_ = false;
};

} // namespace cubind::detail
