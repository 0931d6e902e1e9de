#include "src/candidates.hpp"

#include <bit>

namespace cubind::kernels::detail {
namespace {

constexpr unsigned box = HopperShape::box;
constexpr unsigned patch_bytes = PatchShape::elements * sizeof(float);

Divisor divisor_of(std::size_t value) {
    const unsigned shift = 31 + static_cast<unsigned>(std::bit_width(value - 1));
    return {static_cast<unsigned>(value), static_cast<unsigned>(divide_up(std::size_t{1} << shift, value)), shift};
}

/// Whether a box of rhs can have any number of its columns.
bool has_long_boxes(const ProductPlan& plan, Path path) {
    return path == Path::Hopper && plan.product.rhs.k_stride == 1;
}

/// The copy engine is slow past a matrix's edge, so a narrow rhs whose lines run across it gets a narrow box.
unsigned rhs_line_bytes(const ProductPlan& plan, Path path) {
    const bool runs_across = path == Path::Hopper && plan.product.rhs.k_stride != 1;
    const std::size_t bytes = std::max<std::size_t>(std::bit_ceil(plan.product.n * size_of(plan.dtype)), 16);
    return runs_across && bytes < HopperShape::line_bytes ? static_cast<unsigned>(bytes) : HopperShape::line_bytes;
}

/// What follows for a product from the size and the pairing of its tiles.
struct Geometry {
    Geometry(const ProductPlan& plan, Path path, const Candidate::Tiles& tiles)
        : down(divide_up(plan.product.m, std::size_t{tiles.rows} * tiles.peers)),
          across(divide_up(plan.product.n, tiles.columns)), count(plan.product.batches * down * across),
          slices(divide_up(plan.product.k, path == Path::Hopper ? HopperShape::line_bytes / size_of(plan.dtype) : box)),
          // The copy engine is slow past a matrix's edge, so a short lhs gets a short box.
          lhs_lines(plan.product.lhs.k_stride == 1 && plan.product.m < box ? static_cast<unsigned>(plan.product.m)
                                                                           : box),
          // The swizzle repeats every 8 lines. Widening works on whole boxes.
          rhs_start((path == Path::Hopper && lhs_lines < box ? (lhs_lines + 7) / 8 * 8 : tiles.rows) *
                    HopperShape::line_bytes),
          stage_bytes(rhs_start + tiles.columns * rhs_line_bytes(plan, path)),
          // The largest tiles leave room for only half of their results.
          strips(std::min((tiles.columns + box - 1) / box, 2 * HopperShape::most_rows / tiles.rows)),
          ring_start(tiles.rows / 16 * std::max(strips * HopperShape::strip_bytes, patch_bytes)),
          overhang(std::max(HopperShape::box_bytes - std::min(stage_bytes, HopperShape::box_bytes),
                            box / 4 * (HopperShape::line_bytes - rhs_line_bytes(plan, path)))) {}

