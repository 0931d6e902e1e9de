#include "work/submit.hpp"

#include "work/active_capture.hpp"
#include "work/tracking.hpp"

namespace cubind {
namespace detail {

GraphNode submit_to_stream(const StreamRef& given, const Work& work) {
    CUstream stream = stream_on(work.device, given);
    work.check_devices(work.device);
    if (stream == CU_STREAM_LEGACY && InsideCallback::is_active()) {
        InsideCallback::refuse(concat(work.action(), " on the default stream"));
    }
    const ContextGuard guard(work.device);
    if (const ActiveCapture::Found capture = ActiveCapture::of(stream)) {
        return capture->take_on(stream, work);
    }
    run_in_order(given, work);
    return {};
}

void run_in_order(const StreamRef& given, const Work& work) {
    CUstream stream = stream_on(work.device, given);
    if (Access::native(given) == nullptr) {
        follow_earlier_work(work);
    }
    std::vector<Use> tracked;
    std::copy_if(work.arguments.begin(), work.arguments.end(), std::back_inserter(tracked), is_tracked);
    std::exception_ptr failure;
    const auto run = [&](CUstream on) {
        try {
            work.operation.run_on(on, work);
        } catch (...) {
            // Foreign code may have queued some of its work by then, so its memory is noted all the same.
            if (!work.is(Operation::Kind::Foreign)) {
                throw;
            }
            failure = std::current_exception();
        }
    };
    in_tracked_order(stream, tracked, [&] {
        if (is_observed()) [[unlikely]] {
            const Work* launch =
                work.is(Operation::Kind::Foreign) ? static_cast<ForeignOperation&>(work.operation).launch : nullptr;
            const auto describe = [&] { return work.operation.describe(work); };
            run_observed({work.device, stream, describe, launch != nullptr ? launch : &work}, run);
        } else {
            run(stream);
        }
    });
    note_queued(stream, work);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

bool is_recorded(const Queue& queue, const Device& device) {
    if (Access::sink(queue) != nullptr) {
        return true;
    }
    CUstream stream = stream_on(device, Access::stream(queue));
    const ContextGuard guard(device);
    return static_cast<bool>(ActiveCapture::of(stream));
}

ContextState* context_of(const Queue& queue) noexcept {
    const Sink* sink = Access::sink(queue);
    return sink != nullptr ? &sink->context() : Access::context(Access::stream(queue));
}

Context context_for(const Queue& queue) {
    const Sink* sink = Access::sink(queue);
    return sink != nullptr ? sink->context().handle() : Access::stream(queue).context();
}

} // namespace detail

} // namespace cubind
