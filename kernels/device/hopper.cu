// The product of 8- and 16-bit types on sm_90a. Each block stays on its multiprocessor and works through tiles: feeding
// warps have the copy engine fill a ring of stages, and one or two warpgroups multiply 64 rows each. If the elements
// are bytes that the tensor cores cannot take as they are, three more warps widen each stage in between.
//
// The size of the tiles is an argument. Blocks can work in pairs, one above the other, and each fetch half of rhs
// for both. Or several can have one tile, and share out its terms.

#include "hopper_bytes.cuh"
#include "hopper_stores.cuh"
#include "hopper_work.cuh"
#include "patches.cuh"

/// A warp readies barriers one at a time, however many of its lanes ask, so four warps share the work.
template <bool Widens>
__device__ void init_barriers(Ring ring, unsigned warp) {
    if (elect_one_lane()) {
#pragma unroll
        for (unsigned i = 0; i < HopperShape::most_stages / 4; ++i) {
            ring.stage = i * 4 + warp;
            init_barrier(ring.full(), 1);
            init_barrier(ring.empty(), ring.tiling.rows / 16 * ring.tiling.peers);
            if constexpr (Widens) {
                init_barrier(ring.widened(), HopperShape::widening_warps);
            }
        }
        publish_barriers();
    }
    __syncwarp();
}

/// Every warp calls this as late as it can before a part. It waits for the kernel ahead, and the first time for the
/// barriers to be ready.
__device__ inline void await_start(const HopperTiling& tiling, const Part& part) {
    if (part.is_first) {
        __barrier_sync(0);
        if (tiling.peers == 2) {
            meet_cluster();
        }
    }
    await_earlier_kernels();
}

/// One warp cannot ask for narrow slices as fast as they are multiplied, so the feeding warps take them in turn. Boxes
/// that are to be widened need only one such warp, and go to the second half of their room.
template <bool Widens, bool Paired, class T>
__device__ void feed_part(Ring& ring, const CUtensorMap& lhs, const CUtensorMap& rhs, const Work<T>& work,
                          const Part& part, unsigned feeder) {
    constexpr int depth = Widens ? box : HopperShape::line_bytes / sizeof(T);
    const Product& product = work.product;
    const BatchAxis* const axes = product.axes;
    // A tensor map has one place along an axis that its operand is broadcast over.
    const int2 place = work.place_of(part);
    const int2 lhs_place{axes[0].lhs_stride != 0 ? place.x : 0, axes[1].lhs_stride != 0 ? place.y : 0};
    const int2 rhs_place{axes[0].rhs_stride != 0 ? place.x : 0, axes[1].rhs_stride != 0 ? place.y : 0};
    const unsigned bytes = work.tiling.rows / box * work.tiling.lhs_lines * depth * sizeof(T) +
                           part.columns * (Widens ? depth : work.tiling.rhs_line_bytes);
    const int rows[] = {work.row_of(part, 0), work.row_of(part, 1)};
    const int end = (work.first_slice() + work.slices()) * depth;
    await_start(work.tiling, part);

    // The whole warp runs the loop, which keeps its values in the uniform registers that the copies take.
#pragma unroll 1
    for (int term = work.first_slice() * depth; term < end; term += depth) {
        const auto copy = [&](unsigned to, const CUtensorMap& map, const Operand& operand, int line, int2 batch,
                              bool to_pair) {
            const int2 corner = operand.k_stride == 1 ? int2{term, line} : int2{line, term};
            copy_box(to + (Widens ? box_bytes / 2 : 0), map, {corner.x, corner.y, batch.x, batch.y}, ring.full(),
                     to_pair);
        };
        const bool is_own = Widens || static_cast<unsigned>(term) / depth % HopperShape::feeding_warps == feeder;
        if (is_own) {
            await_barrier(ring.empty(), ring.parity ^ 1);
        }
        if (is_own && elect_one_lane()) {
            expect_bytes(ring.full(), bytes);
#pragma unroll
            for (unsigned step = 0; step < HopperShape::most_columns / box; step += Paired ? 2 : 1) {
                const unsigned i = Paired ? step + blockIdx.x % 2 : step;
                if (const unsigned line = i * work.tiling.rhs_lines; i == 0 || line < part.columns) {
                    copy(ring.rhs() + line * HopperShape::line_bytes, rhs, product.rhs, part.column + line, rhs_place,
                         Paired);
                }
            }
            copy(ring.lhs(), lhs, product.lhs, rows[0], lhs_place, false);
            if (work.tiling.rows > box) {
                copy(ring.lhs() + box_bytes, lhs, product.lhs, rows[1], lhs_place, false);
            }
        }
        ring.advance();
    }
}

