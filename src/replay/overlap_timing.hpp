#pragma once

// Finds out whether a sequence runs faster with no overlap.
//
// A kernel that is loaded early gets whichever multiprocessors have room at that moment, so its blocks may be spread
// unevenly. For a long kernel that can cost more than overlapping saves, and only timing shows it. So once a sequence
// has run for long enough to pay for a second graph, one with no overlap takes turns with it for a few runs.

#include "graph/exec_state.hpp"
#include "record/log_nodes.hpp"

#include <deque>

namespace cubind::detail {

/// The context must be current for every call.
class OverlapTiming : public Object {
public:
    enum class Turn : std::uint8_t { Overlapped, Plain, OverlappedForGood, PlainForGood };

    /// `first` is the graph that overlaps, which holds the buffers and notes the launches of both.
    explicit OverlapTiming(ExecState& first) : first_(&first) {}

    void set_stale(std::size_t index) {
        if (plain_) {
            nodes_.set_stale(index);
        }
    }

    /// Says which graph takes this run. For `Plain`, it has made its own graph equal to the log.
    [[nodiscard]] Turn begin_run(WorkLog& log, const Edges& edges);

    /// Launches the run that was begun. `launch_overlapped` is called unless the turn was `Plain`.
    void launch(const StreamRef& stream, CallableRef<const StreamRef&> launch_overlapped);

private:
    /// The events around one run.
    struct Timer {
        explicit Timer(Device& device) : start(device, Timing::On), end(device, Timing::On) {}
        /// Nothing while the run is under way.
        [[nodiscard]] std::optional<float> milliseconds() const;

        EventState start;
        EventState end;
    };

    /// Nothing until enough of the timed runs have ended.
    [[nodiscard]] std::optional<Turn> verdict() const;

    Ref<ExecState> first_;
    unsigned runs_ = 0;
    /// Of one early run, once that is known.
    std::optional<float> usual_milliseconds_;
    /// That run's, and then those of the runs that take turns, the one with no overlap first.
    std::deque<Timer> timers_;
    bool is_timed_ = false;
    bool is_plain_ = false;

    LogNodes nodes_;
    Ref<NativeExec> plain_;
};

} // namespace cubind::detail
