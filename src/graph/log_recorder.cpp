#include "graph/log_recorder.hpp"

#include "launch/built_in.hpp"

namespace cubind::detail {
namespace {

/// Past twice this many keys of foreign work, only this many recent ones are kept, and those of the last run.
constexpr std::size_t kept_foreign_keys = 2048;

[[noreturn]] void refuse_in_body(std::string_view action) {
    fail(ErrorCode::Unsupported, "cannot ", action, " inside repeat_while or when: the device runs a body on its ",
         "own, so it may hold only kernels, copies and fills");
}

} // namespace

Ref<GraphState> LogRecorder::record(CaptureCallback callback) {
    log.truncate(0);
    order.go_back({});
    recapture_reason.clear();
    forget_old_foreign();
    Ref<GraphState> captured;
    try {
        auto scope = Access::make<CaptureScope>(static_cast<Recorder&>(*this));
        callback(scope);
        if (capture_) {
            captured = capture().finish();
        }
    } catch (...) {
        capture_.reset();
        throw;
    }
    capture_.reset();
    return captured && !captured->is_empty() ? captured : Ref<GraphState>();
}

[[gnu::flatten]] GraphNode LogRecorder::take(const Work& work, const Queue& queue) {
    if (capture_ || is_inside_foreign_ || !work.is(Operation::Kind::Kernel)) [[unlikely]] {
        take_slowly(work, queue);
    } else {
        Call(work).kernel.prepare(work.config.shared_bytes);
        append(work);
    }
    return {};
}

void LogRecorder::append(const Work& work) {
    work.check_devices(*context_.device);
    work.keep_in(kept);
    log.append(work);
    if (options_.order == Order::ByData) {
        order.add(work);
    }
}

[[gnu::noinline]] void LogRecorder::take_slowly(const Work& work, const Queue& queue) {
    refuse_inside_foreign();
    if (capture_) {
        capture().take(work, queue);
    } else if (work.is(Operation::Kind::Foreign)) {
        work.check_devices(*context_.device);
        if (const CapturedForeign& captured = captured_for(work); depth_ != 0 || captured.can_be_child()) {
            append_child(captured);
            work.keep_in(kept);
        } else {
            allow_recapture(concat("foreign work allocates or frees memory, or has a condition of its own, after ",
                                   log.size(), " pieces of work. Allocate its memory beforehand"));
            begin_capture();
            capture().take(work, queue);
        }
    } else if (!work.is(Operation::Kind::Nothing)) {
        if (depth_ != 0 && !work.is(Operation::Kind::Copy) && !work.is(Operation::Kind::Fill)) {
            refuse_in_body(work.action());
        }
        append(work);
    }
}

void LogRecorder::append_child(const CapturedForeign& child) {
    if (depth_ != 0 && !child.can_be_in_body()) {
        refuse_in_body("run foreign work that allocates, calls the host or uses an event");
    }
    if (!child.is_empty()) {
        append(child.as_child().work());
        kept.add_uses(child.graph->kept);
    }
}

void LogRecorder::take_foreign(std::string_view key, CallableRef<const StreamRef&> queue_work) {
    refuse_inside_foreign();
    if (capture_) {
        capture().take_foreign(key, queue_work);
        return;
    }
    const auto queue_on = [&](CUstream /*the side stream*/) { queue_work(side_stream()); };
    ForeignOperation operation("run this foreign work", key, queue_on);
    take_slowly({operation, *context_.device}, nullptr);
}

const CapturedForeign& LogRecorder::captured_for(const Work& work) {
    key_ = static_cast<const ForeignOperation&>(work.operation).key;
    auto known = foreign_.find(key_);
    if (known == foreign_.end()) {
        is_inside_foreign_ = true;
        try {
            known = foreign_.emplace(key_, KnownForeign{capture_foreign(work, side_stream(), series_)}).first;
        } catch (...) {
            is_inside_foreign_ = false;
            throw;
        }
        is_inside_foreign_ = false;
        ++foreign_captures;
    }
    known->second.last_use = ++foreign_clock_;
    return known->second.captured;
}

void LogRecorder::forget_old_foreign() {
    if (foreign_.size() > 2 * kept_foreign_keys) {
        const std::uint64_t old = std::min(foreign_clock_ - kept_foreign_keys, foreign_clock_at_last_run_);
        std::erase_if(foreign_, [&](const auto& each) { return each.second.last_use <= old; });
    }
    foreign_clock_at_last_run_ = foreign_clock_;
}

void LogRecorder::take_conditional(const Condition& condition, CaptureCallback body) {
    refuse_inside_foreign();
    if (capture_ && depth_ == 0) {
        capture().take_conditional(condition, body);
        return;
    }
    // An outer body may still hold the segment's stream, so that stream is being captured whenever the user has a turn.
    const bool was_streaming = capture_.has_value();
    end_segment();
    const std::size_t test = log.size();
    const DataOrder::Mark mark = order.mark();
    const auto leave = [&](bool keeps_body) {
        if (keeps_body) {
            log.enclose(test + 1, condition.repeats);
            order.end_stretch();
        } else {
            log.truncate(test);
            order.go_back(mark);
        }
        --depth_;
        if (was_streaming) {
            begin_capture();
        }
    };
    ++depth_;
    try {
        append_test(condition);
        if (was_streaming) {
            begin_capture();
        }
        auto scope = Access::make<CaptureScope>(static_cast<Recorder&>(*this));
        body(scope);
        end_segment();
        if (condition.repeats && log.size() == test + 1) {
            fail(ErrorCode::EmptyCapture, "the body of repeat_while recorded no work, so the loop could never end");
        }
        if (condition.repeats) {
            append_test(condition);
        }
    } catch (...) {
        // Half a loop might never end, so none of it stays.
        capture_.reset();
        leave(false);
        throw;
    }
    leave(log.size() > test + 1);
}

void LogRecorder::append_test(const Condition& condition) {
    constexpr CUgraphConditionalHandle set_by_each_graph = 0;
    const std::array<Argument, 2> arguments{set_by_each_graph, condition.flag};
    auto scope = Access::make<CaptureScope>(static_cast<Recorder&>(*this));
    submit_launch(scope, built_in_kernel(context_, BuiltIn::SetCondition), no_geometry, arguments);
}

StreamRef LogRecorder::stream() {
    refuse_inside_foreign();
    if (!capture_) {
        allow_recapture(concat("the callback asked for scope.stream() after ", log.size(), " pieces of work. Give ",
                               "cubind's calls the scope itself, and put other work in scope.foreign()"));
        begin_capture();
    }
    return capture().stream();
}

const Stream& LogRecorder::side_stream() {
    return side_stream_ ? *side_stream_ : side_stream_.emplace(context_.handle().create_stream());
}

void LogRecorder::refuse_inside_foreign() const {
    if (is_inside_foreign_) {
        fail(ErrorCode::CaptureViolation, "the callback of scope.foreign() used the scope, but runs only once for its "
                                          "key; give its work the stream that it is passed");
    }
}

void LogRecorder::allow_recapture(std::string reason) {
    if (options_.on_recapture == OnRecapture::Throw) {
        fail(ErrorCode::CaptureViolation, "this Replay was told not to recapture, but ", reason);
    }
    recapture_reason = std::move(reason);
}

void LogRecorder::begin_capture() {
    Capture& begun = capture_.emplace(context_, side_stream(), CaptureMode::ThreadLocal);
    begun.series = series_;
    is_capture_spoiled_ = true;
    if (depth_ == 0) {
        begun.splice(log, kept);
        log.truncate(0);
        kept.clear();
    }
    is_capture_spoiled_ = false;
}

void LogRecorder::end_segment() {
    if (capture_) {
        const CapturedForeign segment(capture().finish());
        capture_.reset();
        append_child(segment);
    }
}

Capture& LogRecorder::capture() {
    if (!capture_ || is_capture_spoiled_) {
        fail(ErrorCode::CaptureViolation, "cannot finish this run: a launch before scope.stream() was invalid");
    }
    return *capture_;
}

} // namespace cubind::detail
