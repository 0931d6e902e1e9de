#pragma once

#include "context/pending_work.hpp"
#include "context/reports.hpp"

#include <cubind/context.hpp>

namespace cubind::detail {

/// A device, with a reference on its primary context. The process has one for each device that is in use.
class Device : public Object {
public:
    [[nodiscard]] static Ref<Device> open(int ordinal);
    ~Device() override;

    /// Whether the process has any device open: on today's driver, or on a fake one that is gone.
    [[nodiscard]] static bool any_open(bool orphaned);

    [[nodiscard]] CUcontext context() const noexcept { return context_; }
    [[nodiscard]] const DeviceInfo& info() const noexcept { return info_; }
    [[nodiscard]] int ordinal() const noexcept { return info_.ordinal; }
    [[nodiscard]] int attribute(CUdevice_attribute which) const;

    /// Whether it was opened on a fake driver that is gone. That counts as a reset.
    [[nodiscard]] bool is_orphaned() const noexcept { return driver_changes_ != process().driver_changes; }

    /// Whether other code has destroyed the context, as `cudaDeviceReset()` does. All our handles are then stale.
    [[nodiscard]] bool was_reset() const noexcept;
    [[noreturn]] void fail_reset() const;

    /// Throws `ContextMismatch` unless `other`, which holds `what`, is this device.
    void check_same(const Device& other, std::string_view what) const {
        if (&other != this) [[unlikely]] {
            fail_mismatch(other.ordinal(), what);
        }
    }
    [[noreturn]] void fail_mismatch(int other, std::string_view what) const;

    /// Whether `enable_peer_access` has let this device reach the memory of `other`.
    [[nodiscard]] bool has_peer(const Device& other);
    void add_peer(const Device& other);

    [[nodiscard]] std::size_t limit(CUlimit which) const;
    /// For a kernel whose stack has no bound. The first time, this raises the stack limit unless a user has set it.
    void make_room_for_recursion();
    /// Instrumented functions have larger frames, so recursion that fitted a program's own stack limit may no longer.
    /// This raises the limit, once for each value that the program sets.
    void make_room_for_checked_frames();
    /// Set by whoever sets the stack limit first. The mutex is held while the limit changes.
    bool has_chosen_stack = false;
    std::mutex stack_mutex;

    PendingWork pending;
    Reports reports;
    /// Guards the trackers of all this device's tracked memory.
    std::recursive_mutex tracking_mutex;

private:
    explicit Device(int ordinal);

    unsigned driver_changes_ = process().driver_changes;
    std::size_t enlarged_stack_ = 0;
    CUdevice device_ = 0;
    CUcontext context_ = nullptr;
    unsigned long long context_id_ = 0;
    DeviceInfo info_;
    /// Peers go by this, since access ends with either context, and a later one has the same ordinal.
    const std::uint64_t id_ = unique_id();
    std::mutex peers_mutex_;
    std::vector<std::uint64_t> peers_;
};

/// The `Watch` bits that `CUBIND_DEBUG` asks for. Throws `InvalidArgument`.
[[nodiscard]] unsigned requested_debug_modes();
/// Turns those on, and any others off. It loads the driver, and is done whenever a device is opened.
void start_debug_modes();

[[nodiscard]] int ordinal_of(CUcontext context);

} // namespace cubind::detail
