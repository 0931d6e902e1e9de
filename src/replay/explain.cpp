// What a `Replay` tells a person about itself.

#include "record/user_call.hpp"
#include "replay/replay_state.hpp"

#include <cubind/graph.hpp>

namespace cubind::detail {

/// Why the run that was just logged is not of the last run's sequence.
std::string ReplayState::describe_difference() {
    if (sequences_.empty() || sequences_.front().log().size() == 0) {
        return {};
    }
    WorkLog& before = sequences_.front().log();
    WorkLog& now = recorder_.log;
    if (before.has_sequence_of(now)) {
        return "its ranges of memory overlap in another way than the last run's";
    }
    for (std::size_t i = 0; i < std::min(before.size(), now.size()); ++i) {
        const Work old = before.work(i);
        const Work work = now.work(i);
        if (&old.operation != &work.operation) {
            return concat("piece ", i, " is to ", user_call(work), ", where the run before was to ", user_call(old));
        }
        if (const auto conflict = before.signature(i).conflict_with(now.signature(i), KernelSwap::Any)) {
            return concat("piece ", i, ", to ", user_call(work), ", does not fit its node: ", conflict->reason);
        }
    }
    if (before.size() == now.size()) {
        return "its conditions govern other work than the last run's";
    }
    return concat("it has ", now.size(), " pieces of work, where the run before had ", before.size());
}

std::string ReplayState::explain() {
    if (last_path_ == nullptr || sequences_.empty()) {
        return "No run has a graph yet.";
    }
    Sequence& last = sequences_.front();
    const std::uint64_t runs = counters.built + counters.patched + counters.recaptured + counters.direct;
    std::string text = concat("Runs: ", runs, ". Built: ", counters.built, ". Patched: ", counters.patched, " (",
                              runs_patched_on_device, " on the device). Recaptured: ", counters.recaptured, ".");
    if (counters.direct != 0) {
        text += concat("\nLaunched directly: ", counters.direct, ". The host waits for each run and most launches ",
                       "change their geometry, so the device would be idle while a graph was patched.");
    }
    if (last_path_ == &ReplayCounters::patched) {
        text += concat("\nThe last run changed ", last.changes().nodes, " of its ", last.log().size(),
                       " pieces of work. They were patched from the ",
                       last.uses_device_graph() ? "device" : "host, since " + last.why_on_host(), ".");
    }
    if (last.overlap() != options_.overlap && last.log().size() != 0) {
        text += "\nIts kernels were timed with and without overlap, and are faster without.";
    }
    if (last.keeps_overlap_after_timing()) {
        text += "\nIts kernels were timed with and without overlap, and keep it.";
    }
    if (!last_recapture_.empty()) {
        text += concat("\nRuns are captured again, which is slow, when ", last_recapture_, ".");
    }
    if (counters.built > 1 && !last_difference_.empty()) {
        text += concat("\nThe last run that needed a new graph did so because ", last_difference_, ".");
    }
    if (evictions_ != 0) {
        text += concat("\nSequences dropped for want of room: ", evictions_, ". If they come back, raise the capacity ",
                       "from ", options_.capacity, ".");
    }
    if (runs_with_new_keys_ > counters.built) {
        text += concat("\nForeign work or a library call had a new key in ", runs_with_new_keys_, " runs, and was ",
                       "captured each time. The last was to ", recorder_.foreign.with_new_key,
                       ". Keep its sizes and addresses the same where you can.");
    }
    if (const std::string& action = recorder_.foreign.with_unconfirmed_key; !action.empty()) {
        text += concat("\nThe call to ", action, " is captured at each run, since two captures of it may differ, as ",
                       "they do with a host function, an upload or a struct's padding. Its key saves nothing.");
    }
    if (const std::string barriers = recorder_.order.describe_barriers(last.log()); !barriers.empty()) {
        text += "\n" + barriers;
    }
    return text;
}

std::string ReplayState::to_dot() {
    if (sequences_.empty()) {
        fail(ErrorCode::EmptyCapture, "cannot draw a Replay that has no graph yet; run it first");
    }
    // The kept graph shows the arguments of its first run, since patches change only the executable.
    const auto graph =
        make_ref<GraphState>(state_, last_captured_ ? GraphState::Origin::Supplied : GraphState::Origin::New);
    if (last_captured_) {
        graph->native = last_captured_;
    } else {
        const LogNodes nodes(*graph, graph->native->handle, {}, sequences_.front().log(), sequences_.front().edges(),
                             sequences_.front().overlap());
    }
    return Access::make<GraphRef>(graph).to_dot();
}

} // namespace cubind::detail
