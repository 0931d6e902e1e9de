#pragma once

#include <cubind/capture.hpp>
#include <cubind/detail/ref.hpp>

#include <cstddef>
#include <optional>
#include <string>

namespace cubind {

/// NVIDIA's libraries, each loaded on first use.
enum class Library { Cublas, Cudnn, Nvrtc };

/// Facts of one device, read when its first context is created.
struct DeviceInfo {
    int ordinal = 0;
    std::string name;
    /// 90 for compute capability 9.0.
    int capability = 0;
    int multiprocessors = 0;
    /// The most that a block can have, static and dynamic together.
    std::size_t max_shared_bytes = 0;
    /// 13000 for a driver that supports CUDA 13.0.
    int driver_version = 0;
};

/// The device's memory at one moment. Other processes' allocations count as used.
struct MemoryInfo {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
};

/// A handle on a device's primary context, the one that the runtime API and PyTorch use. Any thread may use it, and
/// no call changes the thread's current context.
class Context {
public:
    /// Throws `LibraryUnavailable` if there is no driver, and `NoDevice` if there is no such device.
    [[nodiscard]] static Context create(int ordinal = 0);
    /// The same, with limits on the code and libraries that may be loaded through this handle.
    [[nodiscard]] static Context create(int ordinal, const Profile& profile);

    /// 0 on a machine with no driver.
    [[nodiscard]] static int device_count();

    /// Asks the driver nothing.
    [[nodiscard]] const DeviceInfo& device() const;
    /// The one that `create` was given, or the default.
    [[nodiscard]] const Profile& profile() const;
    /// Asks the driver at each call.
    [[nodiscard]] MemoryInfo memory_info() const;

    /// The bytes of stack that each thread has. Only a kernel that recurses or calls `alloca` can run out. Before the
    /// first such launch, cubind raises the limit to 16 KiB, or to what an eighth of the free memory allows, unless it
    /// was set here.
    [[nodiscard]] std::size_t stack_limit() const;
    /// It is the device's, whichever handle sets it, and the call waits for running work. The driver sets that much
    /// aside for every thread that can run at once: 264 MiB for each KiB on an H100. Throws `OutOfMemory`, or
    /// `InvalidArgument` past what a thread can have.
    void set_stack_limit(std::size_t bytes) const;

    /// The bytes that `malloc` and `new` in kernels can give out in all, after which they return null.
    [[nodiscard]] std::size_t heap_limit() const;
    /// The driver may round the limit up. Throws `InvalidArgument` once a kernel that uses the heap has run.
    void set_heap_limit(std::size_t bytes) const;

    /// Waits for all work on the device. The driver fails any capture that another thread has under way.
    void synchronize() const;

    /// Loads a library now, so that its first use neither pauses nor fails. cuBLAS and cuDNN throw
    /// `LibraryUnavailable` unless the program links `cubind::libraries`.
    void prepare(Library library) const;

    /// From now on `TrackedMemory` of this context orders nothing and gives out bare pointers. Waits for the device.
    void disable_tracking() const;

    /// The legacy default stream, which orders with `<<<>>>` and `cudaMemcpy`.
    [[nodiscard]] StreamRef default_stream() const;

    /// A stream that does not order with the default one. A lower `priority` runs first.
    [[nodiscard]] Stream create_stream(int priority = 0) const;

    /// An empty graph, to be filled node by node.
    [[nodiscard]] Graph create_graph() const;

    /// As on `StreamRef`, with a private stream.
    [[nodiscard]] std::optional<Graph> capture(CaptureCallback callback) const;
    [[nodiscard]] std::optional<Graph> capture(CaptureMode mode, CaptureCallback callback) const;
    [[nodiscard]] Graph capture_nonempty(CaptureCallback callback) const;
    [[nodiscard]] Graph capture_nonempty(CaptureMode mode, CaptureCallback callback) const;
    [[nodiscard]] GraphExec capture_executable(CaptureCallback callback) const;
    [[nodiscard]] GraphExec capture_executable(CaptureMode mode, CaptureCallback callback) const;

    /// The `CUcontext`, which stays cubind's to release.
    [[nodiscard]] CUctx_st* native_handle() const;

    /// Handles on one device are equal, whatever their profiles.
    bool operator==(const Context& other) const;
    bool operator!=(const Context& other) const { return !(*this == other); }

private:
    friend detail::Access;
    explicit Context(detail::Ref<detail::ContextState> state) noexcept : state_(std::move(state)) {}

    detail::Ref<detail::ContextState> state_;
};

/// Makes a context current on this thread while it lives, for foreign code that needs one. cubind itself does not.
class [[nodiscard]] CurrentContext {
public:
    /// The destructor restores the context that was current before, so destroy it on the same thread.
    explicit CurrentContext(Context context);
    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;
    ~CurrentContext();

private:
    Context context_;
};

/// A driver function that cubind does not wrap, with the signature it has in CUDA `version` (12000 for 12.0). Cast it
/// to that `PFN_*_vN` type of `cudaTypedefs.h`. Throws `Unsupported` if the driver lacks it.
[[nodiscard]] void* driver_function(const char* name, int version);

} // namespace cubind
