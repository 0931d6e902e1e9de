#pragma once

#include "check/device_table.hpp"
#include "check/survey.hpp"

#include <memory>
#include <mutex>

namespace cubind::detail {

/// The objects that raw pointers are held to: each `Bounds`, cubind's own allocations, and those that it is told of.
/// The process has one, and any thread may use it.
class KnownMemory {
public:
    /// For memory whose release will be told too. It takes the place of any that it overlaps.
    void add_allocation(std::uintptr_t start, std::size_t bytes);
    void remove_allocation(std::uintptr_t start) noexcept;
    void remove_allocations() noexcept;

    [[nodiscard]] const MemoryObject* add_part(MemoryObject part);
    void remove_part(const MemoryObject* part) noexcept;

    /// As `RangeFinder` gives it. No answer is kept, since other code may allocate beside any object.
    [[nodiscard]] ByteRange range_for(std::uintptr_t pointer);

    /// For a report: the object at the start or the end of a range that was given out, though it may be gone by now.
    [[nodiscard]] MemoryObject object_behind(const ByteRange& range, bool is_at_start);

    /// The device's table, which lasts as long as someone holds it.
    [[nodiscard]] std::shared_ptr<DeviceTable> table_of(Device& device);
    /// Brings the table up to date for a launch, and returns its stamp.
    [[nodiscard]] std::uint32_t stamp_for(DeviceTable& table, const Survey::Leads& leads, bool is_recorded);

private:
    void note_birth(const MemoryObject& object) noexcept;
    void note_death(MemoryObject object) noexcept;
    void erase(Allocations::iterator allocation) noexcept;

    std::mutex mutex_;
    MemoryObjects objects_;
    Survey survey_;
    std::uint64_t changes_ = 1;
    /// The last few that went, in a ring, since a report may be read after its object is gone.
    std::array<MemoryObject, 256> gone_{};
    std::size_t deaths_ = 0;
    std::vector<std::pair<DeviceTable*, std::weak_ptr<DeviceTable>>> tables_;
};

[[nodiscard]] KnownMemory& known_memory();

} // namespace cubind::detail
