#include "stream/event.hpp"

#include "work/inside_callback.hpp"
#include "work/submit.hpp"

namespace cubind {
namespace detail {
namespace {

/// Its argument is the driver's event. As a raw pointer, that orders it against all other work.
class RecordOperation final : public Operation {
public:
    constexpr RecordOperation() noexcept : Operation(Kind::EventRecord) {}

    [[nodiscard]] std::string action(const Work& /*work*/) const override { return "record an event"; }

    void run_on(CUstream stream, const Work& work) override {
        refuse_in_foreign_capture(stream, "record an event, which the graph would not keep alive,");
        const Status status = driver().event_record(work.argument<CUevent>(0), stream);
        if (!status.ok()) {
            check_foreign_stream(work.device, stream);
        }
        check(status, action(work));
    }

    /// A plain record would only mark a place in the capture, and leave nothing in the graph.
    bool capture_on(CUstream stream, const Work& work) override {
        check(driver().event_record_with_flags(work.argument<CUevent>(0), stream, CU_EVENT_RECORD_EXTERNAL),
              action(work));
        return true;
    }

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override {
        CUgraphNode node = nullptr;
        check(driver().graph_add_event_node(&node, graph, after.data(), after.size(), work.argument<CUevent>(0)),
              action(work));
        return node;
    }

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override {
        check(driver().exec_event_node_set_event(exec, node, work.argument<CUevent>(0)), action(work));
    }
};

constinit RecordOperation record_operation;

} // namespace

void refuse_if_yet_to_run(const EventState& event) {
    if (InsideCallback::is_active() && event.recorded_in_callback == InsideCallback::id()) {
        fail(ErrorCode::CaptureViolation, "cannot wait for this event here, since it is recorded only when the graph ",
             "runs; wait after the launch, or fork a stream with scope.stream().record_event()");
    }
}

} // namespace detail

using detail::Access;

Event Event::create(const Context& context, Timing timing) {
    return Event(detail::make_ref<detail::EventState>(*Access::state(context).device, timing));
}

Event Event::adopt(const Context& context, CUevent_st* native) {
    if (native == nullptr) {
        detail::fail(ErrorCode::InvalidArgument, "cannot adopt a null event");
    }
    detail::note_other_code();
    return Event(detail::make_ref<detail::EventState>(*Access::state(context).device, native));
}

GraphNode Event::record(const Queue& queue) const {
    detail::EventState& event = Access::state(*this);
    if (const detail::ContextState* context = detail::context_of(queue)) {
        context->device->check_same(*event.device, "the event");
    }
    if (detail::InsideCallback::is_active() && detail::is_recorded(queue, *event.device)) {
        event.recorded_in_callback = detail::InsideCallback::id();
    }
    const detail::Argument argument(event.native);
    return detail::submit(queue, {detail::record_operation, *event.device, {&argument, 1}, &event});
}

void Event::synchronize() const {
    detail::refuse_if_yet_to_run(Access::state(*this));
    detail::Device& device = *Access::state(*this).device;
    const detail::ContextGuard guard(device);
    detail::check(detail::driver().event_synchronize(Access::state(*this).native), "wait for an event");
    device.reports.throw_any();
}

bool Event::is_done() const {
    return Access::state(*this).is_done();
}

float Event::milliseconds_since(const Event& start) const {
    const detail::EventState& first = Access::state(start);
    const detail::EventState& last = Access::state(*this);
    if (first.timing != Timing::On || last.timing != Timing::On) {
        detail::fail(ErrorCode::Unsupported, "cannot time these events; record both with Timing::On");
    }
    last.device->check_same(*first.device, "the start event");
    start.synchronize();
    synchronize();
    const detail::ContextGuard guard(*last.device);
    float milliseconds = 0;
    const detail::Status status = detail::driver().event_elapsed_time(&milliseconds, first.native, last.native);
    if (status.result == CUDA_ERROR_INVALID_HANDLE) {
        throw Error(ErrorCode::Unsupported,
                    "cannot time these events: one has not been recorded yet, or was adopted and has no timing; if it "
                    "is in a graph, launch that first",
                    status.result);
    }
    detail::check(status, "time two events");
    return milliseconds;
}

CUevent_st* Event::native_handle() const {
    detail::note_other_code();
    return Access::state(*this).native;
}

} // namespace cubind
