#pragma once

// The operations behind copies and fills. `copy.cpp` decides what to give them.

#include "driver/pointers.hpp"
#include "work/work.hpp"

namespace cubind::detail {

/// The rows of a pitched copy. It has no padding, so two are equal if their bytes are.
struct RowLayout {
    struct End {
        /// In bytes. It is 0 for an array, whose handle is then the copy's address for this end.
        std::size_t pitch;
        std::size_t slice_rows;
        /// Where the rows begin within an array. `x` counts bytes.
        std::size_t x, y, z;

        friend bool operator==(const End&, const End&) = default;
    };

    End to;
    End from;
    std::size_t row_bytes, height, depth;
};

/// Its arguments are the destination, the source, the count of bytes and, for a pitched copy, a `RowLayout`. The low
/// four bits of its fixed traits are a `copy_route`, which only pitched and recorded work needs.
[[nodiscard]] Operation& copy_operation() noexcept;

[[nodiscard]] inline bool is_pitched(const Work& copy) noexcept {
    return copy.arguments.size() > 3;
}

/// A value of 1, 2 or 4 bytes that a fill repeats.
struct FillPattern {
    unsigned value = 0;
    unsigned width = 1;
};

/// Its arguments are the destination, a `FillPattern` and the count of bytes.
[[nodiscard]] Operation& fill_operation() noexcept;

} // namespace cubind::detail
