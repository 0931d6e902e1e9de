#pragma once

#include "context/context_state.hpp"

#include <cubind/detail/argument.hpp>
#include <cubind/detail/buffer.hpp>

#include <list>
#include <memory>

namespace cubind::detail {

struct Block;
class Tracker;

/// The owner of some memory, as work sees it. The classes in `memory/` allocate and free each kind.
struct Allocation : Object {
    /// A device that has been given the memory, and which of its streams were.
    struct User {
        Ref<Device> device;
        LastUses uses{};
    };

    Allocation(ContextState& its_context, MemoryKind its_kind);
    ~Allocation() override;

    [[nodiscard]] Device& device() const noexcept { return *context->device; }
    [[nodiscard]] bool is_tracked() const noexcept {
        return kind == MemoryKind::Tracked && context->tracking.load(std::memory_order_relaxed);
    }

    /// Asked before work of another device uses the memory.
    [[nodiscard]] virtual bool share_with(Device& /*other*/) { return false; }

    /// The rows of a texture's or a surface's array, and null for plain memory.
    [[nodiscard]] virtual const Block* array() const noexcept { return nullptr; }

    /// Makes `user` one of `users()`. Null for a texture of borrowed memory, which is known only by its address.
    LastUses* uses_on(Device& user);
    /// Its own device comes first.
    [[nodiscard]] std::vector<User*> users();
    [[nodiscard]] bool has_other_users() const noexcept { return has_other_users_; }

    /// Sets `data` and `range`, and lets `allocation_in` find it.
    void set_memory(void* address, std::size_t bytes);
    /// Tells the `AllocationWatcher`. Call it before the free, after which another thread may be given the address.
    void announce_free() const noexcept;

    Ref<ContextState> context;
    MemoryKind kind;
    /// For a texture or a surface: the `bindings::texel_use` that fits it.
    std::uint8_t texel_use = 0;
    /// What `uses_on(device())` gives. A texture has that of the memory that it reads.
    LastUses* uses = &home_.uses;
    /// The stream that stream-ordered memory is freed on, and the last period in which another foreign one had it.
    CUstream freeing_stream = nullptr;
    std::atomic<Period> last_stray_use{0};

    void* data = nullptr;
    AddressRange range;
    /// A texture of tracked memory shares that memory's.
    std::shared_ptr<Tracker> tracker;

private:
    User home_;
    std::atomic<bool> has_other_users_{false};
    std::mutex others_mutex_;
    std::list<User> others_;
};

/// The lowest living allocation that has a part of this range, or null. It finds the owner of a span or a pointer.
[[nodiscard]] Ref<Allocation> allocation_in(const AddressRange& range) noexcept;

/// Is told of each living allocation, and from then on of each that is made, and with no bytes of each that is about to
/// be freed.
using AllocationWatcher = void (*)(std::uintptr_t start, std::size_t bytes);
/// Only the first call in a process counts.
void watch_allocations(AllocationWatcher watcher);

[[nodiscard]] inline bool is_tracked(const Use& use) noexcept {
    return use.owner != nullptr && use.owner->is_tracked();
}

} // namespace cubind::detail