    std::size_t down;
    std::size_t across;
    std::size_t count;
    std::size_t slices;
    unsigned lhs_lines;
    unsigned rhs_start;
    unsigned stage_bytes;
    unsigned strips;
    unsigned ring_start;
    /// Room after the last stage. An instruction reads a whole box of a short lhs, and compute-sanitizer takes it to
    /// read a quarter of a whole box of a narrow rhs.
    unsigned overhang;
};

/// Fitted times, in nanoseconds for each of what the name says.
namespace hopper_cost {
/// A slice takes the longest of its multiplies, its widening, its copies, and two waits that other blocks can fill: for
/// one turn of the loop, and for one copy, which the stages share.
constexpr double product = 0.02;
constexpr double copied_byte = 0.00643;
/// More for each line of a box that is not aligned to the cache's sectors, and for a narrow rhs.
constexpr double unaligned_line = 1.57;
constexpr double edge = 131;
constexpr double turn = 98;
constexpr double copy = 1090;
constexpr double widening = 2.09;
/// How much of the device's bandwidth a last round that is partly empty wastes.
constexpr double tail = 0.182;
/// Reading what another block has read competes with the first reading, and more so if the blocks are far apart.
constexpr double reread_byte = 0.00196;
constexpr double split_reread_byte = 0.00959;
/// Storing a tile, and what each way of working together adds. A pair saves a fraction of the slices' time.
constexpr double tile = 307;
constexpr double result = 0.0806;
constexpr double result_without_strips = 0.269;
constexpr double shared_result = 0.0455;
constexpr double pair = 630;
constexpr double pair_saving = 0.012;
constexpr double cluster_block = 314;
} // namespace hopper_cost

double estimate(const Fastest& fastest, const Candidate& candidate, const Geometry& geometry, unsigned resident) {
    namespace cost = hopper_cost;
    const Candidate::Tiles& tiles = candidate.tiles;
    const auto multiprocessors = static_cast<double>(fastest.device.multiprocessors);
    const std::size_t parts = geometry.count * tiles.peers * candidate.splits;
    const auto slices = static_cast<double>(divide_up(geometry.slices, candidate.splits));
    // Blocks that stay put take whole turns, however many of them share a multiprocessor.
    const double load = fastest.load_of(parts, candidate.cluster);
    const double together = std::min<double>(load, resident);
    const double turns = std::ceil(load / together);
    const bool is_cut = tiles.pieces > 1;
    const double cut_load = is_cut ? together : 0;

    const Product& product = fastest.product;
    const auto line_cost = [&](const Operand& operand) {
        return std::max(operand.outer_stride, operand.k_stride) * size_of(fastest.plan.dtype) % 32 != 0
                   ? cost::unaligned_line
                   : 0;
    };
    const bool is_narrow = product.n < box && product.rhs.k_stride != 1;
    // A line of 16 bytes lies in one sector wherever it starts.
    const double rhs_line_cost =
        is_narrow && product.n * size_of(fastest.plan.dtype) == 16 ? 0 : line_cost(product.rhs);
    const auto slice_time = [&](double columns, double blocks) {
        const double bytes = geometry.rhs_start + columns * HopperShape::line_bytes;
        const double copies = cost::copied_byte * bytes +
                              line_cost(product.lhs) * geometry.rhs_start / HopperShape::line_bytes +
                              rhs_line_cost * columns / tiles.peers + (is_narrow ? cost::edge : 0);
        const double multiplies = cost::product * tiles.rows * columns;
        const double widening = candidate.path == Path::HopperWidening ? cost::widening * (tiles.rows + columns) : 0;
        return longest_of(
            {blocks * multiplies, blocks * widening, blocks * copies, cost::turn, cost::copy / tiles.stages});
    };
    const double whole_turns = is_cut ? turns - 1 : turns;
    const double busy =
        slices * (whole_turns * slice_time(tiles.columns, is_cut ? together : load / turns) +
                  (is_cut ? slice_time(static_cast<double>(tiles.columns) / tiles.pieces, together) : 0));
    const double share = static_cast<double>(parts) / multiprocessors;
    const double traffic =
        share * slices *
        (geometry.rhs_start + static_cast<double>(tiles.columns * HopperShape::line_bytes) / tiles.peers);
    const double full_load = load - cut_load + cut_load / tiles.pieces;
    const double memory =
        fastest.time_to_read() * (1 + (load > 1 ? cost::tail * std::max(full_load / share - 1, 0.0) : 0)) +
        traffic * (candidate.splits > 1 ? cost::split_reread_byte : cost::reread_byte) *
            (1 - 1 / static_cast<double>(geometry.down));

    const double results =
        static_cast<double>(std::min<std::size_t>(tiles.rows, fastest.product.m + 15)) * tiles.columns;
    const bool in_strips =
        has_strips(fastest.plan.dtype, candidate.path) &&
        (candidate.splits > 1 ? candidate.cluster == 1
                              : tiles.columns * size_of(fastest.plan.dtype) >= HopperShape::line_bytes);
    double time = turns * cost::tile + full_load * results * (in_strips ? cost::result : cost::result_without_strips);
    if (tiles.peers > 1) {
        time += cost::pair - cost::pair_saving * busy;
    } else if (candidate.cluster > 1) {
        time += turns * cost::cluster_block * candidate.cluster;
    } else if (candidate.splits > 1) {
        time += load * cost::shared_result * results;
    }
    return time + longest_of({busy, memory}) - fastest.time_to_read();
}

/// `resident` blocks share a multiprocessor's memory.
void offer_launch(Fastest& fastest, Path path, Candidate::Tiles tiles, Sharing sharing, unsigned resident) {
    const Geometry geometry(fastest.plan, path, tiles);
    const std::size_t at_once = fastest.device.multiprocessors * resident / tiles.peers;
    const std::size_t left_over = geometry.count % at_once;
    if (tiles.pieces > 1 && (geometry.count < at_once || left_over == 0 || left_over * tiles.pieces > at_once)) {
        return;
    }
    const std::size_t blocks =
        sharing.splits > 1 ? geometry.count * sharing.splits : std::min(geometry.count, at_once) * tiles.peers;
    const std::size_t slices = divide_up(geometry.slices, sharing.splits);
    const std::size_t rounds = divide_up(geometry.count * sharing.splits, at_once);

    // The driver keeps 1 KiB for each block, and the barriers take less than that.
    const std::size_t room = fastest.device.max_shared_bytes / resident - 2048;
    const std::size_t beside_ring = geometry.ring_start + HopperShape::alignment + geometry.overhang;
    tiles.stages = static_cast<unsigned>(
        std::min({(room - beside_ring) / geometry.stage_bytes, std::size_t{HopperShape::most_stages},
                  std::max<std::size_t>(slices * rounds, HopperShape::fewest_stages)}));
    if (tiles.stages < HopperShape::fewest_stages) {
        return;
    }
    const std::size_t shared_bytes = std::max(
        beside_ring + std::size_t{tiles.stages} * geometry.stage_bytes,
        sharing.in_cluster ? std::size_t{tiles.rows} / 16 * (tiles.columns / PatchShape::columns) * patch_bytes +
                                 HopperShape::alignment
                           : 0);
    const unsigned threads = 2 * tiles.rows + 32 * (path == Path::HopperWidening ? 1 + HopperShape::widening_warps
                                                                                 : HopperShape::feeding_warps);

    const Candidate candidate{path,           blocks, {threads}, shared_bytes, sharing.cluster() * tiles.peers,
                              sharing.splits, 0,      tiles};
    fastest.offer(candidate, estimate(fastest, candidate, geometry, resident));
}

void offer_tile_size(Fastest& fastest, Path path, unsigned rows, unsigned columns) {
    const Geometry alone(fastest.plan, path, {rows, columns});
    const unsigned boxes = columns % box == 0 ? columns / box : 0;
    // Only tiles of whole boxes can be cut, and not into less than a strip, which is two boxes of 8-bit results.
    const bool has_wide_strips = has_strips(fastest.plan.dtype, path) && size_of(fastest.plan.dtype) == 1;
    const unsigned most_pieces = has_wide_strips ? 1 : std::max(boxes, 1U);
    // Registers leave room for a second block only if each has six warps.
    const unsigned most_resident = rows == box && path == Path::Hopper ? 2 : 1;
    for (unsigned resident = 1; resident <= most_resident; ++resident) {
        for (unsigned pieces = 1; pieces <= most_pieces; ++pieces) {
            if (boxes % pieces != 0) {
                continue;
            }
            offer_launch(fastest, path, {rows, columns, 1, pieces}, {}, resident);
            if (alone.down > 1 && (boxes > 1 || has_long_boxes(fastest.plan, path)) &&
                fastest.device.multiprocessors > 1) {
                offer_launch(fastest, path, {rows, columns, 2, pieces}, {}, resident);
            }
        }
        fastest.for_each_sharing(alone.count, alone.slices, resident, [&](Sharing sharing) {
            offer_launch(fastest, path, {rows, columns}, sharing, resident);
        });
    }
}

} // namespace

/// A tensor map needs contiguous lines that do not overlap, and an address and strides in whole 16 bytes.
bool fits_hopper(const ProductPlan& plan, const Abilities& device) {
    const Product& product = plan.product;
    const std::size_t size = size_of(plan.dtype);
    if (!device.hopper || (size != 1 && plan.dtype != DType::F16 && plan.dtype != DType::BF16)) {
        return false;
    }
    const auto fits_stride = [&](std::size_t stride) {
        return stride * size % 16 == 0 && stride < std::size_t{1} << 39;
    };
    const auto fits_operand = [&](const Operand& operand, std::size_t extent, std::uintptr_t address) {
        const bool along_k = operand.k_stride == 1;
        const std::size_t between_lines = along_k ? operand.outer_stride : operand.k_stride;
        return address % 16 == 0 && (along_k || operand.outer_stride == 1) && fits_stride(between_lines) &&
               (along_k ? between_lines >= product.k || extent == 1 : between_lines >= extent) && extent < int_limit;
    };
    const auto fits_axis = [&](const BatchAxis& axis) {
        return fits_stride(axis.lhs_stride) && fits_stride(axis.rhs_stride);
    };
    return fits_operand(product.lhs, product.m, plan.lhs.address) &&
           fits_operand(product.rhs, product.n, plan.rhs.address) && product.rank <= 2 && fits_axis(product.axes[0]) &&
           fits_axis(product.axes[1]) && product.k < int_limit &&
           product.batches * divide_up(product.m, box) * divide_up(product.n, box) < int_limit / 8;
}

void offer_hopper(Fastest& fastest) {
    const Product& product = fastest.product;
    const DType dtype = fastest.plan.dtype;
    const bool is_byte = size_of(dtype) == 1;
    const bool along_k = product.lhs.k_stride == 1 && product.rhs.k_stride == 1;
    const bool uses_fp8 = is_byte && dtype < DType::F64 && along_k && fastest.plan.fast_fp8;
    const bool takes_as_they_are = !is_byte || (dtype > DType::F64 && along_k) || uses_fp8;
    const unsigned most_columns = uses_fp8 ? HopperShape::most_fp8_columns : HopperShape::most_columns;
    for (const unsigned rows : {64U, 128U}) {
        for (const unsigned columns : {32U, 64U, 96U, 128U, 160U, 192U, 256U}) {
            if (rows - box < product.m && columns < product.n + box && columns <= most_columns &&
                (is_byte ? columns % box == 0 && columns != 192 : columns % box == 0 || along_k)) {
                offer_tile_size(fastest, takes_as_they_are ? Path::Hopper : Path::HopperWidening, rows, columns);
            }
        }
    }
}

HopperTiling hopper_tiling(const ProductPlan& plan, const Candidate& candidate) {
    const Candidate::Tiles& tiles = candidate.tiles;
    const Geometry geometry(plan, candidate.path, tiles);
    const unsigned group = tiles.peers * candidate.splits;
    const std::size_t groups = candidate.blocks / group;
    return {.rows = tiles.rows,
            .columns = tiles.columns,
            .peers = tiles.peers,
            .group = divisor_of(group),
            .groups = static_cast<unsigned>(groups),
            .slices = static_cast<unsigned>(geometry.slices / candidate.splits),
            .longer_shares = static_cast<unsigned>(geometry.slices % candidate.splits),
            .batch_tiles = divisor_of(geometry.down * geometry.across),
            .inner_batches = divisor_of(plan.product.axes[0].extent),
            .band_tiles = divisor_of(HopperTiling::band_height * geometry.across),
            .whole_bands = static_cast<unsigned>(geometry.down / HopperTiling::band_height),
            .last_band_height = divisor_of(std::max<std::size_t>(geometry.down % HopperTiling::band_height, 1)),
            .first_cut = static_cast<unsigned>(geometry.count / groups * groups),
            .pieces = divisor_of(tiles.pieces),
            .lhs_lines = geometry.lhs_lines,
            .rhs_lines = has_long_boxes(plan, candidate.path) && tiles.pieces == 1 ? tiles.columns / tiles.peers : box,
            .rhs_line_bytes = rhs_line_bytes(plan, candidate.path),
            .strips = geometry.strips,
            .ring_start = geometry.ring_start,
            .rhs_start = geometry.rhs_start,
            .stage_bytes = geometry.stage_bytes,
            .stages = tiles.stages};
}

} // namespace cubind::kernels::detail
