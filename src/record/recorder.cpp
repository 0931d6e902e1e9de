#include "record/recorder.hpp"

#include "driver/topology.hpp"
#include "graph/apart_graph.hpp"
#include "launch/built_in.hpp"
#include "launch/launch.hpp"
#include "record/deferred_call.hpp"
#include "record/log_nodes.hpp"

namespace cubind::detail {
namespace {

[[noreturn]] void refuse_in_body(std::string_view action) {
    fail(ErrorCode::Unsupported, "cannot ", action, " inside repeat_while or when: the device runs a body on its ",
         "own, so it may hold only kernels, copies and fills");
}

[[noreturn, gnu::noinline]] void refuse_device_launches(const Kernel& kernel) {
    fail(ErrorCode::Unsupported, "cannot launch ", kernel.label(), " inside repeat_while or when: it launches ",
         "kernels from the device, which CUDA does not allow in a condition's body");
}

/// For foreign work whose first capture will never run. Memory that it allocated there and kept does not exist.
void take_again(Capture& whole, const Work& work, const CapturedForeign& first) {
    const ContextGuard guard(work.device);
    const auto left_in_whole = [&] { return allocations_left(capture_info(Access::native(whole.stream())).graph); };
    const int expected = left_in_whole() + allocations_left(first.graph->native->handle);
    whole.take(work);
    if (left_in_whole() < expected) {
        fail(ErrorCode::CaptureViolation, "cannot ", work.action(), ": it kept memory that it allocated in a capture ",
             "which does not run, as a workspace that is made on first use is. Allocate that before the Replay's run");
    }
}

} // namespace

Ref<GraphState> Recorder::record(CaptureCallback callback, bool aims_for_stream) {
    is_for_stream_ = aims_for_stream;
    state_ = whole_ ? State::Capturing : State::Logging;
    log.truncate(0);
    order.go_back({});
    recapture_reason.clear();
    has_apart_ = false;
    head_.reset();
    foreign.begin_run();
    lanes_.begin_run();
    Ref<GraphState> captured;
    try {
        auto scope = Access::make<CaptureScope>(*this);
        callback(scope);
        // Only instantiating shows whether a cooperative launch fits, and no piece may be launched if one does not.
        for (std::size_t i = 0; is_for_stream_ && i < log.size(); ++i) {
            if (log.signature(i).options.cooperative) {
                aim_for_graph();
            }
        }
        if (Capture* open = open_capture()) {
            captured = open->finish();
        }
    } catch (...) {
        whole_.reset();
        throw;
    }
    whole_.reset();
    if (head_) {
        log = std::move(*head_);
        head_.reset();
        log_tail(std::exchange(captured, {}));
    }
    return captured && !captured->is_empty() ? captured : Ref<GraphState>();
}

Ref<GraphState> Recorder::capture(const StreamRef& stream, CaptureMode mode, CaptureCallback callback) {
    whole_.emplace(context_, stream, mode, series_);
    return record(callback);
}

Capture* Recorder::open_capture() {
    if (state_ == State::InForeignWork) {
        fail(ErrorCode::CaptureViolation,
             "the callback of foreign() used the scope; give its work the stream that it is passed");
    }
    if (state_ == State::Spoiled) {
        fail(ErrorCode::CaptureViolation, "cannot go on recording, since an earlier launch was invalid");
    }
    std::optional<Capture>& open = state_ == State::Capturing ? whole_ : part_of_body_;
    return open ? &*open : nullptr;
}

[[gnu::flatten]] GraphNode Recorder::take(const Work& work, const Queue& /*queue*/) {
    if (state_ != State::Logging || !work.is(Operation::Kind::Kernel)) [[unlikely]] {
        return take_slowly(work);
    }
    Kernel& kernel = Call(work).kernel;
    kernel.prepare(work.config.shared_bytes);
    if (depth_ != 0 && kernel.launches_kernels()) [[unlikely]] {
        refuse_device_launches(kernel);
    }
    // Most launches use only what earlier ones of the run did, which has been checked and is kept.
    if (options_.order == Order::Sequential && kept.surely_has(*work.resource) && kernel.unseen <= kept.unseen() &&
        kept.surely_covers(work.arguments) && !is_observed()) {
        log.append(work);
    } else {
        append(work);
    }
    return {};
}

[[gnu::noinline]] GraphNode Recorder::take_slowly(const Work& work) {
    if (is_for_stream_ && work.is(Operation::Kind::Foreign) &&
        static_cast<const ForeignOperation&>(work.operation).can_be_deferred()) {
        work.check_devices(*context_.device);
        work.keep_in(kept);
        append_deferred(log, work);
        return {};
    }
    if (!work.is(Operation::Kind::Copy) && !work.is(Operation::Kind::Fill) && !work.is(Operation::Kind::Nothing)) {
        aim_for_graph();
    }
    if (Capture* open = open_capture()) {
        const GraphNode node = open->take(work);
        // Only the caller of a plain capture gets the graph, and so can use its nodes.
        return depth_ == 0 && recapture_reason.empty() ? node : GraphNode();
    }
    if (work.is(Operation::Kind::Foreign)) {
        take_foreign_work(work);
    } else if (!work.is(Operation::Kind::Nothing)) {
        if (depth_ != 0 && !work.is(Operation::Kind::Copy) && !work.is(Operation::Kind::Fill)) {
            refuse_in_body(work.action());
        }
        append(work);
    }
    return {};
}

std::optional<Work> Recorder::replaceable_work() {
    const bool ends_with_body = !log.bodies().empty() && log.bodies().back().end == log.size();
    return state_ == State::Logging && log.size() != 0 && !ends_with_body ? std::optional(log.work(log.size() - 1))
                                                                          : std::nullopt;
}

void Recorder::replace_last(const Work& work) {
    log.truncate(log.size() - 1);
    log_work(work);
}

void Recorder::aim_for_graph() {
    if (!std::exchange(is_for_stream_, false)) {
        return;
    }
    WorkLog earlier = log;
    log.truncate(0);
    try {
        for (std::size_t i = 0; i < earlier.size(); ++i) {
            if (const Work work = earlier.work(i); is_deferred(work)) {
                as_foreign_work(work, [&](const Work& call) { take_slowly(call); });
            } else {
                take_slowly(work);
            }
        }
    } catch (...) {
        state_ = State::Spoiled;
        throw;
    }
}

void Recorder::log_work(const Work& work) {
    work.check_devices(*context_.device);
    work.keep_in(kept);
    log.append(work);
}

[[gnu::noinline, gnu::flatten]] void Recorder::append(const Work& work) {
    log_work(work);
    if (options_.order == Order::ByData) {
        order.add(work);
    }
}

bool Recorder::log_child(const CapturedForeign& child) {
    if (depth_ != 0 && !child.can_be_in_body()) {
        refuse_in_body("run foreign work that allocates, calls the host or uses an event");
    }
    if (depth_ != 0 && child.graph->needs.device_launcher != nullptr) {
        refuse_device_launches(*child.graph->needs.device_launcher);
    }
    if (!child.is_empty()) {
        log_work(child.as_child().work());
        kept.add_uses(child.graph->kept);
    }
    return !child.is_empty();
}

void Recorder::take_foreign_work(const Work& work) {
    work.check_devices(*context_.device);
    const bool is_by_data = options_.order == Order::ByData;
    const bool is_library_call =
        static_cast<const ForeignOperation&>(work.operation).key_kind == ForeignOperation::Key::Complete;
    const ScratchLanes::Lane lane = is_by_data && work.operation.unseen == Unseen::Nothing
                                        ? lanes_.take(is_library_call)
                                        : ScratchLanes::Lane{series_};
    const CapturedForeign* captured = nullptr;
    const std::uint64_t earlier_captures = foreign.captures;
    state_ = State::InForeignWork;
    try {
        captured = &foreign.capture_of(work, spare_stream(), lane.series, depth_ != 0, depth_ == 0 && !is_observed());
    } catch (...) {
        state_ = State::Logging;
        throw;
    }
    state_ = State::Logging;
    if (depth_ != 0 || captured->can_be_child()) {
        if (log_child(*captured) && is_by_data) {
            order.add(work, lane.workspace);
        }
        work.keep_in(kept);
    } else if (captured->exec && !is_observed()) {
        log_apart(*captured);
        work.keep_in(kept);
    } else {
        Capture& whole = recapture(concat("the call to ", work.action(),
                                          is_observed() ? " allocates or has a condition, and is being debugged"
                                                        : " does not free just what it allocates"));
        if (foreign.captures != earlier_captures) {
            take_again(whole, work, *captured);
        } else {
            whole.take(work);
        }
    }
}

void Recorder::log_apart(const CapturedForeign& captured) {
    append(ApartWork(captured).work());
    kept.add_uses(captured.graph->kept);
    has_apart_ = true;
}

void Recorder::log_tail(Ref<GraphState> tail) {
    if (CapturedForeign captured(std::move(tail)); !captured.is_empty()) {
        const ContextGuard guard(*context_.device);
        captured.graph->action = "run what followed scope.stream()";
        make_executable(captured);
        log_apart(captured);
    } else {
        // A condition may have moved there what the work ahead keeps alive.
        kept.add(captured.graph->kept);
    }
    order.go_back({});
}

void Recorder::take_conditional(const Condition& condition, CaptureCallback body) {
    aim_for_graph();
    Capture* const open = open_capture();
    if (state_ != State::Capturing) {
        log_conditional(condition, body);
        return;
    }
    const std::vector<CUgraphNode> before = open->frontier();
    state_ = State::Logging;
    try {
        log_conditional(condition, body);
        if (open->frontier() != before) {
            fail(ErrorCode::CaptureViolation, "the body of repeat_while or when gave work to the outer capture's ",
                 "stream, which no condition governs; use the body's own scope");
        }
    } catch (...) {
        log.truncate(0);
        state_ = State::Capturing;
        throw;
    }
    move_log_to_capture(*open);
}

void Recorder::log_conditional(const Condition& condition, CaptureCallback body) {
    // An outer body may still hold the stream that it asked for, so that is captured whenever the user's code runs.
    const bool is_stream_held = state_ == State::CapturingInBody;
    end_part_of_body();
    const std::size_t test = log.size();
    const DataOrder::Position start = order.position();
    const auto leave = [&](bool keeps_body) {
        if (keeps_body) {
            log.enclose(test + 1, condition.repeats);
            order.end_stretch();
        } else {
            log.truncate(test);
            order.go_back(start);
        }
        --depth_;
        if (is_stream_held) {
            begin_part_of_body();
        }
    };
    ++depth_;
    try {
        append_test(condition);
        if (is_stream_held) {
            begin_part_of_body();
        }
        auto scope = Access::make<CaptureScope>(*this);
        body(scope);
        end_part_of_body();
        if (condition.repeats && log.size() == test + 1) {
            fail(ErrorCode::EmptyCapture, "the body of repeat_while recorded no work, so the loop could never end");
        }
        if (condition.repeats) {
            append_test(condition);
        }
    } catch (...) {
        // Half a loop might never end, so none of it stays.
        part_of_body_.reset();
        state_ = State::Logging;
        leave(false);
        throw;
    }
    leave(log.size() > test + 1);
}

void Recorder::append_test(const Condition& condition) {
    constexpr CUgraphConditionalHandle set_by_each_graph = 0;
    const std::array<Argument, 2> arguments{set_by_each_graph, condition.flag};
    submit_launch(Access::queue_of(*this), built_in_kernel(context_, BuiltIn::SetCondition), no_geometry, arguments);
}

StreamRef Recorder::stream() {
    aim_for_graph();
    Capture* open = open_capture();
    if (open == nullptr) {
        open = &recapture(concat("the callback asked for scope.stream() after ", log.size(), " pieces of work. Give ",
                                 "cubind's calls the scope itself, and put other work in cubind::foreign()"));
    }
    open->kept().add(Unseen::Anything);
    return open->stream();
}

Capture& Recorder::recapture(std::string reason) {
    if (options_.on_recapture == OnRecapture::Throw) {
        fail(ErrorCode::CaptureViolation, "this Replay was told not to recapture, but ", reason);
    }
    if (!whole_) {
        recapture_reason = std::move(reason);
    }
    if (depth_ != 0) {
        return begin_part_of_body();
    }
    Capture& whole = whole_.emplace(context_, spare_stream(), CaptureMode::ThreadLocal, series_);
    if (has_apart_) {
        head_ = log;
        log.truncate(0);
        order.go_back({});
        state_ = State::Capturing;
    } else {
        move_log_to_capture(whole);
    }
    return whole;
}

void Recorder::move_log_to_capture(Capture& whole) {
    state_ = State::Spoiled;
    whole.splice([&](GraphState& graph, CUgraph native, std::span<const CUgraphNode> frontier) {
        graph.kept.add(kept);
        const LogNodes nodes(graph, native, frontier, log, {}, Overlap::Off);
        // An update of the whole graph compares the launches' options.
        for (std::size_t i = 0; i < log.size(); ++i) {
            graph.adopt(nodes[i], log.work(i));
        }
        return nodes.last();
    });
    log.truncate(0);
    order.go_back({});
    kept.clear();
    state_ = State::Capturing;
}

Capture& Recorder::begin_part_of_body() {
    Capture& part = part_of_body_.emplace(context_, spare_stream(), CaptureMode::ThreadLocal, series_);
    state_ = State::CapturingInBody;
    return part;
}

void Recorder::end_part_of_body() {
    if (part_of_body_) {
        const CapturedForeign part(part_of_body_->finish());
        part_of_body_.reset();
        state_ = State::Logging;
        if (log_child(part) && options_.order == Order::ByData) {
            order.add(part.as_child().work());
        }
    }
}

const Stream& Recorder::spare_stream() {
    std::optional<Stream>& spare = streams_[whole_ ? 1 : 0];
    return spare ? *spare : spare.emplace(context_.handle().create_stream());
}

} // namespace cubind::detail
