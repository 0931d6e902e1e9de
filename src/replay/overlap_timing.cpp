#include "replay/overlap_timing.hpp"

#include "work/native_stream.hpp"

namespace cubind::detail {
namespace {

/// Building takes about 0.01 ms for each node, and may add a tenth to the time so far.
constexpr float waiting_milliseconds_per_node = 0.1F;
/// The first pair does not count, since a graph's first launch uploads it.
constexpr std::size_t pairs = 5;

} // namespace

std::optional<float> OverlapTiming::Timer::milliseconds() const {
    float elapsed = 0;
    return driver().event_elapsed_time(&elapsed, start.native, end.native).ok() ? std::optional(elapsed) : std::nullopt;
}

OverlapTiming::Turn OverlapTiming::begin_run(WorkLog& log, const Edges& edges) {
    ++runs_;
    is_plain_ = false;
    is_timed_ = timers_.empty();
    if (!is_timed_ && !usual_milliseconds_) {
        usual_milliseconds_ = timers_.front().milliseconds();
    }
    if (usual_milliseconds_.value_or(0) * static_cast<float>(runs_) <
        waiting_milliseconds_per_node * static_cast<float>(log.size())) {
        return Turn::Overlapped;
    }
    if (const std::optional<Turn> winner = verdict()) {
        return *winner;
    }
    if (timers_.size() > 2 * pairs) {
        return Turn::Overlapped;
    }
    is_timed_ = true;
    is_plain_ = timers_.size() % 2 == 1;
    if (!is_plain_) {
        return Turn::Overlapped;
    }
    if (!plain_) {
        GraphState graph(first_->context(), GraphState::Origin::New);
        nodes_ = LogNodes(graph, log, edges, Overlap::Off);
        plain_ = make_ref<NativeExec>(graph, *graph.native);
    }
    nodes_.refresh([&](std::size_t index) { nodes_.update(plain_->native, index, log); });
    return Turn::Plain;
}

/// Runs may differ in their sizes, so the plain graph must win three pairs before it loses two.
std::optional<OverlapTiming::Turn> OverlapTiming::verdict() const {
    std::size_t wins = 0;
    for (std::size_t pair = 1; 2 * pair + 2 < timers_.size(); ++pair) {
        const std::optional<float> overlapped = timers_[2 * pair + 2].milliseconds();
        if (!overlapped) {
            break;
        }
        wins += timers_[2 * pair + 1].milliseconds() < overlapped ? 1U : 0U;
        if (wins == 3 || pair - wins == 2) {
            return wins == 3 ? Turn::PlainForGood : Turn::OverlappedForGood;
        }
    }
    return std::nullopt;
}

void OverlapTiming::launch(const StreamRef& stream, CallableRef<const StreamRef&> launch_overlapped) {
    CUstream native = stream_on(first_->device(), stream);
    // Someone else's capture would swallow the events.
    const Timer* timer =
        std::exchange(is_timed_, false) && !is_capturing(native) ? &timers_.emplace_back(first_->device()) : nullptr;
    // If an event is not recorded, the timing only never ends.
    if (timer != nullptr) {
        timer->start.record(native).ignore();
    }
    if (std::exchange(is_plain_, false)) {
        first_->launch(plain_->native, stream, true, nodes_.later_parts());
    } else {
        launch_overlapped(stream);
    }
    if (timer != nullptr) {
        timer->end.record(native).ignore();
    }
}

} // namespace cubind::detail
