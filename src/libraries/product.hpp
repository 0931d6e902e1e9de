#pragma once

#include <cubind/libraries/gemm.hpp>

namespace cubind::detail {

/// A batch of row-major matrices, as they are stored. All of it counts elements.
struct Matrices {
    const void* data = nullptr;
    std::size_t rows = 0;
    std::size_t columns = 0;
    /// From one row to the next, and from one matrix to the next.
    std::size_t leading = 0;
    std::size_t stride = 0;

    /// From the first element of `count` matrices to their last.
    [[nodiscard]] std::size_t reach(std::size_t count) const {
        return count == 0 || rows * columns == 0 ? 0 : (count - 1) * stride + (rows - 1) * leading + columns;
    }
};

/// A product that has passed every check, and has at least one output.
struct Product {
    DType dtype;
    libraries::BasicGemm<double> gemm;
    std::size_t count;
    Matrices a;
    Matrices b;
    Matrices c;
    /// Null if there is none.
    const void* bias;
    libraries::Activation activation;
};

} // namespace cubind::detail
