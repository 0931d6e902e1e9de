#include "src/tensor_maps.hpp"

#include <cstring>

namespace cubind::kernels::detail {
namespace {

/// Lines are swizzled over their whole length, unless they are of bytes that are still to be widened.
Swizzle swizzle_for(std::size_t line_bytes, DType dtype) {
    if (line_bytes == HopperShape::line_bytes) {
        return Swizzle::Bytes128;
    }
    if (size_of(dtype) == 1 || line_bytes == 16) {
        return Swizzle::None;
    }
    return line_bytes == 32 ? Swizzle::Bytes32 : Swizzle::Bytes64;
}

} // namespace

struct MapAxis {
    std::size_t extent;
    std::size_t stride;
};

/// Two batch axes of matrices, whose `lines` are contiguous and `length` long. A box has `box_lines` of `box_length`.
struct TensorMaps::Matrices {
    MapAxis outer;
    MapAxis inner;
    MapAxis lines;
    std::size_t length;
    std::size_t box_lines;
    std::size_t box_length;
};

EncodedMap TensorMaps::find(const MemoryRef<const void>& memory, DType dtype, Matrices matrices) const {
    for (MapAxis* axis : {&matrices.outer, &matrices.inner, &matrices.lines}) {
        // An axis that is broadcast has one place, and any stride that the driver accepts.
        *axis = axis->stride != 0 ? *axis : MapAxis{1, 16};
    }
    const auto encode = [&] {
        const auto [outer, inner, lines, length, box_lines, box_length] = matrices;
        const TensorMap map = TensorMap::tiled(memory, dtype, {outer.extent, inner.extent, lines.extent, length},
                                               {1, 1, box_lines, box_length},
                                               {.strides = {outer.stride, inner.stride, lines.stride, 1},
                                                .swizzle = swizzle_for(box_length * size_of(dtype), dtype),
                                                .l2_promotion = L2Promotion::Bytes128});
        EncodedMap encoded{{}, map.argument()};
        std::memcpy(encoded.bytes.data(), map.argument().address, encoded.bytes.size());
        return encoded;
    };
    std::array<std::size_t, 2 + sizeof matrices / sizeof(std::size_t)> key{memory.address(),
                                                                           static_cast<std::size_t>(dtype)};
    std::memcpy(&key[2], &matrices, sizeof matrices);
    EncodedMap map = known_.find(key, encode);
    // The address may since have gone to another buffer.
    map.use.owner = memory.owner();
    return map;
}

EncodedMap TensorMaps::of_operand(const MemoryRef<const void>& memory, DType dtype, const Product& product,
                                  Operand Product::* side, const Choice& choice) const {
    const bool is_lhs = side == &Product::lhs;
    const auto batches = [&](const BatchAxis& axis) {
        return MapAxis{axis.extent, is_lhs ? axis.lhs_stride : axis.rhs_stride};
    };
    const MapAxis outers{is_lhs ? product.m : product.n, (product.*side).outer_stride};
    const MapAxis terms{product.k, (product.*side).k_stride};
    const unsigned line_bytes = is_lhs ? HopperShape::line_bytes : choice.tiling.rhs_line_bytes;
    const bool along_k = terms.stride == 1;
    return find(memory, dtype,
                {batches(product.axes[1]), batches(product.axes[0]), along_k ? outers : terms,
                 along_k ? terms.extent : outers.extent, is_lhs ? choice.tiling.lhs_lines : choice.tiling.rhs_lines,
                 choice.path == Path::HopperWidening ? HopperShape::box : line_bytes / size_of(dtype)});
}

std::optional<EncodedMap> TensorMaps::of_result(const MemoryRef<void>& memory, DType dtype, const Product& product,
                                                const Choice& choice) const {
    const Output& out = product.out;
    const DType result = out.wide ? DType::F32 : dtype;
    const std::size_t strip_columns = HopperShape::line_bytes / size_of(result);
    const bool adds_in_cluster = choice.splits > 1 && !choice.uses_workspace();
    if (!has_strips(dtype, choice.path) || adds_in_cluster || out.run * size_of(result) < 16 ||
        choice.tiling.columns < strip_columns) {
        return std::nullopt;
    }
    const BatchAxis& inner = product.axes[0];
    const BatchAxis& outer = product.axes[1];
    // In a workspace, each block's share follows the last batch of the share before.
    const std::size_t outer_stride = choice.splits > 1 ? out.split_stride / outer.extent : outer.out_stride;
    EncodedMap map = find(memory, result,
                          {{outer.extent * choice.splits, outer_stride},
                           {inner.extent, inner.out_stride},
                           {product.m, out.row_stride},
                           product.n,
                           HopperShape::strip_bytes / HopperShape::line_bytes,
                           strip_columns});
    map.use.writes = true;
    return map;
}

} // namespace cubind::kernels::detail
