#include "check/objects.hpp"

#include "driver/driver.hpp"

#include <algorithm>
#include <numeric>

namespace cubind::detail {
namespace {

/// An array of `count` elements whose indices all start at 1 is passed as a pointer `distance` elements before it. That
/// is 1 + rows with two dimensions, and 1 + rows + rows * columns with three.
bool is_corner_of_array(std::size_t distance, std::size_t count) noexcept {
    const std::size_t strides = distance - 1;
    if (strides == 0 || count % strides == 0) {
        return true;
    }
    const std::size_t common = std::gcd(strides, count);
    const auto fits = [&](std::size_t rows) {
        return rows > 1 && (strides - rows) != 0 && count % (strides - rows) == 0;
    };
    for (std::size_t factor = 1; factor * factor <= common; ++factor) {
        if (common % factor == 0 && (fits(factor) || fits(common / factor))) {
            return true;
        }
    }
    return false;
}

void include(std::optional<ByteRange>& range, const ByteRange& more) noexcept {
    const std::uintptr_t start = std::min(range.value_or(more).start, more.start);
    range = {start, std::max(range.value_or(more).end(), more.end()) - start};
}

/// What the driver says of an address. Where it can say nothing, as after it has shut down, there is no range.
struct DriversRange {
    explicit DriversRange(std::uintptr_t address) noexcept {
        std::array which{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                         CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                         CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
        ByteRange found{0, 0};
        unsigned type = 0;
        unsigned is_managed = 0;
        CUcontext context = nullptr;
        CUmemoryPool pool = nullptr;
        std::array<void*, 6> answers{
            &found.start, &found.size, &type, &is_managed, static_cast<void*>(&context), static_cast<void*>(&pool)};
        if (driver_in_use().pointer_get_attributes(which.size(), which.data(), answers.data(), address).ok() &&
            found.has(address)) {
            range = found;
            constexpr std::size_t host_page = 4096;
            may_be_a_piece = type == CU_MEMORYTYPE_HOST ? (found.start | found.size) % host_page == 0
                                                        : context == nullptr && pool == nullptr && is_managed == 0;
        }
    }

    std::optional<ByteRange> range;
    /// One array may lie in several reservations of virtual memory, or be page-locked a piece at a time.
    bool may_be_a_piece = false;
};

} // namespace

std::optional<ByteRange> allocation_at(const Allocations& allocations, std::uintptr_t address) {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) {
        return std::nullopt;
    }
    --found;
    const ByteRange range{found->first, found->second};
    return range.has(address) ? std::optional(range) : std::nullopt;
}

std::optional<ByteRange> ask_driver(std::uintptr_t address) {
    const DriversRange own(address);
    std::optional<ByteRange> range = own.range;
    for (bool goes_on = own.may_be_a_piece; range && goes_on;) {
        const DriversRange before(range->start - 1);
        const DriversRange after(range->end());
        goes_on = before.may_be_a_piece || after.may_be_a_piece;
        for (const DriversRange* neighbour : {&before, &after}) {
            include(range, neighbour->may_be_a_piece ? neighbour->range.value_or(*range) : *range);
        }
    }
    return range;
}

std::optional<ByteRange> RangeFinder::allocation_with(std::uintptr_t address) const {
    if (const std::optional<ByteRange> own = allocation_at(known_.allocations, address)) {
        return own;
    }
    return foreign_ != nullptr ? allocation_at(*foreign_, address) : ask_driver(address);
}

bool RangeFinder::is_in_part(std::uintptr_t address) const {
    bool is_in = false;
    visit_parts_with(address, [&](const ByteRange& /*part*/) { is_in = true; });
    return is_in;
}

bool RangeFinder::is_in_known_object(std::uintptr_t pointer) const {
    return allocation_with(pointer) || is_in_part(pointer);
}

bool RangeFinder::is_foreign(const ByteRange& range) const {
    const auto is_known = [&](std::uintptr_t address) {
        return is_in_part(address) || allocation_at(known_.allocations, address);
    };
    return !is_known(range.start) || !is_known(range.end() - 1);
}

template <class Visit>
void RangeFinder::visit_parts_with(std::uintptr_t address, const Visit& visit) const {
    for (auto part = std::make_reverse_iterator(known_.parts.upper_bound(address));
         part != known_.parts.rend() && address - part->first < known_.largest_part; ++part) {
        if (part->second.has(address)) {
            visit(part->second);
        }
    }
}

std::optional<std::uintptr_t> RangeFinder::start_of_object_before(std::uintptr_t end) const {
    std::optional<std::uintptr_t> start;
    const auto consider = [&](const ByteRange& object) {
        start = object.end() == end ? std::min(start.value_or(end), object.start) : start;
    };
    visit_parts_with(end - 1, consider);
    if (const std::optional<ByteRange> allocation = allocation_with(end - 1)) {
        consider(*allocation);
    }
    return start;
}

bool RangeFinder::may_count_from(std::uintptr_t pointer, const MemoryObject& object) const noexcept {
    const std::size_t distance = object.start - pointer;
    if (distance <= object.lead() || foreign_ != nullptr) {
        return distance <= object.lead();
    }
    const auto fits = [&](std::size_t element) {
        return distance % element == 0 && object.size % element == 0 &&
               is_corner_of_array(distance / element, object.size / element);
    };
    // An allocation's elements may be numbers of any usual size.
    return object.is_part() ? fits(object.element_size) : fits(4) || fits(8) || fits(16);
}

void RangeFinder::reach_forward(std::uintptr_t pointer, std::optional<ByteRange>& range) const {
    // A pointer to an object's start is taken at its word, unless a pointer that counts from 1 has to skip that object.
    const bool is_start = range && range->start == pointer;
    const std::uintptr_t end = range ? range->end() : pointer + 1;
    if (is_start && end - pointer > sizeof(double)) {
        return;
    }
    const auto consider = [&](const MemoryObject& object) {
        if ((!is_start || object.start == end) && may_count_from(pointer, object)) {
            include(range, object);
        }
    };
    constexpr int most_neighbours = 8;
    auto part = known_.parts.lower_bound(end);
    for (int count = 0; count < most_neighbours && part != known_.parts.end(); ++count, ++part) {
        consider(part->second);
    }
    std::uintptr_t from = end;
    for (int count = 0; count < most_neighbours; ++count) {
        std::optional<ByteRange> next = allocation_with(round_up_to(from, allocation_step));
        next = next || foreign_ != nullptr ? next : allocation_with(round_up_to(from, page_step));
        if (!next || next->start < from) {
            return;
        }
        consider({*next});
        if (foreign_ != nullptr || next->size > page_step) {
            return;
        }
        from = next->end();
    }
}

ByteRange RangeFinder::range_for(std::uintptr_t pointer) const {
    if (pointer == 0) {
        return {checking::above_null, checking::any_size};
    }
    std::optional<ByteRange> range;
    visit_parts_with(pointer, [&](const ByteRange& part) { range = range && range->size < part.size ? range : part; });
    range = range ? range : allocation_with(pointer);
    const bool may_be_an_end = !range || range->start == pointer;
    const bool is_outside = !range;
    reach_forward(pointer, range);
    if (const std::optional<std::uintptr_t> start = may_be_an_end ? start_of_object_before(pointer) : std::nullopt) {
        include(range, {*start, pointer - *start});
    } else if (is_outside && range && range->start - pointer > allocation_step) {
        return {}; // It may as well be of memory that the driver does not know.
    }
    return range.value_or(ByteRange{});
}

} // namespace cubind::detail
