#pragma once

// The sm_90a instructions behind the Hopper product. Shared memory is named by its 32-bit address.

#include "fragments.cuh"

#include <cuda.h>
#include <cuda_fp8.h>

/// True in one lane of the warp.
__device__ inline bool elect_one_lane() {
    unsigned elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
    return elected != 0;
}

__device__ inline void init_barrier(unsigned barrier, unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Waits for the end of the barrier's phase of this parity.
__device__ inline void await_barrier(unsigned barrier, unsigned parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

/// Arrives, and keeps the phase open until copies have brought `bytes`.
__device__ inline void expect_bytes(unsigned barrier, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Arrives at the barrier that block `rank` of the cluster has at this address.
__device__ inline void arrive_in_block(unsigned barrier, unsigned rank) {
    asm volatile("{ .reg .b32 remote;\n"
                 "mapa.shared::cluster.u32 remote, %0, %1;\n"
                 "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Lets the tensor cores and the copy engine see what this thread wrote to shared memory.
__device__ inline void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void prefetch_map(const CUtensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Copies the box at `corner` to this block, or to the same address in both blocks of a pair.
__device__ inline void copy_box(unsigned to, const CUtensorMap& map, int4 corner, unsigned barrier, bool to_pair) {
#define CUBIND_COPY_BOX(variant, mask)                                                                 \
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes" variant \
                 " [%0], [%1, {%2, %3, %4, %5}], [%6]" mask ";" ::"r"(to),                             \
                 "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(corner.w), "r"(barrier),  \
                 "h"(std::uint16_t{0b11})                                                              \
                 : "memory")
    if (to_pair) {
        CUBIND_COPY_BOX(".multicast::cluster", ", %7");
    } else {
        CUBIND_COPY_BOX("", "");
    }
#undef CUBIND_COPY_BOX
}

/// Writes four 8 x 8 fragments of 16-bit elements. Each lane gives the address of one of their 32 rows.
__device__ inline void store_fragments(unsigned row, uint4 four) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(row), "r"(four.x), "r"(four.y),
                 "r"(four.z), "r"(four.w)
                 : "memory");
}

/// Starts copying a box from shared memory to `corner`.
__device__ inline void store_box(const CUtensorMap& map, int4 corner, unsigned from) {
    asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];\n"
                 "cp.async.bulk.commit_group;" ::"l"(&map),
                 "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(corner.w), "r"(from)
                 : "memory");
}

/// Waits until the copy engine has read all but this thread's last `Pending` boxes.
template <int Pending>
__device__ void await_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// Describes a run of boxes with the 128-byte swizzle. A box is 64 lines of 128 bytes, whichever axis they run along.
__device__ inline std::uint64_t describe_boxes(unsigned address) {
    constexpr std::uint64_t between_boxes = 64 * 128;
    constexpr std::uint64_t between_eight_lines = 8 * 128;
    constexpr std::uint64_t swizzle_128 = 1;
    return (address & 0x3FFFF) / 16 | between_boxes / 16 << 16 | between_eight_lines / 16 << 32 | swizzle_128 << 62;
}

/// Describes a lone box of 64 terms, each a line of 16, 32, 64 or 128 bytes with the swizzle of that size. An
/// instruction that is wider than the lines reads their columns over again.
__device__ inline std::uint64_t describe_narrow_box(unsigned address, unsigned line_bytes) {
    const std::uint64_t between_eight_lines = 8 * line_bytes;
    const std::uint64_t swizzle = line_bytes == 16 ? 0 : (line_bytes == 32 ? 3 : (line_bytes == 64 ? 2 : 1));
    // With no swizzle, the two distances change places.
    return (address & 0x3FFFF) / 16 | between_eight_lines / 16 << (swizzle == 0 ? 16 : 32) | swizzle << 62;
}

/// The description of the boxes that are `offset` times 16 bytes further on. Nothing carries out of the low half.
__device__ inline std::uint64_t moved_by(std::uint64_t description, unsigned offset) {
    return description >> 32 << 32 | static_cast<unsigned>(description) + offset;
}

__device__ inline void begin_multiplies() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void commit_multiplies() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
__device__ void await_multiplies() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from reading sums ahead of the wait that completes them.
template <int Used, class S, int Count>
__device__ void pin_sums(S (&sums)[Count]) {
#pragma unroll
    for (int i = 0; i < Used; ++i) {
        if constexpr (std::is_same_v<S, float>) {
            asm volatile("" : "+f"(sums[i])::"memory");
        } else {
            asm volatile("" : "+r"(sums[i])::"memory");
        }
    }
}

// The instruction names each of its sums, so these spell out the lists.
#define CUBIND_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define CUBIND_THIRTY(a, b, c) CUBIND_TEN(a) CUBIND_TEN(b) CUBIND_TEN(c)
#define CUBIND_BELOW_30 CUBIND_THIRTY(, 1, 2)
#define CUBIND_BELOW_60 CUBIND_BELOW_30 CUBIND_THIRTY(3, 4, 5)
#define CUBIND_BELOW_90 CUBIND_BELOW_60 CUBIND_THIRTY(6, 7, 8)
#define CUBIND_BELOW_120 CUBIND_BELOW_90 CUBIND_THIRTY(9, 10, 11)
#define CUBIND_SUMS_4(r, i) r(sums[i]), r(sums[(i) + 1]), r(sums[(i) + 2]), r(sums[(i) + 3])
#define CUBIND_SUMS_8(r, i) CUBIND_SUMS_4(r, i), CUBIND_SUMS_4(r, (i) + 4)
#define CUBIND_SIXTEEN(r, i) CUBIND_SUMS_8(r, i), CUBIND_SUMS_8(r, (i) + 8)
#define CUBIND_SUMS_16(r) CUBIND_SIXTEEN(r, 0)
#define CUBIND_SUMS_32(r) CUBIND_SUMS_16(r), CUBIND_SIXTEEN(r, 16)
#define CUBIND_SUMS_48(r) CUBIND_SUMS_32(r), CUBIND_SIXTEEN(r, 32)
#define CUBIND_SUMS_64(r) CUBIND_SUMS_48(r), CUBIND_SIXTEEN(r, 48)
#define CUBIND_SUMS_80(r) CUBIND_SUMS_64(r), CUBIND_SIXTEEN(r, 64)
#define CUBIND_SUMS_96(r) CUBIND_SUMS_80(r), CUBIND_SIXTEEN(r, 80)
#define CUBIND_SUMS_128(r) CUBIND_SUMS_96(r), CUBIND_SIXTEEN(r, 96), CUBIND_SIXTEEN(r, 112)
#define CUBIND_WGMMA_OF(flag, instruction, ...)                                                                    \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag ", 0; wgmma.mma_async.sync.aligned." instruction "; }" \
                 : __VA_ARGS__                                                                                     \
                 : "l"(a), "l"(b), "r"(int{add}), "n"(LhsAlongK ? 0 : 1), "n"(RhsAlongK ? 0 : 1))
