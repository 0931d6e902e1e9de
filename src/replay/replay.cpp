#include "driver/topology.hpp"
#include "replay/replay_state.hpp"
#include "work/inside_callback.hpp"
#include "work/native_stream.hpp"
#include "work/observed.hpp"

#include <cubind/range.hpp>

#include <algorithm>

namespace cubind {
namespace detail {

ReplayState::ReplayState(const StreamRef& stream, const ReplayOptions& options)
    : context_(stream.context()), state_(Access::state(context_)), stream_(stream),
      stream_owner_(Access::owner(stream)), options_(options), recorder_(state_, options) {
    // A `FakeDevice` shows each launch with the options that it was given.
    if (driver().is_fake) {
        options_.overlap = Overlap::Off;
    }
}

void ReplayState::run(const CaptureCallback& callback) {
    InsideCallback::refuse("run a Replay");
    const Range range("cubind::Replay::run");
    // A buffer that the callback drops may have been recorded by its bare pointer, so it is freed after the launch.
    const DeferReleases deferred;
    const std::uint64_t known_keys = recorder_.foreign.new_keys;
    try {
        bool aims_for_stream = false;
        if (direct_ && may_launch_directly()) {
            const ContextGuard guard(*state_.device);
            aims_for_stream = direct_->begin_run();
        }
        Ref<GraphState> captured;
        {
            const InsideCallback inside(stream_on(*state_.device, stream_));
            captured = recorder_.record(callback, aims_for_stream);
        }
        if (!captured && recorder_.log.size() == 0) {
            recorder_.kept.clear();
            return;
        }
        const ContextGuard guard(*state_.device);
        Path path = &ReplayCounters::direct;
        if (recorder_.is_for_stream()) {
            direct_->launch(recorder_.log, recorder_.kept);
        } else {
            if (aims_for_stream) {
                direct_->give_up();
            }
            path = launch_graph(captured.get());
        }

        ++(counters.*path);
        runs_with_new_keys_ += recorder_.foreign.new_keys != known_keys ? 1U : 0U;
        last_path_ = path;
        if (!recorder_.recapture_reason.empty()) {
            last_recapture_ = recorder_.recapture_reason;
        }
    } catch (...) {
        recorder_.kept.clear();
        throw;
    }
}

bool ReplayState::may_launch_directly() const {
    return options_.patching == Patching::Automatic && options_.order == Order::Sequential && !is_observed() &&
           Access::native(stream_) != CU_STREAM_PER_THREAD;
}

ReplayState::Path ReplayState::launch_graph(const GraphState* captured) {
    const Path path = captured != nullptr ? prepare_captured(*captured) : prepare_logged();
    last_captured_ = captured != nullptr ? captured->native : Ref<NativeGraph>();
    Sequence& sequence = sequences_.front();
    const std::size_t pieces = sequence.log().size();
    if (captured == nullptr && DirectRuns::is_much(reshaped_, pieces) && may_launch_directly()) {
        direct_ = direct_ ? std::move(direct_) : std::make_unique<DirectRuns>(state_, stream_, options_.overlap);
        direct_->before_costly_graph(pieces);
        sequence.launch(stream_);
        direct_->after_costly_graph();
    } else {
        sequence.launch(stream_);
    }
    runs_patched_on_device += sequence.uses_device_graph() ? 1U : 0U;
    return path;
}

ReplayState::Path ReplayState::prepare_logged() {
    WorkLog& log = recorder_.log;
    const Edges& edges = recorder_.order.edges();
    const auto known = std::ranges::find_if(sequences_, [&](const Sequence& each) { return each.runs(log, edges); });
    Path path = &ReplayCounters::built;
    reshaped_ = 0;
    if (known == sequences_.end()) {
        last_difference_ = describe_difference();
        reshaped_ = sequences_.empty() ? 0 : log.count_reshaped(sequences_.front().log());
        build(edges);
    } else if (try_reuse(known, [&](Sequence& sequence) { sequence.patch(log, stream_); })) {
        reshaped_ = known->changes().reshaped;
        counters.patched_nodes += known->changes().nodes;
        path = recorder_.recapture_reason.empty() ? &ReplayCounters::patched : &ReplayCounters::recaptured;
    } else {
        build(edges);
    }
    sequences_.front().adopt(log, recorder_.kept);
    return path;
}

/// Returns false, and drops the sequence, if the driver cannot make that change to a graph.
bool ReplayState::try_reuse(Sequences::iterator sequence, CallableRef<Sequence&> update) {
    try {
        update(*sequence);
    } catch (const Error& error) {
        sequences_.erase(sequence);
        // If the work itself is at fault, building its graph says so.
        if (error.code() != ErrorCode::GraphUpdateFailed && error.native_code() != CUDA_ERROR_INVALID_VALUE &&
            error.native_code() != CUDA_ERROR_NOT_SUPPORTED) {
            throw;
        }
        last_difference_ = concat("the driver refused to patch the old one (", error.what(), ")");
        return false;
    } catch (...) {
        sequences_.erase(sequence);
        throw;
    }
    sequences_.splice(sequences_.begin(), sequences_, sequence);
    return true;
}

void ReplayState::build(const Edges& edges) {
    WorkLog& log = recorder_.log;
    if (sequences_.size() == options_.capacity) {
        const auto spare = std::find_if(sequences_.rbegin(), sequences_.rend(),
                                        [&](const Sequence& each) { return each.can_retarget(log, edges); });
        if (spare != sequences_.rend() &&
            try_reuse(std::prev(spare.base()), [&](Sequence& sequence) { sequence.retarget(log); })) {
            ++evictions_;
            return;
        }
    }
    sequences_.emplace_front(state_, log, edges, options_);
    make_room();
}

ReplayState::Path ReplayState::prepare_captured(const GraphState& graph) {
    const std::size_t nodes = node_count(graph.native->handle);
    const auto known = std::ranges::find_if(sequences_, [&](Sequence& each) { return each.try_update(graph, nodes); });
    if (known != sequences_.end()) {
        sequences_.splice(sequences_.begin(), sequences_, known);
        return &ReplayCounters::recaptured;
    }
    last_difference_ = "no kept graph had the shape of the capture";
    sequences_.emplace_front(graph, nodes);
    make_room();
    return &ReplayCounters::built;
}

void ReplayState::make_room() {
    if (sequences_.size() > options_.capacity) {
        sequences_.pop_back();
        ++evictions_;
    }
}

} // namespace detail

Replay::Replay(StreamRef stream, std::size_t capacity) : Replay(stream, ReplayOptions{.capacity = capacity}) {}

Replay::Replay(StreamRef stream, const ReplayOptions& options) {
    if (options.capacity == 0) {
        detail::fail(ErrorCode::InvalidArgument, "a Replay's capacity is 0, and must be at least 1");
    }
    state_ = detail::make_ref<detail::ReplayState>(stream, options);
}

void Replay::run(CaptureCallback callback) {
    detail::Access::live(state_).run(callback);
}

ReplayCounters Replay::counters() const {
    return detail::Access::live(state_).counters;
}

std::uint64_t Replay::runs_patched_on_device() const {
    return detail::Access::live(state_).runs_patched_on_device;
}

std::string Replay::explain() const {
    return detail::Access::live(state_).explain();
}

std::string Replay::to_dot() const {
    return detail::Access::live(state_).to_dot();
}

} // namespace cubind
