#pragma once

#include "graph/exec_state.hpp"
#include "launch/built_in.hpp"
#include "record/log_nodes.hpp"

namespace cubind::detail {

/// A second graph of a sequence, whose launches' arguments a kernel patches. That costs the host far less than a driver
/// call for each node, and does not grow dearer with the size of the graph.
///
/// Each node is patched from one side only, since an update from the host is undefined while one from the device is
/// under way. The device cannot change a geometry (a new grid would leave the count of clusters stale), so launches
/// whose geometry varies are left to the host, as is all other work.
class DevicePatchedGraph : public Object {
public:
    /// `first` is the log's other graph, which holds the buffers and notes the launches of both. `is_for_host` has a
    /// flag for each entry.
    DevicePatchedGraph(ExecState& first, const StreamRef& stream, WorkLog& log, const Edges& edges, Overlap overlap,
                       const std::vector<bool>& is_for_host);
    ~DevicePatchedGraph() override;

    [[nodiscard]] bool is_patched_on_device(std::size_t index) const noexcept {
        return device_nodes_[index] != nullptr;
    }
    void set_stale(std::size_t index, bool has_other_geometry) {
        nodes_.set_stale(index);
        may_be_reshaped_ = may_be_reshaped_ || (has_other_geometry && is_patched_on_device(index));
    }

    /// Whether every launch that the device patches has, in this log, the geometry that it was built with, and
    /// the context has the same stack limit. The context must be current.
    [[nodiscard]] bool can_run(const WorkLog& log) const;

    /// Queues what makes the graph equal to a log that it can run. The context must be current.
    void patch(WorkLog& log);

    /// On the stream that it was built for.
    void launch(const StreamRef& stream);

private:
    /// Where a word of the log lies among its node's parameters.
    struct ParameterSlot {
        std::uint16_t offset = 0;
        std::uint16_t size = 0;
    };

    void find_slots(const Call& call, std::size_t first_word);
    void gather_patches(const WorkLog& log, std::size_t index);
    void send_patches();

    Ref<ExecState> first_;
    CUstream stream_;
    Ref<Object> stream_owner_;
    CUfunction patch_kernel_;
    std::size_t stack_limit_;
    Ref<NativeGraph> source_;
    LogNodes nodes_;
    /// Null for a node that the host patches.
    std::vector<CUgraphDeviceNode> device_nodes_;
    /// What the other nodes hold once the queued patches are applied, and a slot for each word.
    std::vector<WorkLog::Word> words_;
    std::vector<ParameterSlot> slots_;
    PatchBatch batch_{};
    std::size_t batched_ = 0;
    /// Whether patches may be queued that no launch has followed.
    bool awaits_launch_ = false;
    /// Spares `can_run` its search in most runs.
    bool may_be_reshaped_ = false;
    CUgraphExec native_ = nullptr;
};

} // namespace cubind::detail
