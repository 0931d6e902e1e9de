#pragma once

#include <cubind/detail/standard.hpp>

#if __cplusplus >= 201703L // An older standard gets one error, from the header above.

#include <cubind/detail/ref.hpp>
#include <cubind/foreign.hpp>
#include <cubind/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace cubind {

/// Which pieces of a run's work wait for which.
enum class Order {
    /// Each waits for the one before it, as on a stream.
    Sequential,
    /// Two are ordered only if their memory overlaps and one writes it, so independent work runs side by side. Work
    /// that may touch more than its arguments' ranges is ordered against everything.
    ByData
};

/// Who writes a run's new arguments into its graph.
enum class Patching {
    /// Whichever costs less, judged from run to run, or neither: see `ReplayCounters::direct`.
    /// `CUBIND_DEVICE_PATCHING=off` makes this `Host`.
    Automatic,
    /// A driver call for each node that changed.
    Host,
    /// A built-in kernel, wherever one can.
    Device
};

/// What happens when a run has to be captured again, which is several times slower than patching.
enum class OnRecapture {
    Allow,
    /// The run throws `CaptureViolation`, and launches nothing.
    Throw
};

/// Whether a kernel is loaded onto the device while the one ahead of it still runs. It touches no memory until that one
/// has ended, so the results are the same.
enum class Overlap {
    /// Between kernels that have bindings, on compute capability 9.0 and later. A `Replay` gives it up for a sequence
    /// that it measures to be faster without.
    Automatic,
    /// Only where a launch has `dependent_launch`.
    Off
};

/// The second argument of `Replay`'s constructor.
struct ReplayOptions {
    Order order = Order::Sequential;
    /// How many of the most recent sequences keep their graphs, with their modules and owned buffers.
    std::size_t capacity = 8;
    Patching patching = Patching::Automatic;
    OnRecapture on_recapture = OnRecapture::Allow;
    Overlap overlap = Overlap::Automatic;
};

/// Every run that launched something counts as exactly one of `built`, `patched`, `recaptured` and `direct`.
struct ReplayCounters {
    /// Runs whose sequence had no graph yet.
    std::uint64_t built = 0;
    /// Runs that reused a graph, after patching the nodes that changed, if any did.
    std::uint64_t patched = 0;
    /// Runs that used `scope.stream()` and updated a kept graph.
    std::uint64_t recaptured = 0;
    /// The nodes that the `patched` runs changed, in all.
    std::uint64_t patched_nodes = 0;
    /// Runs that were launched piece by piece. That is quicker than patching when the host waits for each run, most
    /// launches change their geometry, and they take the device several microseconds each.
    std::uint64_t direct = 0;

    friend constexpr bool operator==(const ReplayCounters& a, const ReplayCounters& b) noexcept {
        return a.built == b.built && a.patched == b.patched && a.recaptured == b.recaptured &&
               a.patched_nodes == b.patched_nodes && a.direct == b.direct;
    }
    friend constexpr bool operator!=(const ReplayCounters& a, const ReplayCounters& b) noexcept { return !(a == b); }
};

/// Runs all the work that a callback gives its scope as one graph launch, patching only what changed since that
/// sequence of work last ran. One thread at a time may use it.
class Replay {
public:
    /// It keeps a `Stream` alive; a foreign stream must outlive it. Throws `InvalidArgument` for a capacity of 0.
    explicit Replay(StreamRef stream, std::size_t capacity = ReplayOptions().capacity);
    Replay(StreamRef stream, const ReplayOptions& options);
    Replay(Replay&&) noexcept = default;
    Replay& operator=(Replay&&) noexcept = default;
    ~Replay() = default;

    /// Calls the callback once, then queues its work on the stream without waiting. If the callback throws, or one of
    /// its launches is invalid, nothing is launched.
    void run(CaptureCallback callback);

    /// What the runs so far have done.
    [[nodiscard]] ReplayCounters counters() const;

    /// How many of the `patched` runs used a graph that the device patches.
    [[nodiscard]] std::uint64_t runs_patched_on_device() const;

    /// A few sentences for a person: which path the runs take, what slows them, and what to change.
    [[nodiscard]] std::string explain() const;

    /// The graph of the latest run that had one, in Graphviz's language. Throws `EmptyCapture` before the first.
    [[nodiscard]] std::string to_dot() const;

private:
    detail::Ref<detail::ReplayState> state_;
};

} // namespace cubind

#endif
