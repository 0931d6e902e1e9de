#pragma once

// Which bytes a raw pointer may reach. That is the object which it points into, but its value alone cannot always tell
// the object: the end of one is often the start of the next, and an array that counts from 1 is passed as a pointer to
// the bytes before it. Such a pointer may reach both objects, since a correct program must get no report.

#include "common/check/layout.hpp"

#include <map>
#include <optional>
#include <string>

namespace cubind::detail {

struct ByteRange {
    std::uintptr_t start = 0;
    std::size_t size = checking::any_size;

    [[nodiscard]] std::uintptr_t end() const noexcept { return start + size; }
    [[nodiscard]] bool has(std::uintptr_t address) const noexcept { return address - start < size; }
    bool operator==(const ByteRange&) const = default;
};

/// An allocation, or the part of one that a `Bounds` names.
struct MemoryObject : ByteRange {
    /// Only a `Bounds` has these two.
    std::size_t element_size = 0;
    std::string name{};

    [[nodiscard]] bool is_part() const noexcept { return element_size != 0; }
    /// How far before it a pointer may lie that counts its elements from 1.
    [[nodiscard]] std::size_t lead() const noexcept { return is_part() ? std::max<std::size_t>(element_size, 8) : 256; }
};

/// Allocations by their start. They do not overlap.
using Allocations = std::map<std::uintptr_t, std::size_t>;
[[nodiscard]] std::optional<ByteRange> allocation_at(const Allocations& allocations, std::uintptr_t address);

/// The driver's allocation that has this address, if it knows one.
[[nodiscard]] std::optional<ByteRange> ask_driver(std::uintptr_t address);

/// Allocations start at a multiple of the first, and large ones at a multiple of the second.
inline constexpr std::uintptr_t allocation_step = 512;
inline constexpr std::uintptr_t page_step = std::uintptr_t{2} << 20U;

[[nodiscard]] constexpr std::uintptr_t round_up_to(std::uintptr_t address, std::uintptr_t step) noexcept {
    return (address + step - 1) / step * step;
}

/// The objects that cubind has been told of.
struct MemoryObjects {
    Allocations allocations;
    /// By their start.
    std::multimap<std::uintptr_t, MemoryObject> parts;
    /// No part has ever been larger.
    std::size_t largest_part = 0;
};

/// Works out pointers' ranges from those objects and from the allocations of other code.
class RangeFinder {
public:
    /// Without `foreign` it asks the driver, and also allows for arrays of two or three dimensions that count from 1.
    RangeFinder(const MemoryObjects& known, const Allocations* foreign) noexcept : known_(known), foreign_(foreign) {}

    /// It is all of memory for a pointer into no object.
    [[nodiscard]] ByteRange range_for(std::uintptr_t pointer) const;

    [[nodiscard]] bool is_in_known_object(std::uintptr_t pointer) const;

    /// Whether such a range rests on memory that may be freed without cubind's knowledge.
    [[nodiscard]] bool is_foreign(const ByteRange& range) const;

private:
    [[nodiscard]] std::optional<ByteRange> allocation_with(std::uintptr_t address) const;
    template <class Visit>
    void visit_parts_with(std::uintptr_t address, const Visit& visit) const;
    [[nodiscard]] bool is_in_part(std::uintptr_t address) const;
    /// The start of the largest object that ends at `end`.
    [[nodiscard]] std::optional<std::uintptr_t> start_of_object_before(std::uintptr_t end) const;
    void reach_forward(std::uintptr_t pointer, std::optional<ByteRange>& range) const;
    [[nodiscard]] bool may_count_from(std::uintptr_t pointer, const MemoryObject& object) const noexcept;

    const MemoryObjects& known_;
    const Allocations* foreign_;
};

} // namespace cubind::detail