#define CUBIND_WGMMA(shape, operands, flag, orientations, list)                                              \
    if constexpr (std::is_integral_v<S>) {                                                                   \
        CUBIND_WGMMA_OF(flag, shape "k32.s32.u8.u8 " operands ", add", list("+r"));                          \
    } else if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {                                                 \
        CUBIND_WGMMA_OF(flag, shape "k32.f32.e4m3.e4m3 " operands ", add, 1, 1", list("+f"));                \
    } else if constexpr (std::is_same_v<T, __nv_fp8_e5m2>) {                                                 \
        CUBIND_WGMMA_OF(flag, shape "k32.f32.e5m2.e5m2 " operands ", add, 1, 1", list("+f"));                \
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {                                                 \
        CUBIND_WGMMA_OF(flag, shape "k16.f32.bf16.bf16 " operands ", add, 1, 1, " orientations, list("+f")); \
    } else {                                                                                                 \
        CUBIND_WGMMA_OF(flag, shape "k16.f32.f16.f16 " operands ", add, 1, 1, " orientations, list("+f"));   \
    }

/// Starts a warpgroup's product of 64 rows, `Columns` columns and 32 bytes of terms, which replaces the first of its
/// sums unless `add`. Elements of one byte must run along K.
template <class T, int Columns, bool LhsAlongK, bool RhsAlongK, class S, int Count>
__device__ void multiply_async(S (&sums)[Count], std::uint64_t a, std::uint64_t b, bool add) {
    if constexpr (Columns == 32) {
        CUBIND_WGMMA("m64n32", "{" CUBIND_TEN() "%10,%11,%12,%13,%14,%15}, %16, %17", "%18", "%19, %20", CUBIND_SUMS_16)
    } else if constexpr (Columns == 64) {
        CUBIND_WGMMA("m64n64", "{" CUBIND_BELOW_30 "%30,%31}, %32, %33", "%34", "%35, %36", CUBIND_SUMS_32)
    } else if constexpr (Columns == 96) {
        CUBIND_WGMMA("m64n96", "{" CUBIND_BELOW_30 CUBIND_TEN(3) "%40,%41,%42,%43,%44,%45,%46,%47}, %48, %49", "%50",
                     "%51, %52", CUBIND_SUMS_48)
    } else if constexpr (Columns == 128) {
        CUBIND_WGMMA("m64n128", "{" CUBIND_BELOW_60 "%60,%61,%62,%63}, %64, %65", "%66", "%67, %68", CUBIND_SUMS_64)
    } else if constexpr (Columns == 160) {
        CUBIND_WGMMA("m64n160", "{" CUBIND_BELOW_60 CUBIND_TEN(6) "%70,%71,%72,%73,%74,%75,%76,%77,%78,%79}, %80, %81",
                     "%82", "%83, %84", CUBIND_SUMS_80)
    } else if constexpr (Columns == 192) {
        CUBIND_WGMMA("m64n192", "{" CUBIND_BELOW_90 "%90,%91,%92,%93,%94,%95}, %96, %97", "%98", "%99, %100",
                     CUBIND_SUMS_96)
    } else {
        CUBIND_WGMMA("m64n256", "{" CUBIND_BELOW_120 "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129", "%130",
                     "%131, %132", CUBIND_SUMS_128)
    }
}
