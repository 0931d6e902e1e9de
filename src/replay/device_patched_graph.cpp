#include "replay/device_patched_graph.hpp"

#include "work/native_stream.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

CUgraphDeviceNode make_updatable(CUgraphNode node) {
    constexpr CUlaunchAttributeID updatable = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
    CUlaunchAttributeValue value{};
    value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    check(driver().graph_kernel_node_set_attribute(node, updatable, &value), "let the device update a node");
    check(driver().graph_kernel_node_get_attribute(node, updatable, &value), "let the device update a node");
    return value.deviceUpdatableKernelNode.devNode;
}

} // namespace

DevicePatchedGraph::DevicePatchedGraph(ExecState& first, const StreamRef& stream, WorkLog& log, const Edges& edges,
                                       Overlap overlap, const std::vector<bool>& is_for_host)
    : first_(&first), stream_(stream_on(first.device(), stream)), stream_owner_(Access::owner(stream)),
      patch_kernel_(built_in_kernel(first.context(), BuiltIn::PatchNodes).prepare(0)),
      stack_limit_(first.device().limit(CU_LIMIT_STACK_SIZE)), device_nodes_(log.size()),
      words_(log.words().begin(), log.words().end()), slots_(words_.size()) {
    GraphState graph(first.context(), GraphState::Origin::New);
    nodes_ = LogNodes(graph, log, edges, overlap);
    for (std::size_t i = 0; i < log.size(); ++i) {
        // The node of an empty grid runs another kernel, which has no parameters.
        if (const Work work = log.work(i); log.is_launch(i) && !is_for_host[i] && !Call(work).is_empty()) {
            device_nodes_[i] = make_updatable(nodes_[i]);
            find_slots(Call(work), log.start_of(i) + WorkLog::leading_words);
        }
    }
    source_ = graph.native;
    native_ = instantiate(graph, source_->handle);
    // A first launch would upload the graph over the patches ahead of it.
    if (const Status status = driver().graph_upload(native_, stream_); !status.ok()) {
        driver().exec_destroy(native_).ignore();
        check(status, "upload a graph");
    }
}

DevicePatchedGraph::~DevicePatchedGraph() {
    if (const ContextGuard guard{*source_->device, std::nothrow}) {
        // The driver keeps a graph for its own launches, but not for a kernel that is yet to patch it.
        first_->wait();
        if (awaits_launch_) {
            wait_for_stream(stream_);
        }
        driver_in_use().exec_destroy(native_).ignore();
    }
}

void DevicePatchedGraph::find_slots(const Call& call, std::size_t first_word) {
    ParameterSlot* slot = slots_.data() + first_word;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const std::size_t offset = call.kernel.parameter_offset(i);
        const std::size_t size = call.arguments[i].size;
        for (std::size_t done = 0; done < size; done += sizeof(WorkLog::Word)) {
            *slot++ = {static_cast<std::uint16_t>(offset + done),
                       static_cast<std::uint16_t>(std::min(size - done, sizeof(WorkLog::Word)))};
        }
    }
}

bool DevicePatchedGraph::can_run(const WorkLog& log) const {
    // With driver 580, such a graph can fault if the limit has changed since it was uploaded.
    if (first_->device().limit(CU_LIMIT_STACK_SIZE) != stack_limit_) {
        return false;
    }
    return !may_be_reshaped_ || std::ranges::all_of(nodes_.stale(), [&](std::size_t index) {
        const std::size_t at = log.start_of(index);
        return !is_patched_on_device(index) ||
               std::memcmp(&log.words()[at], &words_[at], WorkLog::leading_words * sizeof(WorkLog::Word)) == 0;
    });
}

void DevicePatchedGraph::patch(WorkLog& log) {
    may_be_reshaped_ = false;
    nodes_.refresh([&](std::size_t index) {
        if (is_patched_on_device(index)) {
            gather_patches(log, index);
        } else {
            nodes_.update(native_, index, log);
        }
    });
    send_patches();
}

inline void DevicePatchedGraph::gather_patches(const WorkLog& log, std::size_t index) {
    const WorkLog::Word* words = log.words().data();
    WorkLog::Word* held = words_.data();
    const std::size_t end = log.start_of(index + 1);
    for (std::size_t at = log.start_of(index) + WorkLog::leading_words; at < end; ++at) {
        if (words[at] != held[at]) {
            held[at] = words[at];
            batch_[batched_++] = {device_nodes_[index], words[at], slots_[at].offset, slots_[at].size};
            if (batched_ == batch_.size()) {
                send_patches();
            }
        }
    }
}

void DevicePatchedGraph::send_patches() {
    if (const auto blocks = static_cast<unsigned>(std::exchange(batched_, 0)); blocks != 0) {
        awaits_launch_ = true;
        void* argument = batch_.data();
        check(driver().launch_kernel(patch_kernel_, blocks, 1, 1, 1, 1, 1, 0, stream_, &argument, nullptr),
              "patch the nodes of a Replay");
    }
}

void DevicePatchedGraph::launch(const StreamRef& stream) {
    first_->launch(native_, stream, true);
    awaits_launch_ = false;
}

} // namespace cubind::detail
