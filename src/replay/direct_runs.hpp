#pragma once

// Launches some runs of a `Replay` piece by piece, with no graph.
//
// A graph starts only once all of it is patched. If the host waits for each run, and nearly every launch has a new
// geometry, the device is idle for that long. A stream starts on its first piece at once, and keeps the device busy
// provided that the pieces take longer to run than to launch. So runs go directly while all three hold.

#include "graph/graph_state.hpp"
#include "graph/retirement.hpp"
#include "lengths/check_key.hpp"
#include "record/work_log.hpp"
#include "work/launched_memory.hpp"

#include <cubind/replay.hpp>

namespace cubind::detail {

/// The context must be current for every call.
class DirectRuns {
public:
    DirectRuns(ContextState& context, const StreamRef& stream, Overlap overlap);
    DirectRuns(const DirectRuns&) = delete;
    DirectRuns& operator=(const DirectRuns&) = delete;
    ~DirectRuns();

    /// Whether so many pieces of a run have a new geometry that preparing its graph is costly.
    [[nodiscard]] static bool is_much(std::size_t reshaped, std::size_t pieces) noexcept;

    /// Call it before each run is recorded. Returns whether that run should be launched directly.
    [[nodiscard]] bool begin_run();

    /// Call these around the launch of such a graph.
    void before_costly_graph(std::size_t pieces);
    void after_costly_graph();

    /// Takes the run's log and buffers, and leaves storage for the next run. It launches nothing if one of the launches
    /// is invalid.
    void launch(WorkLog& log, KeepAlive& kept);

    /// For a run that was to be launched directly, and has work that cannot be.
    void give_up() noexcept {
        runs_left_ = 0;
        runs_to_sit_out_ = next_stretch_;
    }

private:
    void check_launches(WorkLog& log);
    void queue_pieces(WorkLog& log);

    Ref<ContextState> context_;
    Device& device_;
    StreamRef stream_;
    CUstream native_;
    Overlap overlap_;

    /// Around the last costly graph. `timed_pieces_` is 0 unless that was the last run.
    EventState start_;
    EventState end_;
    std::size_t timed_pieces_ = 0;
    /// How many runs in a row have spoken for a change of way.
    unsigned votes_ = 0;
    /// How many more runs go directly before a graph is tried again, and how many will next time.
    unsigned runs_left_ = 0;
    unsigned next_stretch_ = 512;
    unsigned runs_to_sit_out_ = 0;
    bool was_idle_ = false;

    /// Of the last direct run.
    WorkLog log_;
    KeepAlive kept_;
    std::vector<bool> may_start_early_;
    PassedKeys valid_launches_;
    LaunchedMemory memory_;
    Retirement retirement_;
};

} // namespace cubind::detail
