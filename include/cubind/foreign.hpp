#pragma once

// Gives a `Queue` the work of other code, such as CUB, Thrust, cuBLAS, NCCL or `<<<>>>`:
//
//     cubind::foreign(queue, [&](cubind::StreamRef stream) { scale<<<4, 256, 0, stream.native_handle()>>>(x, n); });

#include <cubind/foreign_key.hpp>
#include <cubind/queue.hpp>

#include <vector>

namespace cubind {

/// What `foreign` may be told about the work.
struct ForeignOptions {
    /// With a key, a `Replay` captures the work once for each key, and not at each run. The addresses and sizes of
    /// `reads` and `writes` count as part of it. To check the key, the work is captured again in its runs 2, 4, 8, 16,
    /// 32 and 64, and in every 64th after; if it has changed, the run throws `CaptureViolation`. Work whose captures
    /// cannot be compared, such as a host function or an upload, is captured at each run. A `Replay` remembers at least
    /// its 2,048 most recent keys. A key keeps alive the buffers that its callback gave to cubind, and such keys are
    /// forgotten sooner if they hold over 64 MiB that recent runs did not use.
    ForeignKey key{};
    /// All the memory that the work uses, with a library's workspace if other work shares it. These ranges are ordered
    /// and kept alive as a kernel's arguments are. With none, the work is taken to use any memory.
    std::vector<MemoryRef<const void>> reads{};
    std::vector<MemoryRef<void>> writes{};
};

namespace detail {
GraphNode submit_foreign(const Queue& queue, const ForeignOptions& options, const CallSite& site,
                         CallableRef<const StreamRef&> queue_work);
} // namespace detail

/// Calls `queue_work` with a `StreamRef`, on which it queues its work. If the queue is a stream, it gets that stream.
/// Otherwise it gets one that is being captured, so it must not wait for the device or use the queue itself.
template <class QueueWork, detail::If<std::is_invocable_v<QueueWork&, const StreamRef&>> = 0>
GraphNode foreign(const Queue& queue, const ForeignOptions& options, QueueWork&& queue_work,
                  const detail::CallSite& site = detail::CallSite::here()) {
    return detail::submit_foreign(queue, options, site.with(queue_work), queue_work);
}

/// The same with no key and no declared memory: the work is captured at each run, and may use any memory.
template <class QueueWork, detail::If<std::is_invocable_v<QueueWork&, const StreamRef&>> = 0>
GraphNode foreign(const Queue& queue, QueueWork&& queue_work, const detail::CallSite& site = detail::CallSite::here()) {
    return detail::submit_foreign(queue, {}, site.with(queue_work), queue_work);
}

} // namespace cubind
