#pragma once

// Aligned results of 16-bit operands, and of the fp8 instructions, are finished in registers, which is much faster than
// patches with so few warps. The copy engine then stores them while the warp goes on to its next tile.

#include "hopper_instructions.cuh"
#include "results.cuh"

/// A lane's sums of one strip.
constexpr int strip_sums = HopperShape::box / 2;

/// Finishes the first `columns` of a warp's sums, which start at the corner of `results`.
template <class T, int Count>
__device__ void finish_fragments(float (&sums)[Count], const Results<T>& results, std::size_t row_stride, int columns) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int first = 0; first < Count; first += strip_sums) {
        if (2 * first >= columns) {
            break;
        }
        // The bias is one line, which serves both of a lane's rows.
        const auto add = [&](const auto* corner, bool is_bias) {
            using Pair = Pack<std::decay_t<decltype(*corner)>, 2>;
            Pair pair{};
#pragma unroll
            for (int i = first; i < first + strip_sums; i += 2) {
                const int row = is_bias ? 0 : lane / 4 + i / 2 % 2 * 8;
                const int column = lane % 4 * 2 + i / 4 * 8;
                if (!is_bias || i % 4 == 0) {
                    pair = results.has(row, column) ? *reinterpret_cast<const Pair*>(corner + row * row_stride + column)
                                                    : Pair{};
                }
                sums[i] += widen(pair.at[0]);
                sums[i + 1] += widen(pair.at[1]);
            }
        };
        results.finish(
            reinterpret_cast<float (&)[1][strip_sums]>(sums[first]), [&](const auto* bias) { add(bias, true); },
            [&](const auto* earlier) { add(earlier, false); });
    }
}

template <class T>
__device__ unsigned round_pair(const float* two) {
    if constexpr (std::is_same_v<T, __half>) {
        const __half2_raw pair = __floats2half2_rn(two[0], two[1]);
        return pair.x | unsigned{pair.y} << 16;
    } else {
        const __nv_bfloat162_raw pair = __floats2bfloat162_rn(two[0], two[1]);
        return pair.x | unsigned{pair.y} << 16;
    }
}

/// Sends one part's strips through a warp's room for a few of them. The copy engine leaves out what lies past the
/// edges.
struct StripWriter {
    const CUtensorMap& map;
    int4 corner;
    unsigned room;
    unsigned strips;
    unsigned sent = 0;
    unsigned slot = 0;

    /// Calls `write(address)` to fill the strip that starts at `column` of the part.
    template <class Write>
    __device__ void send(int column, Write write) {
        if (sent == 0 || strips == 1) {
            await_stores<0>();
        } else if (sent >= strips) {
            await_stores<1>();
        }
        __syncwarp();
        const unsigned address = room + slot * HopperShape::strip_bytes;
        write(address);
        publish_shared();
        __syncwarp();
        if (threadIdx.x % 32 == 0) {
            store_box(map, {corner.x + column, corner.y, corner.z, corner.w}, address);
        }
        ++sent;
        slot = slot + 1 == strips ? 0 : slot + 1;
    }
};

/// Where a row's `chunk`th 16 bytes are in a strip.
__device__ inline unsigned swizzled(unsigned row, unsigned chunk) {
    return row * HopperShape::line_bytes + (chunk ^ row % 8) * 16;
}

/// Rounds and stores the first `columns` of a warp's sums. If those end in half a box, the last two strips overlap.
template <class T, int Count>
__device__ void store_halves(const float (&sums)[Count], StripWriter& writer, int columns) {
    constexpr int width = HopperShape::box;
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (int column = 0; column + width <= 2 * Count; column += width / 2) {
        if (column % width == 0 ? column + width <= columns
                                : column + width <= HopperShape::most_uneven_columns && column + width == columns) {
            writer.send(column, [&](unsigned address) {
#pragma unroll
                for (int i = 0; i < strip_sums / 8; ++i) {
                    const float* const eight = &sums[column / 2 + i * 8];
                    store_fragments(address + swizzled(lane % 16, 2 * i + lane / 16),
                                    {round_pair<T>(eight), round_pair<T>(eight + 2), round_pair<T>(eight + 4),
                                     round_pair<T>(eight + 6)});
                }
            });
        }
    }
}

/// Rounds and stores a warp's sums, which make one strip.
template <class T>
__device__ void store_fp8(const float (&sums)[HopperShape::line_bytes / 2], StripWriter& writer) {
    constexpr auto format = std::is_same_v<T, __nv_fp8_e4m3> ? __NV_E4M3 : __NV_E5M2;
    const unsigned lane = threadIdx.x % 32;
    writer.send(0, [&](unsigned address) {
#pragma unroll
        for (int i = 0; i < HopperShape::line_bytes / 2; i += 2) {
            const unsigned pair = address + swizzled(lane / 4 + i / 2 % 2 * 8, i / 8) + i / 4 % 2 * 8 + lane % 4 * 2;
            *static_cast<__nv_fp8x2_storage_t*>(__cvta_shared_to_generic(pair)) =
                __nv_cvt_float2_to_fp8x2({sums[i], sums[i + 1]}, __NV_SATFINITE, format);
        }
    });
}

template <int Count>
__device__ void store_floats(const float (&sums)[Count], StripWriter& writer, int columns) {
#pragma unroll
    for (int first = 0; first < 2 * Count; first += PatchShape::columns) {
        if (first >= columns) {
            break;
        }
        writer.send(first, [&](unsigned address) {
            put_fragments<float>(&sums[first / 2], [&](unsigned row, unsigned column, const Pack<float, 2>& pair) {
                *static_cast<Pack<float, 2>*>(
                    __cvta_shared_to_generic(address + swizzled(row, column / 4) + column % 4 * 4)) = pair;
            });
        });
    }
}
