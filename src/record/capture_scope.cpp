// The public face of `Recorder`: the scope, and the capture methods that make one.

#include "record/recorder.hpp"

#include <cubind/graph.hpp>

namespace cubind {
namespace {

detail::Condition condition_of(const MemoryRef<const int>& flag, bool repeats) {
    if (flag.size() != 1) {
        detail::fail(ErrorCode::InvalidArgument, "the flag of ", repeats ? "repeat_while" : "when", " has ",
                     flag.size(), " elements, and must have one; take a slice");
    }
    return {flag, repeats};
}

} // namespace

using detail::Access;

Queue::Queue(CaptureScope& scope) noexcept : sink_(&Access::recorder(scope)), scope_(&scope) {}

StreamRef CaptureScope::stream() {
    return state_->stream();
}

void CaptureScope::repeat_while(MemoryRef<const int> flag, CaptureCallback body) {
    state_->take_conditional(condition_of(flag, true), body);
}

void CaptureScope::when(MemoryRef<const int> flag, CaptureCallback body) {
    state_->take_conditional(condition_of(flag, false), body);
}

void CaptureScope::record_foreign(const ForeignKey& key, const detail::CallSite& site,
                                  detail::CallableRef<const StreamRef&> queue_work) {
    detail::submit_foreign(*this, {key}, site, queue_work);
}

std::optional<Graph> StreamRef::capture(CaptureMode mode, CaptureCallback callback) const {
    const Context owner = context();
    const detail::InsideCallback inside;
    auto graph = detail::Recorder(Access::state(owner), {}).capture(*this, mode, callback);
    if (!graph) {
        return std::nullopt;
    }
    return Access::make<Graph>(std::move(graph));
}

Graph StreamRef::capture_nonempty(CaptureMode mode, CaptureCallback callback) const {
    std::optional<Graph> graph = capture(mode, callback);
    if (!graph) {
        detail::fail(ErrorCode::EmptyCapture,
                     "the capture callback recorded no work; give it some through its scope, or "
                     "use capture(), which allows that");
    }
    return std::move(*graph);
}

GraphExec StreamRef::capture_executable(CaptureMode mode, CaptureCallback callback) const {
    return capture_nonempty(mode, callback).instantiate();
}

std::optional<Graph> StreamRef::capture(CaptureCallback callback) const {
    return capture(CaptureMode::ThreadLocal, callback);
}

Graph StreamRef::capture_nonempty(CaptureCallback callback) const {
    return capture_nonempty(CaptureMode::ThreadLocal, callback);
}

GraphExec StreamRef::capture_executable(CaptureCallback callback) const {
    return capture_executable(CaptureMode::ThreadLocal, callback);
}

std::optional<Graph> Context::capture(CaptureMode mode, CaptureCallback callback) const {
    return create_stream().capture(mode, callback);
}

Graph Context::capture_nonempty(CaptureMode mode, CaptureCallback callback) const {
    return create_stream().capture_nonempty(mode, callback);
}

GraphExec Context::capture_executable(CaptureMode mode, CaptureCallback callback) const {
    return create_stream().capture_executable(mode, callback);
}

std::optional<Graph> Context::capture(CaptureCallback callback) const {
    return create_stream().capture(callback);
}

Graph Context::capture_nonempty(CaptureCallback callback) const {
    return create_stream().capture_nonempty(callback);
}

GraphExec Context::capture_executable(CaptureCallback callback) const {
    return create_stream().capture_executable(callback);
}

} // namespace cubind
