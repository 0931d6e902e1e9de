#include "graph/exec_state.hpp"

#include "driver/topology.hpp"
#include "graph/child_graph.hpp"
#include "launch/call.hpp"
#include "work/active_capture.hpp"
#include "work/native_stream.hpp"
#include "work/observed.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

std::string_view update_failure(CUgraphExecUpdateResult result) {
    switch (result) {
    case CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED:
        return "its nodes or edges differ";
    case CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED:
        return "a node is of another type";
    case CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED:
    case CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE:
        return "a node's kernel changed in a way that the driver cannot apply";
    case CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED:
        return "a node's launch options differ";
    default:
        return "a node's parameters changed in a way that the driver cannot apply";
    }
}

/// The launch options of the nodes that have any. The driver pairs nodes by their edges, so the order means nothing.
std::vector<LaunchConfig> options_of(const std::vector<NodeState>& nodes) {
    std::vector<LaunchConfig> options;
    for (const NodeState& node : nodes) {
        if (has_options(node.signature.options)) {
            options.push_back(node.signature.options);
        }
    }
    return options;
}

std::vector<unsigned> routes_of(const GraphState& graph) {
    const ContextGuard guard(graph.device());
    std::vector<unsigned> routes = copy_routes(graph.native->handle);
    for (const auto& [node, body] : graph.native->bodies) {
        std::ranges::copy(copy_routes(body), std::back_inserter(routes));
    }
    return routes;
}

} // namespace

CUgraphExec instantiate(const GraphState& graph, CUgraph native) {
    const ContextGuard guard(graph.device());
    // Without this flag a node runs at the launching stream's priority, whatever its own.
    const unsigned long long flags = graph.needs.priorities ? CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY : 0;
    CUgraphExec exec = nullptr;
    const Status status = driver().graph_instantiate(&exec, native, flags);
    if (status.result == CUDA_ERROR_NOT_SUPPORTED && !graph.native->bodies.empty()) {
        fail(ErrorCode::Unsupported, "cannot instantiate this graph: one with repeat_while or when can have only one "
                                     "executable at a time; drop the other, or capture the work again");
    }
    if (status.result == CUDA_ERROR_INVALID_VALUE && !graph.native->bodies.empty()) {
        throw Error(ErrorCode::Unsupported,
                    "cannot instantiate this graph: the driver refuses a body of repeat_while or when, as it does one "
                    "that launches kernels from the device, or copies pageable host memory or a texture's array; copy "
                    "from PinnedMemory or device memory",
                    status.result);
    }
    check(status, "instantiate a graph");
    return exec;
}

ExecState::ExecState(const GraphState& graph, GraphOwner owner)
    : context_(graph.owner), source_(graph.native), source_id_(graph.id), nodes_(graph.nodes),
      copy_routes_(routes_of(graph)), kept_(graph.kept), uses_device_runtime_(graph.needs.device_runtime),
      retirement_(device()) {
    const ContextGuard guard(device());
    if (is_observed(Watch::Sync | Watch::Trace)) {
        locator_ = std::make_unique<FaultLocator>(*context_, source_->handle, owner);
    }
    if (is_observed(Watch::Races)) {
        footprints_ = std::make_unique<GraphFootprints>(GraphFootprints::of(graph));
    }
    FaultLocator::ProgressFills fills(locator(), graph.native->handle, graph.native->bodies, owner);
    native_ = instantiate(graph, graph.native->handle);
    fills.commit();
}

ExecState::~ExecState() {
    if (const ContextGuard guard{device(), std::nothrow}) {
        // Host snapshots and stream-ordered memory are freed without the driver's own wait for running work.
        retirement_.wait();
        driver_in_use().exec_destroy(native_).ignore();
    }
}

