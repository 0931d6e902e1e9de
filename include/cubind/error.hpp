#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace cubind {

/// What went wrong. docs/reference/errors.md has the cures.
enum class ErrorCode {
    /// The driver refused a call for a reason that has no code of its own here; see `Error::native_code()`.
    Driver,
    /// A value that makes no sense, or a handle that was moved from.
    InvalidArgument,
    /// The driver, the device or this operation cannot do what was asked.
    Unsupported,

    /// No device has that ordinal.
    NoDevice,
    /// One call was given objects of different devices.
    ContextMismatch,
    /// A kernel faulted. The process cannot use this device again.
    ContextLost,
    /// The process is a child that was forked after its parent had used CUDA.
    UsedAfterFork,

    /// The driver, cuBLAS, cuDNN or NVRTC is missing or too old.
    LibraryUnavailable,
    /// The context's profile allows no libraries.
    LibraryForbidden,
    /// cuDNN was first used on this context by another thread.
    LibraryOnAnotherThread,
    /// cuBLAS or cuDNN refused a call; `Error::native_code()` has its status.
    LibraryFailed,

    /// An allocation does not fit.
    OutOfMemory,
    /// A buffer has the wrong count of elements. Thrown as a `LengthError`.
    BufferLength,
    /// A slice, a layout or a checked kernel's access reaches past its buffer.
    OutOfBounds,
    /// A size is more than the operation can count.
    DimensionOverflow,
    /// A bare pointer to tracked memory was asked for, which would escape its ordering.
    TrackedPointer,

    /// The module has no code that this device runs.
    NoCompatibleImage,
    /// Every image that this device runs is above the profile's tier limit. Thrown as a `TierError`.
    TierNotCompiledIn,
    /// The image that was asked for is above the profile's tier limit. Thrown as a `TierError`.
    TierAboveLimit,
    /// The code is broken, or too new for the driver.
    LoadFailed,
    /// NVRTC rejected the source. The message has its log.
    CompileFailed,
    /// The loaded code, or the host, has another signature or layout than the bindings.
    SignatureMismatch,
    /// The loaded code has no such kernel.
    KernelMissing,
    /// The loaded code has no such variable.
    GlobalMissing,

    /// A grid, block, cluster or amount of shared memory breaks a limit of the device or the kernel.
    InvalidLaunch,
    /// An argument has the wrong count or type, or a value that its parameter cannot hold.
    ArgumentMismatch,

    /// The node belongs to another graph, or was made for other work.
    GraphNodeMismatch,
    /// The new graph cannot replace the executable's, and must be instantiated.
    GraphUpdateFailed,
    /// A capture that needs work recorded none.
    EmptyCapture,
    /// The call cannot be part of a capture, or an earlier one spoiled it.
    CaptureViolation,

    /// Two pieces of work use the same memory, one writes it, and nothing orders them. Only `CUBIND_DEBUG=races` and
    /// the `FakeDevice` look for that.
    Race,
    /// A kernel left a NaN or an infinity in a buffer. Only `CUBIND_DEBUG=nan` and `inf` look for that.
    NotFinite,
};

/// Every failure that cubind reports.
class Error : public std::runtime_error {
public:
    /// `message` becomes `what()`.
    Error(ErrorCode code, const std::string& message, int native_code = 0);

    /// For the program to act on. `what()` is for people, and its wording may change.
    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

    /// The `CUresult` or library status behind this error, or 0 if cubind found it first.
    [[nodiscard]] int native_code() const noexcept { return native_code_; }

private:
    ErrorCode code_;
    int native_code_;
};

/// The error behind `BufferLength`. Lengths count elements.
class LengthError : public Error {
public:
    /// `buffer` names it in the message.
    LengthError(const std::string& buffer, std::size_t expected, std::size_t actual);

    /// The length that the call needed, and the one that the buffer has.
    [[nodiscard]] std::size_t expected() const noexcept { return expected_; }
    [[nodiscard]] std::size_t actual() const noexcept { return actual_; }

private:
    std::size_t expected_;
    std::size_t actual_;
};

} // namespace cubind
