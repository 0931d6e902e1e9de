#include "work/allocation.hpp"

#include "work/tracking.hpp"

namespace cubind::detail {

struct AllocationIndex {
    std::mutex mutex;
    /// A freed address can be given out again before its old owner has left the index.
    std::multimap<std::uintptr_t, Allocation*> by_last_address;
    AllocationWatcher watcher = nullptr;
};

Allocation::Allocation(ContextState& its_context, MemoryKind its_kind)
    : context(&its_context), kind(its_kind),
      tracker(kind == MemoryKind::Tracked ? std::make_shared<Tracker>() : nullptr), home_{its_context.device} {}

Allocation::~Allocation() {
    if (data != nullptr) {
        AllocationIndex& index = process().allocations.get();
        const std::lock_guard lock(index.mutex);
        const auto [first, end] = index.by_last_address.equal_range(range.last);
        if (const auto own = std::find_if(first, end, [&](const auto& each) { return each.second == this; });
            own != end) {
            index.by_last_address.erase(own);
        }
    }
}

void Allocation::set_memory(void* address, std::size_t bytes) {
    data = address;
    range.first = reinterpret_cast<std::uintptr_t>(address);
    range.last = range.first + bytes - 1;
    AllocationIndex& index = process().allocations.get();
    const std::lock_guard lock(index.mutex);
    index.by_last_address.emplace(range.last, this);
    if (index.watcher != nullptr) {
        index.watcher(range.first, bytes);
    }
}

void Allocation::announce_free() const noexcept {
    AllocationIndex& index = process().allocations.get();
    const std::lock_guard lock(index.mutex);
    if (index.watcher != nullptr) {
        index.watcher(range.first, 0);
    }
}

void watch_allocations(AllocationWatcher watcher) {
    AllocationIndex& index = process().allocations.get();
    const std::lock_guard lock(index.mutex);
    if (index.watcher == nullptr) {
        index.watcher = watcher;
        for (const auto& [last, allocation] : index.by_last_address) {
            if (allocation->is_alive()) {
                watcher(allocation->range.first, last - allocation->range.first + 1);
            }
        }
    }
}

LastUses* Allocation::uses_on(Device& user) {
    if (&user == &device()) {
        return uses;
    }
    const std::lock_guard lock(others_mutex_);
    has_other_users_ = true;
    const auto known = std::ranges::find_if(others_, [&](const User& each) { return each.device.get() == &user; });
    if (known != others_.end()) {
        return &known->uses;
    }
    User& added = others_.emplace_back();
    added.device = Ref<Device>(&user);
    return &added.uses;
}

std::vector<Allocation::User*> Allocation::users() {
    std::vector all{&home_};
    const std::lock_guard lock(others_mutex_);
    for (User& other : others_) {
        all.push_back(&other);
    }
    return all;
}

Ref<Allocation> allocation_in(const AddressRange& range) noexcept {
    AllocationIndex& index = process().allocations.get();
    const std::lock_guard lock(index.mutex);
    for (auto at = index.by_last_address.lower_bound(range.first); at != index.by_last_address.end(); ++at) {
        Allocation* allocation = at->second;
        if (!allocation->range.overlaps(range)) {
            // One that is being destroyed may lie within the one that took its place.
            if (allocation->is_alive()) {
                break;
            }
        } else if (allocation->try_retain()) {
            Ref<Allocation> found(allocation);
            release(allocation);
            return found;
        }
    }
    return {};
}

} // namespace cubind::detail
