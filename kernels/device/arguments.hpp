#pragma once

// What the host and the kernels agree on. The structs have no padding, so that `Replay` can compare them as bytes.

#include <cubind/kernels/activation.hpp>

#include <cstddef>

namespace cubind::kernels::detail {

/// Buffers come as these. A `void*` might lead to other pointers, so `Replay` would order it against all other work.
using Byte = unsigned char;

inline constexpr std::size_t max_axes = 16;

/// The elements that a strided fill sets. Axes are listed innermost first.
struct Strided {
    std::size_t count;
    std::size_t rank;
    std::size_t extents[max_axes];
    std::size_t strides[max_axes];
};

/// One side of a product. Its outer axis is the one that is not summed: the rows of lhs, or the columns of rhs.
struct Operand {
    std::size_t outer_stride;
    std::size_t k_stride;
    /// One more than the last element that any batch reads.
    std::size_t reach;
};

struct BatchAxis {
    std::size_t extent;
    std::size_t lhs_stride;
    std::size_t rhs_stride;
    std::size_t out_stride;
};

/// Where a product's results go, and what is done to them on the way.
struct Output {
    std::size_t row_stride;
    std::size_t column_stride;
    /// From one block's share of the sums to the next, if they go to a workspace.
    std::size_t split_stride;
    double scale;
    /// How many neighbouring results, and elements of the bias, are sure to be aligned for one access: 1, 4, 8 or 16.
    unsigned run;
    Activation activation;
    bool accumulate;
    /// The results have the type of the sums, and not that of the operands.
    bool wide;
    /// The sums are stored as they are, with no scale, bias, activation or adding.
    bool plain;
};

/// A batch of products. Batch axes are listed innermost first.
struct Product {
    std::size_t m;
    std::size_t n;
    std::size_t k;
    std::size_t batches;
    Operand lhs;
    Operand rhs;
    Output out;
    /// How many blocks share out the terms of each result.
    unsigned splits;
    unsigned rank;
    BatchAxis axes[max_axes - 2];
};

/// A block of the contiguous fill writes `vectors` 16-byte vectors a thread.
struct FillShape {
    static constexpr int threads = 256;
    static constexpr int vectors = 2;
};

/// A thread of the direct product makes `Side` x `Side` results, and reads `together` terms of them at once.
template <int Side>
struct DirectShape {
    static constexpr int most_threads = Side == 1 ? 1024 : 256;
    static constexpr int together = Side == 1 ? 8 : 4;
};

/// A thread of the kernel that adds up the shares in a workspace reads `together` of them at once.
struct SharesShape {
    static constexpr int threads = 256;
    static constexpr int together = 16;
};

/// The most threads and results that a block of the thin product has.
struct ThinShape {
    static constexpr int threads = 1024;
    static constexpr int outputs = 32;

