#include "src/plan.hpp"

#include <algorithm>

namespace cubind::kernels::detail {
namespace {

static_assert(max_axes == max_rank);

/// 0 along an axis that the layout has one element of, or lacks.
std::size_t stride_from_end(const Layout& layout, std::size_t from_end) {
    const std::size_t rank = layout.shape.size();
    return from_end <= rank && layout.shape[rank - from_end] > 1 ? layout.strides[rank - from_end] : 0;
}

/// Adds the next batch axis out, as part of the one before if it carries on where that ends.
void add_batch_axis(Product& product, const BatchAxis& axis) {
    if (axis.extent == 1) {
        return;
    }
    if (product.rank == 0 && axis.rhs_stride == 0 &&
        (product.m == 1 || (axis.lhs_stride == product.m * product.lhs.outer_stride &&
                            axis.out_stride == product.m * product.out.row_stride))) {
        // Matrices that share one rhs and follow each other are one tall matrix.
        product.lhs.outer_stride = product.m == 1 ? axis.lhs_stride : product.lhs.outer_stride;
        product.out.row_stride = product.m == 1 ? axis.out_stride : product.out.row_stride;
        product.m *= axis.extent;
        return;
    }
    product.batches *= axis.extent;
    if (product.rank > 0) {
        BatchAxis& inner = product.axes[product.rank - 1];
        if (axis.lhs_stride == inner.extent * inner.lhs_stride && axis.rhs_stride == inner.extent * inner.rhs_stride &&
            axis.out_stride == inner.extent * inner.out_stride) {
            inner.extent *= axis.extent;
            return;
        }
    }
    product.axes[product.rank++] = axis;
}

void check_types(ProductTypes types, const ProductOptions<>& options) {
    if (types.operands == DType::Bool) {
        refuse(ErrorCode::Unsupported, {"there is no product of bool: convert it to an integer type"});
    }
    if (types.result != types.operands && (types.result != DType::F32 || types.operands > DType::F32)) {
        refuse(ErrorCode::Unsupported, {"a product of ", types.operands, " cannot have a result of ", types.result,
                                        ": it has the operands' type, or f32 if they are smaller floats"});
    }
    if (options.activation > Activation::Silu) {
        refuse(ErrorCode::InvalidArgument, {static_cast<std::size_t>(options.activation), " is not an Activation"});
    }
    if (types.operands > DType::F64 && (options.scale != 1 || options.activation != Activation::None)) {
        refuse(ErrorCode::Unsupported,
               {"a product of ", types.operands, " takes no scale or activation, as its sums wrap"});
    }
}

/// Each result needs an element of its own. That is sure if every axis steps past all those with smaller strides.
void check_out_layout(const Layout& out, const Layout& result) {
    if (out.shape != result.shape) {
        refuse(ErrorCode::InvalidArgument,
               {"a product's result has shape ", result.shape, ", and its out_layout has shape ", out.shape});
    }
    for (std::size_t axis = 0; result.count() != 0 && axis < out.shape.size(); ++axis) {
        std::size_t inner_reach = 0;
        for (std::size_t other = 0; other < out.shape.size(); ++other) {
            if (other != axis && out.strides[other] <= out.strides[axis]) {
                inner_reach += (out.shape[other] - 1) * out.strides[other];
            }
        }
        if (out.shape[axis] > 1 && out.strides[axis] <= inner_reach) {
            refuse(ErrorCode::Unsupported,
                   {"a product's out_layout has shape ", out.shape, " and strides ", out.strides,
                    ", whose axes overlap or interleave: each result needs its own element"});
        }
    }
}

Bytes checked_bytes(const char* name, const Layout& layout, DType dtype, Bytes buffer) {
    const Reach reach = checked_reach(name, layout, dtype, buffer);
    return {buffer.address + reach.first * size_of(dtype), reach.count * size_of(dtype)};
}

Bytes checked_bias(const MemoryRef<const void>& bias, DType dtype, std::size_t columns) {
    if (bias.size_bytes() / size_of(dtype) != columns) {
        refuse(ErrorCode::InvalidArgument,
               {"a product's bias has ", bias.size_bytes() / size_of(dtype), " elements of ", dtype,
                ", and needs one for each of ", columns, " columns"});
    }
    return checked_bytes("a product's bias", Layout::contiguous({columns}), dtype, bytes_of(bias));
}

/// What a product writes must lie apart from all else that it uses.
void check_apart(const ProductPlan& plan, Bytes bias, Bytes workspace) {
    const std::pair<const char*, Bytes> parts[] = {
        {"workspace", workspace}, {"result", plan.out}, {"lhs", plan.lhs}, {"rhs", plan.rhs}, {"bias", bias}};
    for (std::size_t written = 0; written < 2; ++written) {
        const auto& [name, bytes] = parts[written];
        for (const auto& [other_name, other] : std::span(parts).subspan(written + 1)) {
            if (std::max(bytes.address, other.address) <
                std::min(bytes.address + bytes.size, other.address + other.size)) {
                refuse(ErrorCode::Unsupported,
                       {"a product's ", name, " overlaps its ", other_name, ": give the ", name, " memory of its own"});
            }
        }
    }
}

/// Puts `part` at element `offset` of the buffer, and returns whether it fits there.
bool place(Bytes& part, Bytes buffer, std::size_t offset, std::size_t width) {
    std::size_t start = 0;
    const bool wraps = part.size != 0 && __builtin_mul_overflow(offset, width, &start);
    part.address = buffer.address + start;
    return !wraps && (buffer.size & (width - 1)) == 0 && start <= buffer.size && part.size <= buffer.size - start;
}

/// `starts` has the bits of the first result's index and the bias's, counted from address 0.
unsigned aligned_run(const Product& product, std::size_t starts) {
    starts |= product.n | product.out.row_stride;
    for (const BatchAxis& axis : std::span(product.axes, product.rank)) {
        starts |= axis.out_stride;
    }
    if (product.out.column_stride != 1 || starts % 4 != 0) {
        return 1;
    }
    return starts % 16 == 0 ? 16 : (starts % 8 == 0 ? 8 : 4);
}

} // namespace

FillPlan plan_fill(DType dtype, const Layout& layout, Bytes out) {
    FillPlan plan{checked_reach("the output of const_set", layout, dtype, out), {}};
    if (plan.reach.count == 0) {
        return plan;
    }
    // Neither the order of a fill nor a repeat in it matters, so axes are taken by stride, and broadcast ones not at
    // all.
    Strided& elements = plan.elements;
    elements.count = 1;
    Axes left = layout.shape;
    while (true) {
        std::size_t next = left.size();
        for (std::size_t axis = 0; axis < left.size(); ++axis) {
            if (left[axis] > 1 && layout.strides[axis] != 0 &&
                (next == left.size() || layout.strides[axis] < layout.strides[next])) {
                next = axis;
            }
        }
        if (next == left.size()) {
            return plan;
        }
        const std::size_t rank = elements.rank;
        if (rank > 0 && layout.strides[next] == elements.extents[rank - 1] * elements.strides[rank - 1]) {
            elements.extents[rank - 1] *= left[next];
        } else {
            elements.extents[rank] = left[next];
            elements.strides[rank] = layout.strides[next];
            ++elements.rank;
        }
        elements.count *= left[next];
        left[next] = 1;
    }
}

ProductPlan plan_product(ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
                         const ProductOptions<>& options) {
    check_types(types, options);
    const Layout packed = layout.result();
    const Layout& result = options.out_layout ? *options.out_layout : packed;
    ProductPlan plan{types.operands,
                     checked_bytes("a product's lhs", layout.lhs, types.operands, lhs),
                     checked_bytes("a product's rhs", layout.rhs, types.operands, rhs),
                     checked_bytes("a product's result", result, types.result, out),
                     options.workspace.size_bytes(),
                     options.fast_fp8,
                     {}};
    if (options.out_layout) {
        check_out_layout(result, packed);
    }
    const std::size_t rank = result.shape.size();
    const Bytes bias = options.bias ? checked_bias(*options.bias, types.result, result.shape[rank - 1]) : Bytes{};
    if (options.workspace.address() % 16 != 0) {
        refuse(ErrorCode::InvalidArgument, {"a product's workspace must start at a multiple of 16 bytes"});
    }
    if (plan.out.size == 0) {
        return plan;
    }
    check_apart(plan, bias, bytes_of(options.workspace));

    const std::size_t width = size_of(types.operands);
    Product& product = plan.product;
    product.m = result.shape[rank - 2];
    product.n = result.shape[rank - 1];
    product.k = layout.lhs.shape[layout.lhs.shape.size() - 1];
    product.batches = 1;
    product.lhs = {stride_from_end(layout.lhs, 2), stride_from_end(layout.lhs, 1), plan.lhs.size / width};
    product.rhs = {stride_from_end(layout.rhs, 1), stride_from_end(layout.rhs, 2), plan.rhs.size / width};
    product.out = {.row_stride = stride_from_end(result, 2),
                   .column_stride = stride_from_end(result, 1),
                   .split_stride = 0,
                   .scale = options.scale,
                   .run = 1,
                   .activation = options.activation,
                   .accumulate = options.accumulate,
                   .wide = types.result != types.operands,
                   .plain = options.scale == 1 && !options.bias && options.activation == Activation::None &&
                            !options.accumulate};
    product.splits = 1;
    std::fill(std::begin(product.axes), std::end(product.axes), BatchAxis{1, 0, 0, 0});
    for (std::size_t from_end = 3; from_end <= rank; ++from_end) {
        add_batch_axis(product, {result.shape[rank - from_end], stride_from_end(layout.lhs, from_end),
                                 stride_from_end(layout.rhs, from_end), stride_from_end(result, from_end)});
    }
    product.out.run = aligned_run(product, (plan.out.address | bias.address) / size_of(types.result));
    return plan;
}

void move_plan(ProductPlan& plan, ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
               const ProductOptions<>& options) {
    const std::size_t width = size_of(types.operands);
    if (!place(plan.lhs, lhs, layout.lhs.offset, width) || !place(plan.rhs, rhs, layout.rhs.offset, width) ||
        !place(plan.out, out, options.out_layout ? options.out_layout->offset : 0, size_of(types.result))) {
        plan = plan_product(types, layout, lhs, rhs, out, options); // It throws, and names the cause.
    }
    if (plan.out.size != 0) {
        check_apart(plan, options.bias ? bytes_of(*options.bias) : Bytes{}, bytes_of(options.workspace));
        plan.product.out.scale = options.scale;
    }
}

Product into_workspace(Product product) {
    std::size_t stride = product.m * product.n;
    for (BatchAxis& axis : std::span(product.axes, product.rank)) {
        axis.out_stride = stride;
        stride *= axis.extent;
    }
    product.out = {.row_stride = product.n,
                   .column_stride = 1,
                   .split_stride = stride,
                   .scale = 1,
                   .run = product.n % 4 == 0 ? 4U : 1U,
                   .activation = Activation::None,
                   .accumulate = false,
                   .wide = true,
                   .plain = true};
    return product;
}

} // namespace cubind::kernels::detail