template <class T>
__device__ void widen_part(Ring& ring, const Work<T>& work, unsigned columns, unsigned warp) {
#pragma unroll 1
    for (int slice = 0; slice < work.slices(); ++slice) {
        await_barrier(ring.full(), ring.parity);
#pragma unroll 1
        for (unsigned i = warp; i < (work.tiling.rows + columns) / box; i += HopperShape::widening_warps) {
            widen_box<T>(ring.lhs() + i * box_bytes);
        }
        publish_shared();
        __syncwarp();
        if (threadIdx.x % 32 == 0) {
            arrive(ring.widened());
        }
        ring.advance();
    }
}

/// Multiplies the next `slices` stages. They replace the sums unless `add`.
template <class T, bool Widens, int Columns, bool LhsAlongK, bool RhsAlongK, class S, int Count>
__device__ void multiply_slices(S (&sums)[Count], Ring& ring, const Work<T>& work, unsigned warpgroup, int slices,
                                bool add) {
    const bool releases = threadIdx.x % 32 < work.tiling.peers;
    const unsigned peer = __clusterRelativeBlockRank() ^ threadIdx.x % 2;
    const auto release = [&](unsigned barrier) {
        if (releases) {
            arrive_in_block(barrier, peer);
        }
    };
    // An instruction takes a quarter of a box: of each line, or else of its lines. Descriptions count 16 bytes.
    constexpr int lhs_step = (LhsAlongK ? HopperShape::line_bytes : box_bytes) / 4 / 16;
    constexpr bool may_be_narrow = !Widens && !RhsAlongK && Columns == box;
    const unsigned rhs_line_bytes = may_be_narrow ? work.tiling.rhs_line_bytes : HopperShape::line_bytes;
    const unsigned rhs_step = (RhsAlongK ? 1 : box) * rhs_line_bytes / 4 / 16;
    unsigned previous = 0;
    int slice = 0;
    const std::uint64_t first_a = describe_boxes(ring.boxes + warpgroup * box_bytes);
    const unsigned rhs = ring.boxes + work.tiling.rhs_start;
    const std::uint64_t first_b = may_be_narrow ? describe_narrow_box(rhs, rhs_line_bytes) : describe_boxes(rhs);
#pragma unroll 1
    do {
        const unsigned offset = ring.stage * (work.tiling.stage_bytes / 16);
        const std::uint64_t a = moved_by(first_a, offset);
        const std::uint64_t b = moved_by(first_b, offset);
        await_barrier(Widens ? ring.widened() : ring.full(), ring.parity);
        begin_multiplies();
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            multiply_async<std::conditional_t<Widens, __half, T>, Columns, LhsAlongK, RhsAlongK>(
                sums, a + i * lhs_step, may_be_narrow ? moved_by(b, i * rhs_step) : b + i * rhs_step,
                add || slice > 0 || i > 0);
        }
        commit_multiplies();
        // One stage stays in flight, so that the tensor cores never wait for this warp.
        await_multiplies<1>();
        if (slice > 0) {
            release(previous);
        }
        previous = ring.empty();
        ring.advance();
    } while (++slice < slices);
    await_multiplies<0>();
    pin_sums<Columns / 2>(sums);
    release(previous);
}

