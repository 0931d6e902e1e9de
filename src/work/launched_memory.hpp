#pragma once

#include "work/memory_order.hpp"
#include "work/native_stream.hpp"
#include "work/tracking.hpp"

namespace cubind::detail {

/// The memory that an executable graph's launches use. Its callers take turns.
class LaunchedMemory {
public:
    /// Call whenever the executable's memory may have changed, and before anything that it had is released.
    void forget() noexcept {
        of_nodes_.clear();
        is_known_ = false;
    }

    /// Calls `queue_launch`, which launches the graph on `stream`, in order with other uses of its memory as
    /// `run_in_order` does for work. `whole` is what the executable keeps for no one node, and each of `nodes` has a
    /// member `kept`. The device's context must be current.
    template <class Nodes, class QueueLaunch>
    void launch(Device& device, const StreamRef& stream, const KeepAlive& whole, const Nodes& nodes,
                const QueueLaunch& queue_launch) {
        if (!is_known_) {
            for (const auto& node : nodes) {
                of_nodes_.add_uses(node.kept);
            }
            gather_tracked(whole);
        }
        if (Access::native(stream) == nullptr) {
            follow_earlier_work(device, whole);
            follow_earlier_work(device, of_nodes_);
        }
        CUstream native = stream_on(device, stream);
        in_tracked_order(native, tracked_, queue_launch);
        note_queued(device, native, whole);
        note_queued(device, native, of_nodes_);
    }

private:
    void gather_tracked(const KeepAlive& whole) {
        tracked_.assign(whole.tracked().begin(), whole.tracked().end());
        tracked_.insert(tracked_.end(), of_nodes_.tracked().begin(), of_nodes_.tracked().end());
        // One use of each buffer is enough, a write if there is one.
        std::ranges::sort(tracked_, [](const Use& left, const Use& right) {
            return left.owner != right.owner ? std::less<>()(left.owner, right.owner) : left.writes && !right.writes;
        });
        const auto same = [](const Use& left, const Use& right) { return left.owner == right.owner; };
        tracked_.erase(std::unique(tracked_.begin(), tracked_.end(), same), tracked_.end());
        is_known_ = true;
    }

    KeepAlive of_nodes_;
    std::vector<Use> tracked_;
    bool is_known_ = false;
};

} // namespace cubind::detail
