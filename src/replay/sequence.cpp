#include "replay/sequence.hpp"

#include "work/native_stream.hpp"
#include "work/observed.hpp"

namespace cubind::detail {
namespace {

/// One change of geometry may be only a first run that differed.
constexpr std::uint8_t reshapes_for_host = 2;
/// Fewer blocks than this find room on multiprocessors of their own.
constexpr std::uint64_t blocks_that_may_crowd = 8;

} // namespace

// The two logs take turns from now on, so giving this one its storage here spares the next run an allocation.
Sequence::Sequence(ContextState& context, WorkLog& log, const Edges& edges, const ReplayOptions& options)
    : log_(log), edges_(edges), overlap_(options.overlap), patching_(options.patching), reshapes_(log.size()) {
    build(context, log);
    if (patching_ == Patching::Host) {
        device_refusal_ = "the options say so";
    } else if (patching_ == Patching::Automatic && environment("CUBIND_DEVICE_PATCHING") == "off") {
        device_refusal_ = "CUBIND_DEVICE_PATCHING is off";
    } else if (is_observed(Watch::Sync)) {
        device_refusal_ = "CUBIND_DEBUG has sync";
    } else if (!log.bodies().empty()) {
        device_refusal_ = "it has repeat_while or when";
    } else if (!nodes_.later_parts().empty()) {
        device_refusal_ = "it has foreign work that allocates";
    }
}

Sequence::Sequence(const GraphState& captured, std::size_t nodes)
    : log_(captured.device()), exec_(make_ref<ExecState>(captured, GraphOwner::Cubind)), captured_nodes_(nodes) {}

void Sequence::build(ContextState& context, WorkLog& log) {
    const auto graph = make_ref<GraphState>(context, GraphState::Origin::New);
    nodes_ = LogNodes(*graph, log, edges_, overlap_);
    exec_ = make_ref<ExecState>(*graph);
    begin_timing();
}

void Sequence::begin_timing() {
    const bool may_lose = nodes_.largest_overlapped_grid() >= blocks_that_may_crowd && !is_observed();
    keeps_overlap_ = false;
    timing_ = may_lose ? make_ref<OverlapTiming>(*exec_) : Ref<OverlapTiming>();
}

bool Sequence::follow_timing(WorkLog& log) {
    const OverlapTiming::Turn turn = timing_->begin_run(log, edges_);
    if (turn == OverlapTiming::Turn::OverlappedForGood) {
        timing_ = {};
        keeps_overlap_ = true;
    } else if (turn == OverlapTiming::Turn::PlainForGood) {
        overlap_ = Overlap::Off;
        device_graph_ = {};
        build(exec_->context(), log);
    }
    return turn == OverlapTiming::Turn::Plain;
}

[[gnu::flatten]] void Sequence::note_changes(const WorkLog& log) {
    changes_ = {};
    for (std::size_t i = 0, size = log.size(); i < size; ++i) {
        const WorkLog::Difference difference = log.difference_at(i, log_);
        if (!difference) {
            continue;
        }
        ++changes_.nodes;
        nodes_.set_stale(i);
        if (timing_) {
            timing_->set_stale(i);
        }
        bool is_for_device = log.is_launch(i) && reshapes_[i] < reshapes_for_host;
        if (device_graph_) {
            device_graph_->set_stale(i, difference.in_geometry);
            is_for_device = device_graph_->is_patched_on_device(i);
        }
        if (difference.in_geometry) {
            ++changes_.reshaped;
            // The next `DevicePatchedGraph` leaves this launch to the host, if the present one cannot follow it.
            reshapes_[i] = device_graph_ || reshapes_[i] != 0 ? reshapes_for_host : 1;
        } else if (is_for_device) {
            ++changes_.device_nodes;
            changes_.device_words += difference.argument_words;
        }
    }
}

void Sequence::patch(WorkLog& log, const StreamRef& stream) {
    note_changes(log);
    uses_device_graph_ = false;
    // On that stream, only being launches of one executable orders the runs of two threads.
    if (Access::native(stream) == CU_STREAM_PER_THREAD) {
        timing_ = {};
    }
    if (timing_ && follow_timing(log)) {
        return;
    }
    uses_device_graph_ = device_refusal_.empty() && choose_device_graph(log, stream);
    if (uses_device_graph_) {
        device_graph_->patch(log);
    } else {
        refresh_on_host(log);
    }
}

bool Sequence::choose_device_graph(WorkLog& log, const StreamRef& stream) {
    const bool is_usable = device_graph_ && device_graph_->can_run(log);
    if (patching_ == Patching::Automatic && !choice_.prefers_device({changes_, log.size(), nodes_.stale().size(),
                                                                     is_usable, backlog_.is_device_behind()})) {
        return false;
    }
    // Someone else's capture would swallow the patches.
    if (is_capturing(stream_on(exec_->device(), stream))) {
        return false;
    }
    if (is_usable) {
        return true;
    }
    // Only the stream orders patches with launches.
    if (Access::native(stream) == CU_STREAM_PER_THREAD) {
        device_refusal_ = "the per-thread stream is another stream in each thread";
        return false;
    }
    std::vector<bool> is_for_host;
    is_for_host.reserve(reshapes_.size());
    for (const std::uint8_t count : reshapes_) {
        is_for_host.push_back(count == reshapes_for_host);
    }
    try {
        device_graph_ = make_ref<DevicePatchedGraph>(*exec_, stream, log, edges_, overlap_, is_for_host);
    } catch (const Error& refusal) {
        // A launch that is invalid is refused again by the host's update, with the right words.
        device_graph_ = {};
        device_refusal_ = concat("the device cannot patch it (", refusal.what(), ")");
    }
    return static_cast<bool>(device_graph_);
}

void Sequence::refresh_on_host(WorkLog& log) {
    nodes_.refresh([&](std::size_t index) { nodes_.update(exec_->native(), index, log, exec_->locator()); });
}

void Sequence::retarget(WorkLog& log) {
    begin_timing();
    device_graph_ = {};
    uses_device_graph_ = false;
    changes_ = {};
    reshapes_.assign(log.size(), 0);
    for (std::size_t i = 0; i < log.size(); ++i) {
        nodes_.set_stale(i);
    }
    refresh_on_host(log);
}

void Sequence::adopt(WorkLog& log, KeepAlive& kept) {
    std::swap(log_, log);
    exec_->replace_kept(kept);
}

bool Sequence::try_update(const GraphState& captured, std::size_t nodes) {
    return captured_nodes_ == nodes && exec_->has_options_of(captured) && !exec_->try_update(captured);
}

void Sequence::launch(const StreamRef& stream) {
    backlog_.before_launch();
    const auto launch_usual = [&](const StreamRef& on) {
        if (uses_device_graph_) {
            device_graph_->launch(on);
        } else {
            exec_->launch(exec_->native(), on, captured_nodes_ == 0, nodes_.later_parts());
        }
    };
    if (timing_) {
        timing_->launch(stream, launch_usual);
    } else {
        launch_usual(stream);
    }
    if (patching_ == Patching::Automatic && device_refusal_.empty() && PatchChoice::could_gain(changes_)) {
        backlog_.after_launch(exec_->device(), stream_on(exec_->device(), stream));
    }
}

std::string Sequence::why_on_host() const {
    if (!device_refusal_.empty()) {
        return device_refusal_;
    }
    if (!PatchChoice::could_gain(changes_)) {
        return changes_.device_nodes * 2 < changes_.nodes ? "most are no launches, or change their geometry"
                                                          : "a kernel would cost more for so few";
    }
    return backlog_.is_device_behind() ? "the device is still busy with earlier runs, which hides the host's time"
                                       : "a graph that the device patches has yet to pay for its building";
}

} // namespace cubind::detail
