#include "stream/event.hpp"
#include "work/active_capture.hpp"
#include "work/inside_callback.hpp"
#include "work/native_stream.hpp"

namespace cubind {
namespace detail {
namespace {

struct StreamState : Object {
    StreamState(ContextState& its_context, int priority) : context(&its_context) {
        Device& device = *context->device;
        const ContextGuard guard(device);
        check(driver().stream_create(&native, CU_STREAM_NON_BLOCKING, priority), "create a stream on device ",
              device.ordinal());
        timeline = device.pending.add_stream(native);
    }

    ~StreamState() override {
        if (const ContextGuard guard{*context->device, std::nothrow}) {
            context->device->pending.remove_stream(native);
            driver_in_use().stream_destroy(native).ignore();
        }
    }

    Ref<ContextState> context;
    CUstream native = nullptr;
    std::uint8_t timeline = 0;
};

/// A stream with its context made current.
class OnStream {
public:
    explicit OnStream(const StreamRef& stream)
        : context(stream.context()), device(*Access::state(context).device), native(stream_on(device, stream)),
          guard_(device) {}

    /// The driver would refuse too, but only by spoiling the capture.
    void refuse_if_captured(std::string_view action) const {
        if (ActiveCapture::of(native)) {
            fail(ErrorCode::CaptureViolation, "cannot ", action,
                 ", whose work is recorded and not run; do it before or "
                 "after the capture");
        }
    }

    Context context;
    Device& device;
    CUstream native;

private:
    ContextGuard guard_;
};

} // namespace
} // namespace detail

using detail::Access;
using detail::check;
using detail::driver;

void Context::synchronize() const {
    detail::InsideCallback::refuse("synchronise the context");
    detail::Device& its_device = *Access::state(*this).device;
    const detail::ContextGuard guard(its_device);
    check(its_device.pending.synchronize_context(), "synchronise device ", its_device.ordinal());
    its_device.pending.collect();
    its_device.reports.throw_any();
}

void Context::disable_tracking() const {
    synchronize();
    Access::state(*this).tracking = false;
}

StreamRef Context::default_stream() const {
    return Access::make<StreamRef>(CU_STREAM_LEGACY, &Access::state(*this), nullptr, detail::default_timeline);
}

Stream Context::create_stream(int priority) const {
    const auto state = detail::make_ref<detail::StreamState>(Access::state(*this), priority);
    return Access::make<Stream>(
        Access::make<StreamRef>(state->native, state->context.get(), state.get(), state->timeline),
        detail::Ref<detail::Object>(state.get()));
}

Context StreamRef::context() const {
    CUstream native = Access::native(*this);
    if (context_ != nullptr) {
        return context_->handle();
    }
    CUcontext context = nullptr;
    if (native == nullptr || detail::is_implicit(native)) {
        check(driver().ctx_get_current(&context), "find the current context");
    } else {
        check(driver().stream_get_ctx(native, &context), "find a stream's context");
    }
    // Like the runtime API, a thread that has chosen no device means the first.
    return Context::create(context != nullptr ? detail::ordinal_of(context) : 0);
}

CUstream_st* StreamRef::native_handle() const noexcept {
    detail::note_other_code();
    return native_;
}

void StreamRef::synchronize() const {
    const detail::OnStream stream(*this);
    stream.refuse_if_captured("synchronise the capturing stream");
    check(stream.device.pending.synchronize(stream.native), "synchronise a stream of device ", stream.device.ordinal());
    stream.device.pending.collect();
    stream.device.reports.throw_any();
}

bool StreamRef::is_done() const {
    const detail::OnStream stream(*this);
    stream.refuse_if_captured("query the capturing stream");
    return detail::check_done(driver().stream_query(stream.native), "query a stream");
}

Event StreamRef::record_event(Timing timing) const {
    const detail::OnStream stream(*this);
    detail::InsideCallback::refuse_overtaking(stream.native);
    Event event = Event::create(stream.context, timing);
    detail::EventState& state = Access::state(event);
    if (timing == Timing::On && detail::ActiveCapture::of(stream.native)) {
        event.record(*this);
        state.within_capture = detail::make_ref<detail::EventState>(stream.device);
        state.capture_id = detail::capture_info(stream.native).id;
    }
    check((state.within_capture ? *state.within_capture : state).record(stream.native), "record an event");
    return event;
}

void StreamRef::wait(const Event& event) const {
    const detail::EventState& state = Access::state(event);
    if (state.within_capture && detail::ActiveCapture::is_under_way(state.capture_id)) {
        wait(state.within_capture->native);
        return;
    }
    detail::refuse_if_yet_to_run(state);
    wait(state.native);
}

void StreamRef::wait(CUevent_st* event) const {
    const detail::OnStream stream(*this);
    if (detail::process().captures != 0) {
        // The event may fork this stream into a capture, and its earlier work could then no longer be waited for.
        stream.device.pending.add_checkpoint(stream.native);
    }
    check(driver().stream_wait_event(stream.native, event, 0), "make a stream wait for an event");
}

Stream::Stream(Stream&& other) noexcept : StreamRef(nullptr) {
    *this = std::move(other);
}

Stream& Stream::operator=(Stream&& other) noexcept {
    StreamRef vacated(nullptr);
    vacated.moved_from_ = true;
    StreamRef::operator=(std::exchange(static_cast<StreamRef&>(other), vacated));
    state_ = std::move(other.state_);
    return *this;
}

} // namespace cubind