void ExecState::launch(CUgraphExec exec, const StreamRef& stream, bool lazily, std::span<const CUgraphExec> later) {
    CUstream native_stream = stream_on(device(), stream);
    const ContextGuard guard(device());
    if (ActiveCapture::of(native_stream)) {
        fail(ErrorCode::CaptureViolation, "cannot capture the launch of a graph; add it as a child graph instead");
    }
    if (uses_device_runtime_) {
        // With driver 580, a graph of two kernels that launch kernels never ends if it is queued right behind itself.
        // An event between the launches does not help. Which other graphs do so is not known, so all of them wait.
        retirement_.wait();
        lazily = false;
    }
    retirement_.collect();
    const auto queue_launch = [&](CUstream /*native_stream*/) {
        Status status = driver().graph_launch(exec, native_stream);
        for (CUgraphExec part : later) {
            status = status.ok() ? driver().graph_launch(part, native_stream) : status;
        }
        if (!status.ok() && !later.empty()) {
            wait_for_stream(native_stream); // The parts that were launched will not be noted.
        }
        if (!status.ok()) {
            check_foreign_stream(device(), native_stream);
        }
        check(status, "launch a graph on device ", device().ordinal());
        if (Object* owner = Access::owner(stream); lazily && owner != nullptr) {
            retirement_.note_launch_lazily(native_stream, *owner);
        } else {
            retirement_.note_launch(native_stream);
        }
    };
    memory_.launch(device(), stream, kept_, nodes_, [&] {
        if (!is_observed()) [[likely]] {
            queue_launch(native_stream);
            return;
        }
        if (locator_) {
            locator_->restart();
        }
        const auto describe = [&] { return locator_ ? locator_->describe_launch() : "launch a graph"; };
        run_observed({device(), native_stream, describe, nullptr, footprints()}, queue_launch);
    });
}

GraphNode ExecState::take(const Work& work, const Queue& queue) {
    if (work.is(Operation::Kind::Foreign)) {
        return take_as_child_graph(*this, work, queue);
    }
    const std::lock_guard lock(mutex);
    NodeState& state = nodes_[node_index(Access::node(queue), source_id_, nodes_.size())];
    if (state.updated_by == Access::id(queue)) {
        fail(ErrorCode::GraphNodeMismatch, "cannot ", work.action(),
             ": {exec, node} takes one piece of work, and this ",
             "is its second. The node now has the first; give each piece its own node, or use a Replay");
    }
    const KernelSwap swap = Access::allows_any_kernel(queue) ? KernelSwap::Any : KernelSwap::Variant;
    if (const auto conflict = state.signature.conflict_with(NodeSignature(work), swap)) {
        fail(conflict->code, "cannot update a node to ", work.action(), ": ", conflict->reason,
             "; add a new node for it");
    }
    work.check_devices(device());
    // Only retiring and collecting can release anything, or fail after the driver has made the change.
    KeepAlive kept;
    keep_for(work, kept);
    {
        const ContextGuard guard(device());
        update_node(native_, state.native, work, locator());
    }
    state.updated_by = Access::id(queue);
    state.kept.swap(kept);
    if (footprints_) [[unlikely]] {
        footprints_->replace(state.native, state.kept);
    }
    if (!state.kept.has_plain_memory_of(kept)) {
        memory_.forget();
    }
    retirement_.retire(kept, state.kept);
    retirement_.collect();
    return Access::node(queue);
}

std::optional<std::string_view> ExecState::try_update(const GraphState& graph) {
    device().check_same(graph.device(), "the graph");
    // A priority counts only if the executable was instantiated with one, so this is not left to the driver.
    if (!std::ranges::is_permutation(options_of(nodes_), options_of(graph.nodes))) {
        return update_failure(CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
    }
    if (const std::vector<unsigned> routes = routes_of(graph);
        routes.size() == copy_routes_.size() && routes != copy_routes_) {
        return "a copy joins other kinds of memory";
    }
    KeepAlive kept = graph.all_kept();
    const ContextGuard guard(device());
    // It is read before the progress fills are in the graph.
    auto footprints = footprints_ ? std::optional(GraphFootprints::of(graph)) : std::nullopt;
    FaultLocator::ProgressFills fills(locator(), graph.native->handle, graph.native->bodies, GraphOwner::User);
    CUgraphExecUpdateResultInfo info{};
    const Status status = driver().exec_update(native_, graph.native->handle, &info);
    if (status.result == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) {
        return update_failure(info.result);
    }
    check(status, "update an executable graph");
    fills.commit();
    // The driver does not say which node it paired with which, so the new buffers are held by the whole.
    for (NodeState& node : nodes_) {
        retirement_.retire(node.kept, kept);
    }
    replace_kept(kept);
    if (footprints) {
        footprints_->take_work_of(*footprints);
    }
    retirement_.collect();
    return std::nullopt;
}

bool ExecState::has_options_of(const GraphState& graph) const noexcept {
    const auto options = [](const NodeState& node) -> const LaunchConfig& { return node.signature.options; };
    return std::ranges::equal(nodes_, graph.nodes, {}, options, options);
}

void ExecState::replace_kept(KeepAlive& kept) {
    kept_.swap(kept);
    if (footprints_) [[unlikely]] {
        footprints_->replace_unplaced(kept_);
    }
    memory_.forget();
    retirement_.retire(kept, kept_);
}

CUgraphNode ExecState::resolve(const GraphNode& node) const {
    return nodes_[node_index(node, source_id_, nodes_.size())].native;
}

} // namespace cubind::detail