    /// How many elements of this size it reads at once.
    static constexpr std::size_t width(std::size_t size) { return size == 1 ? 4 : 16 / size; }
    /// How many such reads go out together. 8-bit types get fewer, as their conversions are long.
    static constexpr int together(std::size_t size) { return size == 1 ? 2 : 4; }
};

/// The kernels that work in tiles pass their sums through shared memory, a patch for each warp at a time.
struct PatchShape {
    static constexpr int rows = 16;
    static constexpr int columns = 32;
    /// Spreads the rows over the banks.
    static constexpr int pitch = columns + 8;
    static constexpr int elements = rows * pitch;
};

/// A block makes `Rows` x `Columns` results, and each of its threads `ThreadRows` x `ThreadColumns` of them. `Stages`
/// slices of `Depth` terms are in shared memory at once. `Index` holds an offset across a tile.
template <int Rows, int Columns, int ThreadRows, int ThreadColumns, int Depth, int Stages, int Blocks, class Index>
struct TiledShape {
    using Offset = Index;
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
    static constexpr int thread_rows = ThreadRows;
    static constexpr int thread_columns = ThreadColumns;
    static constexpr int depth = Depth;
    static constexpr int stages = Stages;
    static constexpr int blocks_per_multiprocessor = Blocks;
    static constexpr int threads = Rows / ThreadRows * (Columns / ThreadColumns);
    /// Whether a cluster can share out a tile's terms. The largest tiles have no registers to spare for that.
    static constexpr bool splits = Blocks > 1;
    /// Spreads the terms of one row over the banks.
    static constexpr int padding = 4;
    /// How many neighbouring terms the threads copy at once.
    static constexpr int terms_together = 8;
};

/// Of one slice of both operands, in shared memory.
template <class Shape>
inline constexpr int stage_elements = Shape::depth * (Shape::rows + Shape::columns + 2 * Shape::padding);

using GeneralShape = TiledShape<64, 64, 4, 4, 8, 3, 2, std::size_t>;
using TinyShape = TiledShape<32, 32, 4, 4, 16, 4, 4, unsigned>;
using ShortShape = TiledShape<32, 128, 8, 4, 16, 3, 4, unsigned>;
using SmallShape = TiledShape<64, 64, 8, 4, 16, 3, 4, unsigned>;
using MediumShape = TiledShape<128, 64, 8, 8, 16, 3, 3, unsigned>;
using LargeShape = TiledShape<128, 256, 8, 16, 16, 3, 1, unsigned>;

/// For f64 on tensor cores, where a warp makes `Side / 2` x 32 results.
template <int Side, int Stages, int Blocks>
struct DoubleShape : TiledShape<Side, Side, Side / 16, 8, 16, Stages, Blocks, unsigned> {
    static constexpr bool splits = true;
    /// Half a warp copies a whole cache line of an operand that runs along K, and with this padding meets no bank
    /// twice.
    static constexpr int terms_together = 16;
    static constexpr int padding = 1;
};

using SmallDoubleShape = DoubleShape<64, 3, 3>;
using LargeDoubleShape = DoubleShape<128, 4, 1>;

/// The tensor-core product for any layout. A stage holds 16-bit elements, in lines that are padded by 16 bytes.
template <int Columns>
struct MmaShape {
    static constexpr int rows = 128;
    static constexpr int columns = Columns;
    static constexpr int depth = 32;
    static constexpr int threads = 256;
    static constexpr bool splits = columns == 128;
    static constexpr int stage_bytes = (rows + columns) * (depth + 8) * 2;
    static constexpr int shared_bytes = 2 * stage_bytes;
};

/// What is fixed in the Hopper product. Its operands come in boxes of 64 lines, each of 128 bytes once it is ready.
struct HopperShape {
    static constexpr unsigned box = 64;
    static constexpr unsigned line_bytes = 128;
    static constexpr unsigned box_bytes = box * line_bytes;
    /// Aligned results leave in strips: a line of each of a warp's 16 rows.
    static constexpr unsigned strip_bytes = 16 * line_bytes;
    static constexpr unsigned most_rows = 128;
    static constexpr unsigned most_columns = 256;
    /// Of the tiles that end in half a box.
    static constexpr int most_uneven_columns = 160;
    /// The fp8 instructions keep 14 bits of a sum, so after this many slices theirs are added to sums in f32. Two sets
    /// of sums leave room for only half of the columns.
    static constexpr int fp8_run = 2;
    static constexpr unsigned most_fp8_columns = most_columns / 2;
    static constexpr unsigned most_stages = 16;
    /// A barrier tells only two rounds apart, so a feeding warp may not skip a whole ring. It skips at most two stages.
    static constexpr unsigned fewest_stages = 3;
    static constexpr unsigned feeding_warps = 2;
    static constexpr unsigned widening_warps = 3;
    /// The swizzle repeats at this many bytes, so boxes start at a multiple of it.
    static constexpr unsigned alignment = 1024;
};

/// Divides numbers below 2^31 by a multiplication and a shift. A real division would delay a block's first read.
struct Divisor {
    unsigned value;
    unsigned multiplier;
    unsigned shift;
};

/// How one launch of the Hopper product divides its work. A pair's two tiles count as one.
struct HopperTiling {
    /// Tiles are numbered down bands of this many, so that blocks which run together share both operands in the cache.
    static constexpr unsigned band_height = 8;

    /// Of a block's tile: whole boxes, or also half ones across if both operands run along K. Each 16 rows have a warp.
    unsigned rows;
    unsigned columns;
    /// 2 if blocks work in pairs, one above the other, and each fetches half of rhs for both. Otherwise 1.
    unsigned peers;
    /// The blocks that work on one tile, and how many such groups there are.
    Divisor group;
    unsigned groups;
    /// Each block of a split has this many slices of terms, and the first `longer_shares` have one more.
    unsigned slices;
    unsigned longer_shares;

    Divisor batch_tiles;
    Divisor inner_batches;
    Divisor band_tiles;
    unsigned whole_bands;
    Divisor last_band_height;
    /// Tiles from this one on are cut into narrower pieces, so that the last round keeps more blocks busy.
    unsigned first_cut;
    Divisor pieces;

    /// The lines in a box of lhs, which are fewer than usual if it has few rows.
    unsigned lhs_lines;
    /// Those in a box of rhs, which are all of its columns where one copy can fetch them.
    unsigned rhs_lines;
    /// Their bytes once they are ready. They are fewer than usual if lines run across a rhs of at most 32 columns.
    unsigned rhs_line_bytes;
    /// Each warp has room for this many strips on their way out, or 0 if results leave another way. The ring starts
    /// `ring_start` bytes after the first.
    unsigned strips;
    unsigned ring_start;
    /// A stage has the boxes of lhs, and from `rhs_start` those of rhs.
    unsigned rhs_start;
    unsigned stage_bytes;
    unsigned stages;
};

} // namespace cubind::kernels::detail
