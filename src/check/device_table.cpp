#include "check/device_table.hpp"

#include "context/context_guard.hpp"

#include <bit>
#include <utility>

namespace cubind::detail {
namespace {

using checking::Piece;
using checking::Shortcut;
using checking::TableHeader;

/// Without their names.
std::vector<MemoryObject> objects_of(const MemoryObjects& known, const Allocations& foreign) {
    std::vector<MemoryObject> objects;
    for (const Allocations* allocations : {&known.allocations, &foreign}) {
        for (const auto& [start, size] : *allocations) {
            objects.push_back({{start, size}});
        }
    }
    for (const auto& [start, part] : known.parts) {
        objects.push_back({{start, part.size}, part.element_size});
    }
    return objects;
}

/// The pointers at which the range may change, in order.
std::vector<std::uintptr_t> edges_of(std::span<const MemoryObject> objects) {
    std::vector<std::uintptr_t> edges{0, 1};
    for (const MemoryObject& object : objects) {
        edges.insert(edges.end(),
                     {object.start - object.lead(), object.start, object.start + 1, object.end(), object.end() + 1});
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

bool say_the_same(const Piece& left, const Piece& right) noexcept {
    return left.start == right.start && left.size == right.size && ((left.since ^ right.since) & Piece::foreign) == 0;
}

} // namespace

DeviceTable::DeviceTable(Device& device) : device_(&device) {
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
    check(driver().mem_alloc(&memory_, TableHeader::table_bytes), action);
    check(driver().memset_async(memory_, 0, TableHeader::table_bytes, stream_), action);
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

template <class T>
Status DeviceTable::copy_to(std::size_t at, const T* values, std::size_t count) const noexcept {
    return driver_in_use().memcpy_async(memory_ + at, reinterpret_cast<CUdeviceptr>(values), count * sizeof(T),
                                        stream_);
}

Status DeviceTable::upload(std::size_t first, std::size_t count, bool with_shortcuts) const noexcept {
    Status status = copy_to(sizeof header_ + first * sizeof(Piece), &rows_[first], count);
    if (with_shortcuts) {
        status = status.ok() ? copy_to(TableHeader::cells_at, cells_.data(), cells_.size()) : status;
        status = status.ok() ? copy_to(TableHeader::starts_at, starts_.data(), starts_.size()) : status;
        status = status.ok() ? copy_to(0, &header_, 1) : status;
    }
    return status.ok() ? driver_in_use().stream_synchronize(stream_) : status;
}

std::size_t DeviceTable::row_of(std::uintptr_t pointer) const noexcept {
    const auto after = std::ranges::upper_bound(rows_.begin(), rows_.end() - 1, pointer, {}, &Piece::first);
    return static_cast<std::size_t>(after - rows_.begin()) - 1;
}

void DeviceTable::clear_shortcuts() noexcept {
    std::ranges::fill(cells_, Shortcut{});
    std::ranges::fill(starts_, Shortcut{});
}

void DeviceTable::choose_shortcuts(std::span<const MemoryObject> objects) {
    starts_.resize(std::max(starts_.size(), std::min(std::bit_ceil(objects.size() * 4), TableHeader::most_starts)));
    clear_shortcuts();
    std::size_t bytes = 0;
    header_.hash_shift = 32 - static_cast<std::uint32_t>(std::countr_zero(starts_.size()));
    const auto add_start = [&](std::uintptr_t start) {
        const Piece& row = rows_[row_of(start)];
        starts_[header_.hash_of(start)] = {start, 1, row.since, row.start, row.size};
    };
    for (const MemoryObject& object : objects) {
        add_start(object.start);
        bytes += object.is_part() ? 0 : object.size;
    }
    add_start(0);

    // Allocations have gaps between them, so they are given only half of the cells.
    header_.cell_shift = std::clamp(static_cast<std::uint32_t>(std::bit_width(bytes / (cells_.size() / 2))), 9U, 31U);
    const std::uintptr_t cell_bytes = std::uintptr_t{1} << header_.cell_shift;
    for (std::size_t i = 0; rows_[i].first != Piece{}.first; ++i) {
        const Piece& row = rows_[i];
        const std::uintptr_t end = row.size == checking::any_size ? row.first : rows_[i + 1].first;
        std::size_t filled = 0;
        for (std::uintptr_t at = row.first; at < end && filled++ < cells_.size();
             at = round_up_to(at + 1, cell_bytes)) {
            const auto count = static_cast<std::uint32_t>(std::min(end, round_up_to(at + 1, cell_bytes)) - at);
            if (Shortcut& cell = cells_[header_.cell_of(at)]; count > cell.count) {
                cell = {at, count, row.since, row.start, row.size};
            }
        }
    }
    has_shortcuts_ = true;
}

void DeviceTable::publish(const MemoryObjects& known, const Allocations& foreign) {
    const std::uint32_t version = version_ + 1;
    const RangeFinder finder(known, &foreign);
    const std::vector<MemoryObject> objects = objects_of(known, foreign);
    std::vector<Piece> rows;
    for (const std::uintptr_t edge : edges_of(objects)) {
        const bool is_last = rows.size() == TableHeader::most_rows - 2;
        // A pointer just outside every known object may well be into an allocation that cubind has not seen.
        const bool is_held = !is_last && (edge == 0 || finder.is_in_known_object(edge));
        const ByteRange range = is_held ? finder.range_for(edge) : ByteRange{};
        const bool is_foreign = range.size != checking::any_size && finder.is_foreign(range);
        const Piece row{edge, version, version | (is_foreign ? Piece::foreign : 0), range.start, range.size};
        if (rows.empty() || !say_the_same(row, rows.back())) {
            rows.push_back(row);
        }
        if (is_last) {
            break;
        }
    }
    const std::size_t used = rows.size();
    rows.resize(std::bit_ceil(used + 1), {.version = version});
    for (std::size_t i = 0; i < used; ++i) {
        const std::size_t old = row_of(rows[i].first);
        if (say_the_same(rows_[old], rows[i]) && rows_[old + 1].first >= rows[i + 1].first) {
            rows[i].since = rows_[old].since;
        }
    }
    rows_ = std::move(rows);
    version_ = version;
    header_.half = static_cast<std::uint32_t>(rows_.size() / 2 * sizeof(Piece));
    choose_shortcuts(objects);
    const ContextGuard guard(*device_);
    check(upload(0, rows_.size(), true), "update the table in which checked kernels look pointers up");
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
        // Until the next launch, a graph's kernels have to search the rows.
        const bool had_shortcuts = std::exchange(has_shortcuts_, false);
        if (had_shortcuts) {
            clear_shortcuts();
        }
        if (const ContextGuard guard{*device_, std::nothrow}) {
            upload(first, count, had_shortcuts).ignore();
        }
    }
}

void DeviceTable::note_birth(const MemoryObject& object) noexcept {
    // A pointer just before it or just after it may now be meant for it too.
    take_out(object.start - object.lead(), object.end(),
             [&](const ByteRange& range) { return !range.has(object.start) || !range.has(object.end() - 1); });
}

void DeviceTable::note_death(const ByteRange& object) noexcept {
    take_out(object.start - 1, object.end(),
             [&](const ByteRange& range) { return range.start == object.start || range.end() == object.end(); });
}

} // namespace cubind::detail
