#include "check/device_table.hpp"

#include "context/context_guard.hpp"

#include <bit>

namespace cubind::detail {
namespace {

using checking::Piece;

/// That is enough for 16,000 objects or more. Pointers to any beyond go unchecked.
constexpr std::size_t most_rows = 1U << 16U;
constexpr std::size_t table_bytes = (most_rows + 2) * sizeof(Piece);

/// The pointers at which the range may change, in order.
std::vector<std::uintptr_t> edges_of(const MemoryObjects& known, const Allocations& foreign) {
    std::vector<std::uintptr_t> edges{0, 1};
    const auto add = [&](const MemoryObject& object) {
        edges.insert(edges.end(),
                     {object.start - object.lead(), object.start, object.start + 1, object.end(), object.end() + 1});
    };
    for (const Allocations* allocations : {&known.allocations, &foreign}) {
        for (const auto& [start, size] : *allocations) {
            add({{start, size}});
        }
    }
    for (const auto& [start, part] : known.parts) {
        add(part);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

bool say_the_same(const Piece& left, const Piece& right) noexcept {
    return left.start == right.start && left.size == right.size && ((left.since ^ right.since) & Piece::foreign) == 0;
}

} // namespace

DeviceTable::DeviceTable(Device& device) : device_(&device), rows_{{.first = 0}, {.first = 0}, {}} {
    try {
        set_memory_up();
    } catch (...) {
        free_memory();
        throw;
    }
}

void DeviceTable::set_memory_up() {
    const ContextGuard guard(*device_);
    constexpr std::string_view action = "make the table in which checked kernels look pointers up";
    check(driver().stream_create(&stream_, CU_STREAM_NON_BLOCKING, 0), action);
    check(driver().mem_alloc(&memory_, table_bytes), action);
    check(driver().memset_async(memory_, 0, table_bytes, stream_), action);
    check(driver().stream_synchronize(stream_), action);
}

DeviceTable::~DeviceTable() {
    free_memory();
}

void DeviceTable::free_memory() noexcept {
    const ContextGuard guard(*device_, std::nothrow);
    if (guard && memory_ != 0) {
        driver_in_use().mem_free(memory_).ignore();
    }
    if (guard && stream_ != nullptr) {
        driver_in_use().stream_destroy(stream_).ignore();
    }
}

Status DeviceTable::upload(std::size_t first, std::size_t count) const noexcept {
    const Status status = driver_in_use().memcpy_async(
        memory_ + first * sizeof(Piece), reinterpret_cast<CUdeviceptr>(&rows_[first]), count * sizeof(Piece), stream_);
    return status.ok() ? driver_in_use().stream_synchronize(stream_) : status;
}

std::size_t DeviceTable::row_of(std::uintptr_t pointer) const noexcept {
    const auto after = std::ranges::upper_bound(rows_.begin() + 1, rows_.end() - 1, pointer, {}, &Piece::first);
    return static_cast<std::size_t>(after - rows_.begin()) - 1;
}

void DeviceTable::publish(const MemoryObjects& known, const Allocations& foreign) {
    const std::uint32_t version = version_ + 1;
    const RangeFinder finder(known, &foreign);
    std::vector<Piece> rows(1);
    for (const std::uintptr_t edge : edges_of(known, foreign)) {
        const bool is_last = rows.size() == most_rows - 1;
        const ByteRange range = is_last ? ByteRange{} : finder.range_for(edge);
        const bool is_foreign = edge != 0 && range != ByteRange{} && finder.is_foreign(range);
        const Piece row{edge, version, version | (is_foreign ? Piece::foreign : 0), range.start, range.size};
        if (rows.size() == 1 || (rows.size() < most_rows && !say_the_same(row, rows.back()))) {
            rows.push_back(row);
        }
    }
    const std::size_t used = rows.size();
    rows.resize(std::bit_ceil(used) + 1, {.version = version});
    rows.front().first = (rows.size() - 1) / 2 * sizeof(Piece);
    for (std::size_t i = 1; i < used; ++i) {
        const std::size_t old = row_of(rows[i].first);
        if (say_the_same(rows_[old], rows[i]) && rows_[old + 1].first >= rows[i + 1].first) {
            rows[i].since = rows_[old].since;
        }
    }
    rows_ = std::move(rows);
    version_ = version;
    const ContextGuard guard(*device_);
    check(upload(0, rows_.size()), "update the table in which checked kernels look pointers up");
}

template <class IsUntrue>
void DeviceTable::take_out(std::uintptr_t from, std::uintptr_t to, const IsUntrue& is_untrue) noexcept {
    if (!is_in_graphs) {
        return;
    }
    const std::size_t first = row_of(from);
    const std::size_t count = row_of(to) + 1 - first;
    bool has_changed = false;
    for (Piece& row : std::span(rows_).subspan(first, count)) {
        if (const ByteRange range{row.start, row.size}; range != ByteRange{} && is_untrue(range)) {
            row.start = 0;
            row.size = checking::any_size;
            has_changed = true;
        }
    }
    if (has_changed) {
        if (const ContextGuard guard{*device_, std::nothrow}) {
            upload(first, count).ignore();
        }
    }
}

void DeviceTable::note_birth(const ByteRange& object) noexcept {
    // A pointer just before it or just after it may now be meant for it.
    for (const std::uintptr_t pointer : {object.start - 1, object.end()}) {
        take_out(pointer, pointer,
                 [&](const ByteRange& range) { return !range.has(object.start) || !range.has(object.end() - 1); });
    }
}

void DeviceTable::note_death(const ByteRange& object) noexcept {
    take_out(object.start - 1, object.end(),
             [&](const ByteRange& range) { return range.start == object.start || range.end() == object.end(); });
}

} // namespace cubind::detail
