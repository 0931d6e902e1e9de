#pragma once

// What is behind every `CaptureScope`: a run of a `Replay`, or a plain capture.
//
// A `Replay` logs its work, and foreign work is logged as a child graph. A plain capture gives its work to the driver's
// capture of a stream, and so does a run from the moment that it asks for `stream()`.
//
// The body of a condition is always logged. The driver could capture straight into the body's graph, but if that
// capture is spoiled it frees the graph, and later frees it again with the conditional node.

#include "graph/capture.hpp"
#include "record/data_order.hpp"
#include "record/foreign_cache.hpp"
#include "record/scratch_lanes.hpp"

#include <cubind/replay.hpp>

namespace cubind::detail {

/// What decides, on the device, whether a body of work runs.
struct Condition {
    MemoryRef<const int> flag;
    /// Whether the flag is read again after the body.
    bool repeats;
};

class Recorder final : public Sink {
public:
    Recorder(ContextState& context, const ReplayOptions& options)
        : log(*context.device), context_(context), options_(options) {}

    /// Records one run. It is left in `log` and `kept`, unless it was captured: then this returns its graph.
    [[nodiscard]] Ref<GraphState> record(CaptureCallback callback, bool aims_for_stream = false);
    /// Whether the run that aimed for a stream has only launches, copies, fills and library calls. Its log can then be
    /// run on a stream, and cannot become a graph.
    [[nodiscard]] bool is_for_stream() const noexcept { return is_for_stream_; }
    /// Records by capturing `stream`. Returns null for no work.
    [[nodiscard]] Ref<GraphState> capture(const StreamRef& stream, CaptureMode mode, CaptureCallback callback);

    GraphNode take(const Work& work, const Queue& queue) override;
    void take_conditional(const Condition& condition, CaptureCallback body);
    [[nodiscard]] StreamRef stream();
    [[nodiscard]] ContextState& context() const noexcept override { return context_; }
    [[nodiscard]] std::uint64_t series() const noexcept override { return series_; }
    [[nodiscard]] std::optional<Work> replaceable_work() override;
    void replace_last(const Work& work) override;

    WorkLog log;
    KeepAlive kept;
    /// Empty unless the order is `ByData`.
    DataOrder order;
    ForeignCache foreign;
    /// Why the run needed a capture, if it did.
    std::string recapture_reason;

private:
    /// Where the next piece of work goes.
    enum class State : std::uint8_t {
        /// To `log`.
        Logging,
        /// To `whole_`.
        Capturing,
        /// To `part_of_body_`.
        CapturingInBody,
        /// Nowhere, since the callback of `foreign` is running and may not use the scope.
        InForeignWork,
        /// Nowhere, since only some of the log reached `whole_`.
        Spoiled
    };

    /// Null while logging. Throws `CaptureViolation` in the states that take no work.
    [[nodiscard]] Capture* open_capture();
    GraphNode take_slowly(const Work& work);
    void take_foreign_work(const Work& work);
    /// Captures the library calls that were deferred.
    void aim_for_graph();
    void append(const Work& work);
    /// Leaves the order to the caller.
    void log_work(const Work& work);
    /// Returns false, and logs nothing, if the child is empty. It too leaves the order to the caller.
    bool log_child(const CapturedForeign& child);

    void log_apart(const CapturedForeign& captured);
    /// Logs what was captured after `head_`.
    void log_tail(Ref<GraphState> tail);

    void log_conditional(const Condition& condition, CaptureCallback body);
    void append_test(const Condition& condition);

    /// Each of these three starts in the state `Logging`, and leaves it.
    Capture& recapture(std::string reason);
    Capture& begin_part_of_body();
    void move_log_to_capture(Capture& whole);
    /// Logs what it has captured as a child graph, if one is open.
    void end_part_of_body();

    /// A stream of the recorder's own that `whole_` is not capturing.
    [[nodiscard]] const Stream& spare_stream();

    ContextState& context_;
    ReplayOptions options_;
    /// See `ActiveCapture::series`.
    const std::uint64_t series_ = unique_id();
    ScratchLanes lanes_;
    std::array<std::optional<Stream>, 2> streams_;

    State state_ = State::Logging;
    bool is_for_stream_ = false;
    /// Whether the log has work that runs apart. No capture can take such a log, so a recapture sets it aside in
    /// `head_`, and the rest of the run then runs apart too.
    bool has_apart_ = false;
    std::optional<WorkLog> head_;
    /// How many bodies are open.
    unsigned depth_ = 0;
    /// The capture that has everything recorded so far, apart from the bodies that are open.
    std::optional<Capture> whole_;
    /// The capture that `stream()` began inside a body. It lasts until a condition begins or ends.
    std::optional<Capture> part_of_body_;
};

} // namespace cubind::detail
