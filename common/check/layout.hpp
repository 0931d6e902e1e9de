#pragma once

// The memory that the runtime shares with instrumented code. `device_code.cpp` has the other side, in PTX.

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace cubind::checking {

/// Precedes a function's symbol in that of its instrumented copy, and starts the name of each variable that checks add.
inline constexpr std::string_view instrumented_prefix = "cubind_checked_";

/// The size of a range that lets every address through.
inline constexpr std::uint64_t any_size = ~std::uint64_t{0} >> 1U;
/// A null pointer may reach what lies above this, since a number that is 0 can be mistaken for one.
inline constexpr std::uint64_t above_null = std::uint64_t{1} << 32U;

/// What an address was held to. A number below `most_bounds` is the index of one of the kernel's bounds, and one that
/// is not listed here stands for a variable of the plan.
struct Holder {
    static constexpr std::uint32_t most_bounds = 1024;
    static constexpr std::uint32_t looked_up = most_bounds;
    /// All the shared memory of the block.
    static constexpr std::uint32_t block_memory = most_bounds + 1;
    /// Added, on the device, for a bound that must not be written.
    static constexpr std::uint32_t read_only = 1U << 31U;
};

/// An instrumented kernel's last parameter starts with this, and has a `Limits` for each bound of its plan after it.
struct LaunchHeader {
    std::uint64_t report = 0;
    /// The address of the table of `Piece`s.
    std::uint64_t table = 0;
    /// The table's version at the launch. It has `Piece::foreign` added if such pieces may be used.
    std::uint64_t stamp = 0;
};

/// An access is let through if its address, less `start`, is below `count`.
struct Limits {
    /// The flags.
    static constexpr unsigned read_only = 1;
    static constexpr unsigned raw = 2;

    std::uint64_t start = 0;
    std::uint64_t count = 0;
    /// The rest is for the report.
    std::uint64_t extent = 0;
    std::uint64_t flags = 0;
    std::uint64_t pointer = 0;
};

/// One row of the table in which the device looks up the pointers that it reads from memory. It is for the pointers
/// from `first` up to the next row's, and says which bytes they may reach.
///
/// The rows are sorted, and padded to a power of two with rows that no pointer reaches. The host rewrites the table
/// while kernels run, so a kernel trusts a row only if the next row has the same version, and the row has not changed
/// since the kernel was launched.
struct Piece {
    /// Added to `since` for memory that may be freed without cubind's knowledge.
    static constexpr std::uint32_t foreign = 1U << 31U;

    std::uint64_t first = ~std::uint64_t{0};
    std::uint32_t version = 0;
    /// The oldest version of the table that had this row.
    std::uint32_t since = 0;
    std::uint64_t start = 0;
    std::uint64_t size = any_size;
};

/// What a row says of some of its pointers, at a place that follows from them. Most look-ups find one, and so need not
/// search the rows.
struct Shortcut {
    std::uint64_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t since = 0;
    std::uint64_t start = 0;
    std::uint64_t size = any_size;
};

/// The table starts with this. The rows follow it, and each of two arrays of shortcuts has a fixed place after those.
struct TableHeader {
    /// That is enough for 16,000 objects or more. Pointers to any beyond go unchecked.
    static constexpr std::size_t most_rows = 1U << 16U;
    static constexpr std::size_t most_cells = 1U << 12U;
    static constexpr std::size_t most_starts = 1U << 15U;
    static constexpr std::size_t cells_at = (most_rows + 2) * sizeof(Piece);
    static constexpr std::size_t starts_at = cells_at + most_cells * sizeof(Shortcut);
    static constexpr std::size_t table_bytes = starts_at + most_starts * sizeof(Shortcut);
    static constexpr std::uint32_t hash_factor = 0x9e3779b1;

    /// Half the rows' size, in bytes.
    std::uint32_t half = 0;
    /// For pointers into large objects: memory is cut into cells of equal size, which have a shortcut each.
    std::uint32_t cell_shift = 0;
    /// For pointers to the start of an object, which are hashed.
    std::uint32_t hash_shift = 0;
    std::array<std::uint32_t, 5> padding{};

    [[nodiscard]] std::size_t cell_of(std::uint64_t pointer) const { return (pointer >> cell_shift) % most_cells; }
    [[nodiscard]] std::size_t hash_of(std::uint64_t pointer) const {
        return static_cast<std::uint32_t>(pointer) * hash_factor >> hash_shift;
    }
};

/// One bad access.
struct BadAccess {
    /// The device's clock, at the first since the report was last cleared.
    std::uint64_t time = 0;
    /// In bytes, from `start`.
    std::int64_t offset = 0;
    /// These two, `start` and `pointer` are as in `Limits`.
    std::uint64_t extent = 0;
    std::uint64_t flags = 0;
    std::array<std::uint32_t, 3> block{};
    std::array<std::uint32_t, 3> thread{};
    std::uint64_t holder = 0;
    std::uint64_t start = 0;
    std::uint64_t pointer = 0;
};

/// In page-locked host memory, so that looking at it costs no call to the driver.
struct Report {
    static constexpr std::uint64_t no_rank = ~std::uint64_t{0};

    /// Odd while a thread is writing the rest.
    std::atomic<std::uint32_t> version{0};
    std::uint32_t site = 0;
    /// A thread replaces the access only with one of a lower rank.
    std::atomic<std::uint64_t> rank{no_rank};
    BadAccess access{};
};

static_assert(sizeof(LaunchHeader) == 24 && sizeof(Limits) == 40 && sizeof(Piece) == 32 && sizeof(Shortcut) == 32 &&
              sizeof(Report) == 96);

} // namespace cubind::checking
