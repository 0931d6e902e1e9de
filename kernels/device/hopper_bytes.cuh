#pragma once

// The 8-bit types on 16-bit tensor cores. The fp8 instructions keep fewer bits of a sum than f32 has, and the integer
// ones need both operands to run along K. But f16 holds every one of these values exactly, in any orientation.

#include "hopper_instructions.cuh"

/// Whether a kernel gives its elements to the fp8 instructions all the same, as `ProductOptions::fast_fp8` allows.
template <class T, bool Widens>
constexpr bool uses_fp8 = sizeof(T) == 1 && !std::is_integral_v<T> && !Widens;

/// Four bytes as f16. Integers are read as signed, which keeps their products small and their low 8 bits the same.
template <class T>
__device__ uint2 widen_four(unsigned bytes) {
    uint2 halves;
    if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {
        asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2;\n"
            "cvt.rn.f16x2.e4m3x2 %0, low; cvt.rn.f16x2.e4m3x2 %1, high; }"
            : "=r"(halves.x), "=r"(halves.y)
            : "r"(bytes));
    } else if constexpr (std::is_same_v<T, __nv_fp8_e5m2>) {
        // This format is the high byte of an f16.
        halves = {__byte_perm(bytes, 0, 0x1404), __byte_perm(bytes, 0, 0x3424)};
    } else {
        // With 0x64 above it, a byte is the f16 of 1024 more than itself. 0x6480 is 1024 + 128.
        const auto pair = [&](unsigned selector) {
            unsigned both = __byte_perm(bytes ^ 0x80808080, 0x64, selector);
            asm("sub.f16x2 %0, %0, %1;" : "+r"(both) : "r"(0x64806480));
            return both;
        };
        halves = {pair(0x4140), pair(0x4342)};
    }
    return halves;
}

/// A warp turns the bytes in the second half of a box's room into the swizzled f16 that fill all of it.
template <class T>
__device__ void widen_box(unsigned address) {
    char* const box = static_cast<char*>(__cvta_shared_to_generic(address));
    const unsigned lane = threadIdx.x % 32;
    constexpr int steps = HopperShape::box / 4;
    uint2 bytes[steps];
#pragma unroll
    for (int i = 0; i < steps; ++i) {
        bytes[i] = reinterpret_cast<const uint2*>(box + HopperShape::box_bytes / 2)[i * 32 + lane];
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < steps; ++i) {
        const unsigned line = i * 4 + lane / 8;
        const uint2 low = widen_four<T>(bytes[i].x);
        const uint2 high = widen_four<T>(bytes[i].y);
        reinterpret_cast<uint4*>(box)[line * 8 + (lane % 8 ^ line % 8)] = {low.x, low.y, high.x, high.y};
    }
}

/// A product of signed bytes is at most 2^14, and f32 counts exactly to 2^24, so this many can be added to a small sum.
constexpr int exact_byte_terms = 15 * HopperShape::box;

/// Takes the nearest multiple of 256 from each sum, which leaves its low 8 bits as they were.
template <int Count>
__device__ void wrap_sums(float (&sums)[Count]) {
    // Floats of this size are 256 apart.
    constexpr float coarse = 0x1.8p31F;
#pragma unroll
    for (float& sum : sums) {
        sum -= __fadd_rn(sum, coarse) - coarse;
    }
}
