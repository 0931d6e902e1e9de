#include "graph/capture.hpp"

#include "graph/log_nodes.hpp"
#include "graph/log_recorder.hpp"
#include "work/inside_callback.hpp"
#include "work/native_stream.hpp"

#include <cubind/graph.hpp>

namespace cubind {
namespace detail {
namespace {

CUstreamCaptureMode native_mode(CaptureMode mode) {
    switch (mode) {
    case CaptureMode::Global:
        return CU_STREAM_CAPTURE_MODE_GLOBAL;
    case CaptureMode::ThreadLocal:
        return CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    case CaptureMode::Relaxed:
        break;
    }
    return CU_STREAM_CAPTURE_MODE_RELAXED;
}

[[noreturn]] void fail_spoiled(std::string_view action) {
    fail(ErrorCode::CaptureViolation, "cannot ", action, ": other code ended or spoiled the capture");
}

CaptureInfo active_capture(CUstream stream, std::string_view action) {
    const CaptureInfo info = capture_info(stream);
    if (info.status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
        fail_spoiled(action);
    }
    return info;
}

void set_frontier(CUstream stream, std::span<CUgraphNode> nodes) {
    check(driver().stream_set_capture_frontier(stream, nodes.data(), nodes.size(), CU_STREAM_SET_CAPTURE_DEPENDENCIES),
          "add nodes to a capture");
}

} // namespace

Capture::Capture(ContextState& context, const StreamRef& stream, CaptureMode mode)
    : stream_(stream), native_(stream_on(*context.device, stream)),
      graph_(make_ref<GraphState>(context, GraphState::Origin::Supplied)) {
    if (native_ == CU_STREAM_LEGACY) {
        fail(ErrorCode::CaptureViolation, "the default stream cannot be captured; capture on the Context, or on a "
                                          "stream from create_stream()");
    }
    const ContextGuard guard(*context.device);
    if (capture_info(native_).status != CU_STREAM_CAPTURE_STATUS_NONE) {
        fail(ErrorCode::CaptureViolation, "this stream is already being captured; capture another one");
    }
    context.device->pending.begin_capture(native_);
    if (const Status status = driver().stream_begin_capture(native_, native_mode(mode)); !status.ok()) {
        context.device->pending.end_capture(native_);
        check(status, "begin a capture");
    }
    try {
        enlist(native_);
    } catch (...) {
        end().ignore();
        throw;
    }
}

Capture::~Capture() {
    if (!ended_) {
        end().ignore();
    }
}

Status Capture::end() noexcept {
    ended_ = true;
    delist();
    const ContextGuard guard(graph_->device(), std::nothrow);
    CUgraph captured = nullptr;
    const Status status = driver_in_use().stream_end_capture(native_, &captured);
    graph_->device().pending.end_capture(native_);
    graph_->native->handle = status.ok() ? captured : nullptr;
    return status;
}

GraphNode Capture::take_on(CUstream stream, const Work& work) {
    work.check_devices(graph_->device());
    const ContextGuard guard(work.device);
    const Lock held = lock();
    if (!work.operation.capture_on(stream, work)) {
        keep_for(work, graph_->kept);
        return {};
    }
    // Straight after the work, the stream's only dependency is that work's node.
    const CaptureInfo info = capture_info(stream);
    if (info.status != CU_STREAM_CAPTURE_STATUS_ACTIVE || info.frontier.size() != 1) {
        fail_spoiled(work.action());
    }
    return graph_->adopt(info.frontier[0], work);
}

void Capture::take_foreign(std::string_view key, CallableRef<const StreamRef&> queue_work) {
    if (body_ != nullptr) {
        body_->take_foreign(key, queue_work);
    } else {
        queue_work(stream_);
    }
}

// The body is logged, and its nodes are added afterwards. The driver could capture straight into the body's graph, but
// if that capture is spoiled it frees the graph, and later frees it again with the conditional node.
void Capture::take_conditional(const Condition& condition, CaptureCallback body) {
    if (body_ != nullptr) {
        body_->take_conditional(condition, body);
        return;
    }
    const auto frontier = [&] {
        const ContextGuard guard(graph_->device());
        const std::span<const CUgraphNode> nodes = active_capture(native_, "record a condition").frontier;
        return std::vector(nodes.begin(), nodes.end());
    };
    const std::vector<CUgraphNode> before = frontier();
    LogRecorder recorder(context(), series, {});
    body_ = &recorder;
    try {
        recorder.take_conditional(condition, body);
    } catch (...) {
        body_ = nullptr;
        throw;
    }
    body_ = nullptr;
    if (frontier() != before) {
        fail(ErrorCode::CaptureViolation, "the body of repeat_while or when gave work to the outer capture's stream, "
                                          "which no condition governs; use the body's own scope");
    }
    splice(recorder.log, recorder.kept);
}

void Capture::splice(WorkLog& log, const KeepAlive& kept) {
    const ContextGuard guard(graph_->device());
    const Lock held = lock();
    const CaptureInfo info = active_capture(native_, "record more work");
    graph_->kept.add(kept);
    LogNodes nodes(*graph_, info.graph, info.frontier, log, {});
    set_frontier(native_, nodes.last());
    // An update of the whole graph compares the launches' options.
    for (std::size_t i = 0; i < log.size(); ++i) {
        graph_->adopt(nodes[i], log.work(i));
    }
}

Ref<GraphState> Capture::finish() {
    check(end(), "finish a capture");
    return graph_;
}

void splice_into_capture(CUstream stream, const Work& work) {
    const CaptureInfo info = active_capture(stream, work.action());
    CUgraphNode node = work.operation.add_node(info.graph, info.frontier, work);
    set_frontier(stream, {&node, 1});
}

} // namespace detail

using detail::Access;

std::optional<Graph> StreamRef::capture(CaptureMode mode, CaptureCallback callback) const {
    const Context owner = context();
    const detail::InsideCallback inside;
    detail::Capture capture(Access::state(owner), *this, mode);
    auto scope = Access::make<CaptureScope>(capture);
    callback(scope);
    auto graph = capture.finish();
    if (graph->is_empty()) {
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
