#pragma once

#include <cubind/capture.hpp>
#include <cubind/detail/ref.hpp>
#include <cubind/event.hpp>

#include <optional>

namespace cubind {

/// A borrowed stream, valid as long as the `Stream`, `Context` or `cudaStream_t` that it came from.
class StreamRef {
public:
    /// Takes a `cudaStream_t` or `CUstream`. Null is the legacy default stream of whichever device the work is for.
    StreamRef(CUstream_st* native) noexcept : native_(native) {}
    /// Borrows the stream, which must outlive it.
    StreamRef(const Stream& stream CUBIND_LIFETIME_BOUND) noexcept;

    /// For a foreign stream this asks the driver, and gives a handle with the default profile.
    [[nodiscard]] Context context() const;

    /// Blocks until the work queued so far has finished. A kernel's fault shows here, as `ContextLost`.
    void synchronize() const;
    /// Whether the work queued so far has finished. It does not block.
    [[nodiscard]] bool is_done() const;

    /// In a capture, another stream that waits for it joins the capture. One with timing is also recorded at each
    /// launch of the graph.
    [[nodiscard]] Event record_event(Timing timing = Timing::Off) const;

    /// Later work on this stream waits for the event, which may be of another device. The host does not wait.
    void wait(const Event& event) const;
    void wait(CUevent_st* event) const;

    /// Records the callback's work without running it; no work gives no graph. The callback's own exception comes out
    /// unchanged, and the stream stays usable. The default mode is `ThreadLocal`.
    [[nodiscard]] std::optional<Graph> capture(CaptureCallback callback) const;
    [[nodiscard]] std::optional<Graph> capture(CaptureMode mode, CaptureCallback callback) const;

    /// As `capture`, but no work throws `EmptyCapture`.
    [[nodiscard]] Graph capture_nonempty(CaptureCallback callback) const;
    [[nodiscard]] Graph capture_nonempty(CaptureMode mode, CaptureCallback callback) const;
    /// As `capture_nonempty`, and then instantiates the graph.
    [[nodiscard]] GraphExec capture_executable(CaptureCallback callback) const;
    [[nodiscard]] GraphExec capture_executable(CaptureMode mode, CaptureCallback callback) const;

    /// The `CUstream` or `cudaStream_t`, which is only borrowed.
    [[nodiscard]] CUstream_st* native_handle() const noexcept;

private:
    friend detail::Access;
    friend Stream;
    StreamRef(CUstream_st* native, detail::ContextState* context, detail::Object* owner,
              unsigned char timeline) noexcept
        : native_(native), context_(context), owner_(owner), timeline_(timeline) {}

    CUstream_st* native_;
    detail::ContextState* context_ = nullptr;
    detail::Object* owner_ = nullptr;
    unsigned char timeline_ = 0;
    bool moved_from_ = false;
};

/// Owns a stream. Work that is still queued when it is destroyed runs to its end.
class Stream : public StreamRef {
public:
    /// Using a stream that was moved from throws `InvalidArgument`.
    Stream(Stream&& other) noexcept;
    Stream& operator=(Stream&& other) noexcept;
    ~Stream() = default;

private:
    friend detail::Access;
    Stream(StreamRef view, detail::Ref<detail::Object> state) noexcept : StreamRef(view), state_(std::move(state)) {}

    detail::Ref<detail::Object> state_;
};

inline StreamRef::StreamRef(const Stream& stream CUBIND_LIFETIME_BOUND) noexcept
    : StreamRef(static_cast<const StreamRef&>(stream)) {}

} // namespace cubind
