#include "check/known_memory.hpp"

#include <cubind/bounds.hpp>

namespace cubind::detail {
namespace {

/// Removes a `Bounds` when it is destroyed. Like any `Object`, it is not destroyed in a host function or a forked
/// child.
struct LateRemoval : Object {
    explicit LateRemoval(const MemoryObject* its_part) noexcept : part(its_part) {}
    ~LateRemoval() override { known_memory().remove_part(part); }

    const MemoryObject* part;
};

/// A change may call the driver, and takes a lock that a forked child can find held for ever.
bool may_change_known_memory() noexcept {
    return !process().is_forked && !this_thread().in_host_function;
}

} // namespace

KnownMemory& known_memory() {
    return process().known_memory.get();
}

void KnownMemory::note_birth(const MemoryObject& object) noexcept {
    ++changes_;
    for (const auto& [table, owner] : tables_) {
        table->note_birth(object);
    }
}

void KnownMemory::note_death(MemoryObject object) noexcept {
    ++changes_;
    for (const auto& [table, owner] : tables_) {
        table->note_death(object);
    }
    gone_[deaths_++ % gone_.size()] = std::move(object);
}

void KnownMemory::erase(Allocations::iterator allocation) noexcept {
    note_death({{allocation->first, allocation->second}});
    objects_.allocations.erase(allocation);
}

void KnownMemory::add_allocation(std::uintptr_t start, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    Allocations& allocations = objects_.allocations;
    for (auto after = allocations.lower_bound(start + bytes);
         after != allocations.begin() && std::prev(after)->first + std::prev(after)->second > start;) {
        erase(std::prev(after));
    }
    if (bytes != 0) {
        allocations.emplace(start, bytes);
        note_birth({{start, bytes}});
    }
}

void KnownMemory::remove_allocation(std::uintptr_t start) noexcept {
    const std::lock_guard lock(mutex_);
    if (const auto found = objects_.allocations.find(start); found != objects_.allocations.end()) {
        erase(found);
    }
}

void KnownMemory::remove_allocations() noexcept {
    const std::lock_guard lock(mutex_);
    while (!objects_.allocations.empty()) {
        erase(objects_.allocations.begin());
    }
}

const MemoryObject* KnownMemory::add_part(MemoryObject part) {
    const std::lock_guard lock(mutex_);
    objects_.largest_part = std::max(objects_.largest_part, part.size);
    note_birth(part);
    const std::uintptr_t start = part.start;
    return &objects_.parts.emplace(start, std::move(part))->second;
}

void KnownMemory::remove_part(const MemoryObject* part) noexcept {
    const std::lock_guard lock(mutex_);
    auto entry = objects_.parts.lower_bound(part->start);
    while (&entry->second != part) {
        ++entry;
    }
    note_death(std::move(entry->second));
    objects_.parts.erase(entry);
}

ByteRange KnownMemory::range_for(std::uintptr_t pointer) {
    const std::lock_guard lock(mutex_);
    return RangeFinder(objects_, nullptr).range_for(pointer);
}

MemoryObject KnownMemory::object_behind(const ByteRange& range, bool is_at_start) {
    const std::lock_guard lock(mutex_);
    MemoryObject best{range};
    std::size_t best_size = 0;
    // The largest that fits, and of those a `Bounds` that lives.
    const auto consider = [&](const MemoryObject& object) {
        if (object.size > best_size && object.size <= range.size &&
            (is_at_start ? object.start == range.start : object.end() == range.end())) {
            best = object;
            best_size = object.size;
        }
    };
    for (const auto& [start, part] : objects_.parts) {
        consider(part);
    }
    const std::uintptr_t edge = is_at_start ? range.start : range.end() - 1;
    if (const std::optional<ByteRange> allocation = allocation_at(objects_.allocations, edge)) {
        consider({*allocation});
    } else if (const std::optional<ByteRange> foreign = ask_driver(edge)) {
        consider({*foreign});
    }
    for (std::size_t age = 1; age <= std::min(deaths_, gone_.size()); ++age) {
        if (const MemoryObject& gone = gone_[(deaths_ - age) % gone_.size()]; best_size == 0 || gone == range) {
            consider(gone);
        }
    }
    return best;
}

std::shared_ptr<DeviceTable> KnownMemory::table_of(Device& device) {
    // Declared first, since its deleter takes the lock.
    std::shared_ptr<DeviceTable> made;
    const std::lock_guard lock(mutex_);
    for (const auto& [table, owner] : tables_) {
        if (made = &table->device() == &device ? owner.lock() : nullptr; made != nullptr) {
            return made;
        }
    }
    made.reset(new DeviceTable(device), [this](DeviceTable* table) {
        const std::unique_ptr<DeviceTable> owned(table);
        const std::lock_guard inner(mutex_);
        std::erase_if(tables_, [&](const auto& entry) { return entry.first == table; });
    });
    tables_.emplace_back(made.get(), made);
    return made;
}

std::uint32_t KnownMemory::stamp_for(DeviceTable& table, const Survey::Leads& leads, bool is_recorded) {
    const std::lock_guard lock(mutex_);
    changes_ += survey_.refresh(objects_.allocations, leads, table.changes != changes_) ? 1 : 0;
    if (table.changes != changes_) {
        table.publish(objects_, survey_.found());
        table.changes = changes_;
    }
    table.is_in_graphs = table.is_in_graphs || is_recorded;
    // By the time that a graph runs, other code may have freed its memory.
    return table.version() | (is_recorded ? 0 : checking::Piece::foreign);
}

} // namespace cubind::detail

void* cubind_add_bounds(const volatile void* start, std::size_t bytes, std::size_t element_size,
                        const char* name) noexcept {
    using namespace cubind::detail;
    if (start == nullptr || bytes == 0 || bytes > cubind::checking::any_size || !may_change_known_memory()) {
        return nullptr;
    }
    return const_cast<MemoryObject*>(known_memory().add_part(
        {{reinterpret_cast<std::uintptr_t>(start), bytes}, element_size, name != nullptr ? name : ""}));
}

void cubind_remove_bounds(void* added) noexcept {
    using namespace cubind::detail;
    const auto* part = static_cast<const MemoryObject*>(added);
    if (may_change_known_memory()) {
        known_memory().remove_part(part);
    } else {
        make_ref<LateRemoval>(part);
    }
}