/// Picks the loop for a width and the operands' orientations, which are all part of the instruction.
template <class T, bool Widens, class S, int Count>
__device__ void multiply_any(S (&sums)[Count], Ring& ring, const Work<T>& work, unsigned warpgroup, unsigned columns,
                             int slices, bool add) {
    const auto oriented = [&](auto lhs_along, auto rhs_along) {
        const auto multiply = [&](auto width) {
            multiply_slices<T, Widens, width.value, lhs_along.value, rhs_along.value>(sums, ring, work, warpgroup,
                                                                                      slices, add);
        };
        if constexpr (sizeof(T) == 2 && lhs_along.value && rhs_along.value) {
            if (columns == 32) {
                return multiply(std::integral_constant<int, 32>{});
            } else if (columns == 96) {
                return multiply(std::integral_constant<int, 96>{});
            } else if (columns == 160) {
                return multiply(std::integral_constant<int, 160>{});
            }
        }
        if (columns == 64) {
            multiply(std::integral_constant<int, 64>{});
        } else if (uses_fp8<T, Widens> || columns == 128) {
            multiply(std::integral_constant<int, 128>{});
        } else if constexpr (!uses_fp8<T, Widens>) {
            if (sizeof(T) == 1 || columns == 256) {
                multiply(std::integral_constant<int, 256>{});
            } else {
                multiply(std::integral_constant<int, 192>{});
            }
        }
    };
    if constexpr (sizeof(T) == 1 && !Widens) {
        oriented(std::true_type{}, std::true_type{});
    } else {
        with_constants(work.product.lhs.k_stride == 1, work.product.rhs.k_stride == 1, oriented);
    }
}

template <bool Widens, class T, class S, int Count>
__device__ void multiply_part(S (&sums)[Count], Ring& ring, const Work<T>& work, unsigned warpgroup, unsigned columns) {
    const int slices = work.slices();
    if constexpr (Widens && std::is_integral_v<T>) {
        constexpr int run = exact_byte_terms / box;
#pragma unroll 1
        for (int done = 0; done < slices; done += run) {
            multiply_any<T, Widens>(sums, ring, work, warpgroup, columns, min(slices - done, run), done > 0);
            wrap_sums(sums);
        }
    } else if constexpr (uses_fp8<T, Widens>) {
        float recent[Count] = {};
#pragma unroll
        for (float& sum : sums) {
            sum = 0;
        }
#pragma unroll 1
        for (int done = 0; done < slices; done += HopperShape::fp8_run) {
            multiply_any<T, Widens>(recent, ring, work, warpgroup, columns, min(slices - done, HopperShape::fp8_run),
                                    false);
#pragma unroll
            for (int i = 0; i < Count; ++i) {
                sums[i] += recent[i];
            }
        }
    } else {
        multiply_any<T, Widens>(sums, ring, work, warpgroup, columns, slices, false);
    }
}

