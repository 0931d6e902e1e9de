#pragma once

#include "record/recorder.hpp"
#include "replay/direct_runs.hpp"
#include "replay/sequence.hpp"

#include <list>

namespace cubind::detail {

class ReplayState final : public Object {
public:
    ReplayState(const StreamRef& stream, const ReplayOptions& options);

    void run(const CaptureCallback& callback);

    [[nodiscard]] std::string explain();
    [[nodiscard]] std::string to_dot();

    ReplayCounters counters;
    std::uint64_t runs_patched_on_device = 0;

private:
    using Sequences = std::list<Sequence>;
    /// The counter that a run adds to.
    using Path = std::uint64_t ReplayCounters::*;

    /// Each leaves the run's sequence first, ready to launch.
    [[nodiscard]] Path prepare_logged();
    [[nodiscard]] Path prepare_captured(const GraphState& graph);

    [[nodiscard]] Path launch_graph(const GraphState* captured);
    [[nodiscard]] bool may_launch_directly() const;

    [[nodiscard]] bool try_reuse(Sequences::iterator sequence, CallableRef<Sequence&> update);
    void build(const Edges& edges);
    void make_room();
    [[nodiscard]] std::string describe_difference();

    Context context_;
    ContextState& state_;
    StreamRef stream_;
    Ref<Object> stream_owner_;
    ReplayOptions options_;
    Recorder recorder_;
    /// The most recently run comes first.
    Sequences sequences_;
    /// How many pieces of the last logged run had a new geometry that its graph had to take.
    std::size_t reshaped_ = 0;
    /// Made when the first run is costly.
    std::unique_ptr<DirectRuns> direct_;

    // For `explain` and `to_dot`.
    Path last_path_ = nullptr;
    std::string last_recapture_;
    std::string last_difference_;
    std::uint64_t evictions_ = 0;
    std::uint64_t runs_with_new_keys_ = 0;
    /// The last run, if it was captured whole, without its buffers.
    Ref<NativeGraph> last_captured_;
};

} // namespace cubind::detail
