#include "replay/direct_runs.hpp"

#include "record/overlap.hpp"

namespace cubind::detail {
namespace {

/// A shorter run is patched in less time than a few launches take.
constexpr std::size_t fewest_pieces = 32;
/// About what the host spends on a direct launch.
constexpr float launch_milliseconds = 0.004F;
constexpr unsigned votes_to_start = 2;
constexpr unsigned votes_to_stop = 4;
constexpr unsigned most_direct_runs = 4096;

} // namespace

DirectRuns::DirectRuns(ContextState& context, const StreamRef& stream, Overlap overlap)
    : context_(&context), device_(*context.device), stream_(stream), native_(stream_on(device_, stream)),
      overlap_(overlap), start_(device_, Timing::On), end_(device_, Timing::On), log_(device_), retirement_(device_) {}

DirectRuns::~DirectRuns() {
    if (const ContextGuard guard{device_, std::nothrow}) {
        retirement_.wait();
    }
}

bool DirectRuns::is_reshaped(const WorkLog& log, const WorkLog& before) noexcept {
    return log.size() >= fewest_pieces && 3 * log.count_reshaped(before) >= log.size();
}

bool DirectRuns::begin_run() {
    const std::size_t pieces = std::exchange(timed_pieces_, 0);
    runs_to_sit_out_ -= runs_to_sit_out_ != 0 ? 1 : 0;
    if ((runs_left_ == 0 && (pieces == 0 || runs_to_sit_out_ != 0)) || is_capturing(native_)) {
        votes_ = runs_left_ = 0;
        return false;
    }
    if (runs_left_ != 0) {
        was_idle_ = driver().stream_query(native_).ok();
        return true;
    }
    // The driver tells no time while the last run is still under way, and then the host's time is hidden anyway.
    float milliseconds = 0;
    const bool would_gain = driver().event_elapsed_time(&milliseconds, start_.native, end_.native).ok() &&
                            milliseconds >= launch_milliseconds * static_cast<float>(pieces);
    votes_ = would_gain ? votes_ + 1 : 0;
    if (votes_ == votes_to_start) {
        votes_ = 0;
        was_idle_ = true;
        runs_left_ = std::exchange(next_stretch_, std::min(4 * next_stretch_, most_direct_runs));
    }
    return runs_left_ != 0;
}

void DirectRuns::before_costly_graph(std::size_t pieces) {
    timed_pieces_ = !is_capturing(native_) && start_.record(native_).ok() ? pieces : 0;
}

void DirectRuns::after_costly_graph() {
    timed_pieces_ = timed_pieces_ != 0 && end_.record(native_).ok() ? timed_pieces_ : 0;
}

void DirectRuns::launch(WorkLog& log, KeepAlive& kept) {
    check_launches(log);
    votes_ = was_idle_ && is_reshaped(log, log_) ? 0 : votes_ + 1;
    runs_left_ = votes_ == votes_to_stop ? 0 : runs_left_ - 1;
    votes_ = runs_left_ == 0 ? 0 : votes_;

    std::swap(log_, log);
    kept_.swap(kept);
    memory_.forget();
    retirement_.retire(kept, kept_);
    retirement_.collect();
    // What was queued before a failure still runs, so its memory is noted all the same.
    std::exception_ptr failure;
    memory_.launch(device_, stream_, kept_, std::span<const NodeState>(), [&] {
        try {
            queue_pieces();
        } catch (...) {
            failure = std::current_exception();
        }
        retirement_.note_launch(native_);
    });
    if (failure) {
        std::rethrow_exception(failure);
    }
}

/// The driver judges a launch that it has not seen before, as a node of a graph that never runs.
void DirectRuns::check_launches(WorkLog& log) {
    Ref<GraphState> unused;
    for (std::size_t i = 0; i < log.size(); ++i) {
        if (!log.is_launch(i)) {
            continue;
        }
        const Work work = log.work(i);
        const Dim3 cluster = work.config.cluster.value_or(Dim3{0, 0, 0});
        CheckKey key;
        key.add(reinterpret_cast<std::uintptr_t>(&work.operation));
        std::ranges::for_each(log.words().subspan(log.start_of(i), WorkLog::leading_words),
                              [&](WorkLog::Word word) { key.add(word); });
        std::ranges::for_each(std::array{cluster.x, cluster.y, cluster.z}, [&](unsigned size) { key.add(size); });
        if (!valid_launches_.has(key)) {
            unused = unused ? unused : make_ref<GraphState>(*context_, GraphState::Origin::New);
            static_cast<void>(work.operation.add_node(unused->native->handle, {}, work));
            valid_launches_.add(key);
        }
    }
}

void DirectRuns::queue_pieces() {
    find_early_starts(log_, may_start_early_);
    bool follows_overlapping = false;
    for (std::size_t i = 0; i < log_.size(); ++i) {
        const Work logged = log_.work(i);
        LaunchConfig config = logged.config;
        config.dependent_launch =
            config.dependent_launch || (overlap_ != Overlap::Off && follows_overlapping && may_start_early_[i]);
        logged.operation.run_on(
            native_, {logged.operation, device_, logged.arguments, logged.resource, config, logged.fixed_traits});
        // A stream gets nothing for an empty grid.
        if (!log_.is_launch(i) || !is_empty(config)) {
            follows_overlapping = log_.is_launch(i) && Call(logged).kernel.can_overlap;
        }
    }
}

} // namespace cubind::detail