/// It uses `out_map` if the tiling has strips, and otherwise stores through `out`.
template <class T, bool Widens>
__global__ void __launch_bounds__(2 * HopperShape::most_rows + 32 * (1 + HopperShape::widening_warps), 1)
    product_hopper(const Byte* bias, Byte* out, const __grid_constant__ HopperTiling tiling,
                   const __grid_constant__ Product product, const __grid_constant__ CUtensorMap lhs_map,
                   const __grid_constant__ CUtensorMap rhs_map, const __grid_constant__ CUtensorMap out_map) {
    admit_later_kernels();
    constexpr int most_columns = uses_fp8<T, Widens> ? HopperShape::most_fp8_columns : HopperShape::most_columns;
    const unsigned multiplying_warps = tiling.rows / 16;
    const Work<T> work{product, tiling};
    const Split split = work.split();

    // Strips or patches come first. A cluster that shares out a tile has finished with the ring by the time that it
    // writes patches, so they run on into it.
    extern __shared__ uint4 dynamic_shared[];
    __shared__ std::uint64_t barriers[Ring::barriers_a_stage * HopperShape::most_stages];
    const unsigned room =
        uniform((shared_address(dynamic_shared) + HopperShape::alignment - 1) & -HopperShape::alignment);
    Ring ring{tiling, room + tiling.ring_start, uniform(shared_address(barriers))};
    const unsigned warp = uniform(threadIdx.x / 32);

    if (warp < 4) {
        init_barriers<Widens>(ring, warp);
    } else if (warp == multiplying_warps && elect_one_lane()) {
        prefetch_map(lhs_map);
        prefetch_map(rhs_map);
    }

    if (warp < multiplying_warps) {
        if (tiling.strips > 0 && threadIdx.x == 0) {
            prefetch_map(out_map);
        }
        // A part's first multiply replaces these, but left undefined they make CUDA 12.4 run multiplies one at a time.
        std::conditional_t<Widens, float, Sum<T>> sums[most_columns / 2] = {};
        work.for_each_part([&](const Part& part) {
            const int row = work.row_of(part, warp / 4) + warp % 4 * 16;
            const auto own_results = [&] {
                return Results<T>(out, bias, product, locate_batch(product, part.batch).out + split.offset(product),
                                  row, part.column);
            };
            await_start(tiling, part);
            if (!product.out.plain) {
                const Results<T> results = own_results();
                for (unsigned column = threadIdx.x % 2 * 32; column < part.columns; column += 64) {
                    results.prefetch(threadIdx.x % 32 / 2, column);
                }
            }
            multiply_part<Widens>(sums, ring, work, warp / 4, part.columns);

            if (split.in_cluster) {
                __barrier_sync_count(1, multiplying_warps * 32);
            } else if (row >= product.m) {
                return;
            }
            if constexpr (sizeof(T) == 2 || uses_fp8<T, Widens>) {
                if (tiling.strips > 0) {
                    if (!product.out.plain) {
                        finish_fragments(sums, own_results(), product.out.row_stride, part.columns);
                    }
                    // In a workspace, each block's share follows the last batch of the share before.
                    const int2 place = work.place_of(part);
                    const int outer = place.y + split.rank * static_cast<int>(product.axes[1].extent);
                    StripWriter writer{out_map, make_int4(part.column, row, place.x, outer),
                                       room + warp * tiling.strips * HopperShape::strip_bytes, tiling.strips};
                    if (product.out.wide) {
                        store_floats(sums, writer, part.columns);
                    } else if constexpr (sizeof(T) == 2) {
                        store_halves<T>(sums, writer, part.columns);
                    } else {
                        store_fp8<T>(sums, writer);
                    }
                    return;
                }
            }
            store_patches<most_columns / PatchShape::columns, 2, 1>(
                own_results(), split,
                {__cvta_shared_to_generic(room), multiplying_warps,
                 static_cast<int>(part.columns / PatchShape::columns)},
                [&](int i) { return int2{i * PatchShape::columns, 0}; },
                [&](int i, auto put) { put_fragments<Sum<T>>(&sums[i * 16], put); });
        });
        await_stores<0>();
    } else {
        work.for_each_part([&](const Part& part) {
            if constexpr (Widens) {
                if (warp > multiplying_warps) {
                    await_start(tiling, part);
                    return widen_part(ring, work, part.columns, warp - multiplying_warps - 1);
                }
            }
            if (tiling.peers == 2) {
                feed_part<Widens, true>(ring, lhs_map, rhs_map, work, part, warp - multiplying_warps);
            } else {
                feed_part<Widens, false>(ring, lhs_map, rhs_map, work, part, warp - multiplying_warps);
            }
        });
        // The barriers of `store_patches`. With these warps gone, compute-sanitizer's racecheck would never finish.
        if (split.in_cluster) {
            publish_to_cluster();
            meet_cluster();
        }
    }
    await_earlier_kernels(); // Every block has a part, and so has waited, but the analysis cannot tell.
    // A block must outlive its partner's last arrival at its barriers.
    if (tiling.peers == 2) {
        meet_cluster();
    }
}
