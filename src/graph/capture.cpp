#include "graph/capture.hpp"

#include "work/native_stream.hpp"

namespace cubind::detail {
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

/// For work that has no node handle: notes that it ends at the stream's last node.
void place_footprints(std::span<PlacedFootprint> footprints, CUstream stream) {
    for (PlacedFootprint& each : footprints) {
        const std::span<const CUgraphNode> last = capture_info(stream).frontier;
        each.node = last.size() == 1 ? last[0] : nullptr;
    }
}

} // namespace

Capture::Capture(ContextState& context, const StreamRef& stream, CaptureMode mode, std::uint64_t its_series)
    : ActiveCapture(its_series), stream_(stream), native_(stream_on(*context.device, stream)),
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
    Lock held = lock();
    const std::size_t known = graph_->kept.footprints().size();
    if (work.is(Operation::Kind::Foreign)) {
        keep_for(work, graph_->kept);
        const std::size_t end = graph_->kept.footprints().size();
        held.unlock(); // A user's callback may wait for threads that add to the capture.
        work.operation.run_on(stream, work);
        held.lock();
        place_footprints(graph_->kept.footprints().subspan(known, end - known), stream);
        return {};
    }
    if (!work.operation.capture_on(stream, work)) {
        keep_for(work, graph_->kept);
        place_footprints(graph_->kept.footprints().subspan(known), stream);
        return {};
    }
    // Straight after the work, the stream's only dependency is that work's node.
    const CaptureInfo info = capture_info(stream);
    if (info.status != CU_STREAM_CAPTURE_STATUS_ACTIVE || info.frontier.size() != 1) {
        fail_spoiled(work.action());
    }
    return graph_->adopt(info.frontier[0], work);
}

std::vector<CUgraphNode> Capture::frontier() const {
    const ContextGuard guard(graph_->device());
    const std::span<const CUgraphNode> nodes = active_capture(native_, "record more work").frontier;
    return {nodes.begin(), nodes.end()};
}

void Capture::splice(const AddNodes& add_nodes) {
    const ContextGuard guard(graph_->device());
    const Lock held = lock();
    const CaptureInfo info = active_capture(native_, "record more work");
    const std::size_t known = graph_->kept.footprints().size();
    std::vector<CUgraphNode> last = add_nodes(*graph_, info.graph, info.frontier);
    set_frontier(native_, last);
    place_footprints(graph_->kept.footprints().subspan(known), native_);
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

} // namespace cubind::detail
