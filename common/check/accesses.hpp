#pragma once

#include "common/ptx/access.hpp"

namespace cubind::checking {

/// An access, with what its check has to know besides.
struct Access : ptx::Access {
    /// What its address must be a multiple of.
    std::size_t alignment = 1;
    /// Not 0 if a whole warp must make it or skip it together. It is how many of the first lanes give an address.
    std::size_t lanes = 0;
    /// It goes through a texture, a surface or a tensor map, which the hardware keeps in range.
    bool is_in_hardware = false;
    /// Not empty for a matrix in rows, whose last starts `rows_before` times this operand's count of `element_bytes`
    /// after the address, and is `width` bytes long.
    std::string_view stride{};
    std::size_t rows_before = 0;
    std::size_t element_bytes = 0;
};

/// None, one, or the two ends of a copy between global and shared memory.
[[nodiscard]] std::vector<Access> accesses_of(const ptx::Statement& statement, const ptx::Body& body);

} // namespace cubind::checking
