#include "replay/direct_runs.hpp"

#include "core/race_hints.hpp"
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

/// All that decides whether the driver takes a launch. Most grids matter only in that they are within its limits.
CheckKey validity_key(const Call& call) {
    constexpr std::uint64_t most_blocks = 0x7fff'ffff;
    constexpr unsigned most_rows = 0xffff;
    const LaunchConfig& config = call.config;
    const Dim3& grid = config.grid;
    const Dim3 cluster = config.cluster ? *config.cluster : call.kernel.required_cluster().value_or(Dim3{});
    const bool is_usual = !is_empty(config) && volume(cluster) != 0 && volume(grid) * volume(cluster) <= most_blocks &&
                          std::max(grid.y, grid.z) <= most_rows && !call.kernel.declared_shape() &&
                          grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
    CheckKey key;
    key.add(reinterpret_cast<std::uintptr_t>(&call.kernel));
    key.add(2 * config.shared_bytes + (is_usual ? 1 : 0));
    for (const Dim3& size : {is_usual ? Dim3{} : grid, config.block, cluster}) {
        key.add(size.x | std::uint64_t{size.y} << 32U);
        key.add(size.z);
    }
    return key;
}

} // namespace

DirectRuns::DirectRuns(ContextState& context, const StreamRef& stream, Overlap overlap)
    : context_(&context), device_(*context.device), stream_(stream), native_(stream_on(device_, stream)),
      overlap_(overlap), start_(device_, Timing::On), end_(device_, Timing::On), log_(device_), retirement_(device_) {}

DirectRuns::~DirectRuns() {
    if (const ContextGuard guard{device_, std::nothrow}) {
        retirement_.wait();
    }
}

bool DirectRuns::is_much(std::size_t reshaped, std::size_t pieces) noexcept {
    return pieces >= fewest_pieces && 3 * reshaped >= pieces;
}

bool DirectRuns::begin_run() {
    const std::size_t pieces = std::exchange(timed_pieces_, 0);
    runs_to_sit_out_ -= runs_to_sit_out_ != 0 ? 1 : 0;
    if ((runs_left_ == 0 && (pieces == 0 || runs_to_sit_out_ != 0)) || is_capturing(native_)) {
        votes_ = runs_left_ = 0;
        return false;
    }
    if (runs_left_ != 0) {
        const IncidentalWaits incidental;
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
    memory_.forget();
    // What was queued before a failure still runs, so its memory is noted all the same.
    std::exception_ptr failure;
    memory_.launch(device_, stream_, kept, std::span<const NodeState>(), [&] {
        try {
            queue_pieces(log);
        } catch (...) {
            failure = std::current_exception();
        }
    });

    // The rest is done while the device works.
    kept_.swap(kept);
    retirement_.retire(kept, kept_);
    retirement_.collect();
    retirement_.note_launch(native_);
    votes_ = was_idle_ && is_much(log.count_reshaped(log_), log.size()) ? 0 : votes_ + 1;
    runs_left_ = votes_ == votes_to_stop ? 0 : runs_left_ - 1;
    votes_ = runs_left_ == 0 ? 0 : votes_;
    std::swap(log_, log);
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
        if (const CheckKey key = validity_key(Call(work)); !valid_launches_.has(key)) {
            unused = unused ? unused : make_ref<GraphState>(*context_, GraphState::Origin::New);
            static_cast<void>(work.operation.add_node(unused->native->handle, {}, work));
            valid_launches_.add(key);
        }
    }
}

void DirectRuns::queue_pieces(WorkLog& log) {
    find_early_starts(log, true, may_start_early_);
    bool follows_overlapping = false;
    for (std::size_t i = 0; i < log.size(); ++i) {
        const Work logged = log.work(i);
        LaunchConfig config = logged.config;
        config.dependent_launch =
            config.dependent_launch || (overlap_ != Overlap::Off && follows_overlapping && may_start_early_[i]);
        logged.operation.run_on(
            native_, {logged.operation, device_, logged.arguments, logged.resource, config, logged.fixed_traits});
        // A stream gets nothing for an empty grid.
        if (!log.is_launch(i) || !is_empty(config)) {
            follows_overlapping = log.is_launch(i) && Call(logged).kernel.can_overlap;
        }
    }
}

} // namespace cubind::detail
