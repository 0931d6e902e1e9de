#pragma once

#include <cubind/detail/ref.hpp>
#include <cubind/graph_node.hpp>

namespace cubind {

/// Timing makes an event slower to record and to wait for.
enum class Timing { Off, On };

/// A point in a stream's work that the host or another stream can wait for.
class Event {
public:
    /// An event for `record`. Until then it counts as done.
    [[nodiscard]] static Event create(const Context& context, Timing timing = Timing::Off);

    /// Takes over a `cudaEvent_t` of the context's device, and destroys it with its last user.
    [[nodiscard]] static Event adopt(const Context& context, CUevent_st* native);

    Event(Event&&) noexcept = default;
    Event& operator=(Event&&) noexcept = default;
    ~Event() = default;

    /// Moves the event to the end of the queue's work so far. A graph keeps the event, and does that at each launch.
    /// To fork a stream inside a capture, use `StreamRef::record_event` instead.
    /// If the queue is a capture's scope, waiting for the event inside that callback throws `CaptureViolation`.
    GraphNode record(const Queue& queue) const;

    /// Blocks until the work before the event has finished.
    void synchronize() const;

    /// Whether that work has finished. It does not block.
    [[nodiscard]] bool is_done() const;

    /// Waits for both events. Throws `Unsupported` unless both were recorded with timing.
    [[nodiscard]] float milliseconds_since(const Event& start) const;

    /// The `CUevent` or `cudaEvent_t`, valid while this event lives.
    [[nodiscard]] CUevent_st* native_handle() const;

private:
    friend detail::Access;
    explicit Event(detail::Ref<detail::EventState> state) noexcept : state_(std::move(state)) {}

    detail::Ref<detail::EventState> state_;
};

} // namespace cubind
