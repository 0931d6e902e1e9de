#pragma once

#include <cubind/detail/callable_ref.hpp>
#include <cubind/foreign_key.hpp>

namespace cubind {

/// Which of the calls that the driver cannot capture (`cudaMalloc`, say) it refuses while the capture lasts: those of
/// every thread, those of the capturing thread, or none. cubind's own allocations spoil none.
enum class CaptureMode { Global, ThreadLocal, Relaxed };

/// Borrows anything that can be called with a `CaptureScope&`. Its result is ignored.
using CaptureCallback = detail::CallableRef<CaptureScope&>;

/// The `Queue` of a capture or of a `Replay`, and what `_record` methods write to. It lives only as long as the
/// callback that receives it.
class CaptureScope {
public:
    CaptureScope(const CaptureScope&) = delete;
    CaptureScope& operator=(const CaptureScope&) = delete;
    ~CaptureScope() = default;

    /// Short for `cubind::foreign(scope, {.key = key}, queue_work)`.
    template <class QueueWork, detail::If<std::is_invocable_v<QueueWork&, const StreamRef&>> = 0>
    void foreign(const ForeignKey& key, QueueWork&& queue_work,
                 const detail::CallSite& site = detail::CallSite::here()) {
        record_foreign(key, site.with(queue_work), queue_work);
    }

    /// Records `body` as a loop that the device runs for as long as `flag` is not 0. The flag is one `int`, and is read
    /// before each round. `body` is called once, now. It may hold launches, copies, fills, library calls, foreign
    /// kernels and further conditions; other work throws `Unsupported`.
    void repeat_while(MemoryRef<const int> flag, CaptureCallback body);

    /// As `repeat_while`, but the device runs `body` once if `flag` is not 0.
    void when(MemoryRef<const int> flag, CaptureCallback body);

    /// A capturing stream, for work that takes no `Queue`. Under `Replay`, asking for it makes the run a recapture,
    /// which `cubind::foreign` avoids.
    [[nodiscard]] StreamRef stream();

private:
    friend detail::Access;
    explicit CaptureScope(detail::Recorder& recorder) noexcept : state_(&recorder) {}

    void record_foreign(const ForeignKey& key, const detail::CallSite& site,
                        detail::CallableRef<const StreamRef&> queue_work);

    detail::Recorder* state_;
};

} // namespace cubind
