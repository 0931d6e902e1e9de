#pragma once

// Types of PyTorch and of the C++ libraries that stand for a number or for a whole array.

#include "interface/declaration.hpp"

namespace cubind::generator {

/// A pointer, then the extents that the type does not fix, and then the strides if it has any.
struct ArrayView {
    enum class Order : std::uint8_t { Strided, RowMajor, ColumnMajor };

    Type pointer;
    /// Of each extent and stride.
    Type index;
    /// One for each axis, which is set if the type fixes it.
    std::vector<std::optional<std::size_t>> extents;
    Order order = Order::Strided;
};

/// Nothing unless it is a `PackedTensorAccessor`, or an `mdspan` with a standard layout and accessor.
[[nodiscard]] std::optional<ArrayView> as_array_view(const Declaration& declaration, const Declarations& declarations);

/// It needs only the declaration's names.
[[nodiscard]] bool is_tensor_accessor(const Declaration& declaration);

/// Whether it is in PyTorch's namespace `c10`, as `Half` and `complex` are.
[[nodiscard]] bool is_from_c10(const Declaration& declaration);

} // namespace cubind::generator
