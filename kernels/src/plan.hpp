#pragma once

// Checks an operation against its buffers, and reduces its layout to the fewest axes. Nothing here needs a device.

#include "device/arguments.hpp"
#include "src/checks.hpp"

#include <cubind/kernels/options.hpp>

namespace cubind::kernels::detail {

struct FillPlan {
    Reach reach;
    /// Counted from `reach.first`.
    Strided elements;

    [[nodiscard]] bool is_contiguous() const {
        return elements.rank == 0 || (elements.rank == 1 && elements.strides[0] == 1);
    }
};

FillPlan plan_fill(DType dtype, const Layout& layout, Bytes out);

struct ProductTypes {
    DType operands;
    DType result = operands;
};

struct ProductPlan {
    DType dtype;
    /// What each layout reaches of its buffer, from its first element to its last.
    Bytes lhs;
    Bytes rhs;
    Bytes out;
    std::size_t workspace_bytes;
    bool fast_fp8;
    /// An axis of one element has stride 0, and the batch axes past `rank` have one element.
    Product product;

    [[nodiscard]] std::size_t results() const { return product.batches * product.m * product.n; }
    [[nodiscard]] std::size_t sum_bytes() const { return size_of(dtype) == 8 ? 8 : 4; }
};

ProductPlan plan_product(ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
                         const ProductOptions<>& options = {});

/// Makes a plan that of another call, which differs only in its scale, its offsets and its buffers, and whose elements
/// are aligned alike. Throws what `plan_product` would for that call.
void move_plan(ProductPlan& plan, ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
               const ProductOptions<>& options);

/// The same product, with each block's share of the sums going to a workspace as it is.
Product into_workspace(Product product);

} // namespace cubind::kernels::detail
