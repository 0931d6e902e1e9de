#pragma once

#include "arguments.hpp"

#include <cstdint>
#include <type_traits>

using namespace cubind::kernels::detail;

/// What sums of `T` are kept in. Integers are all unsigned here: they wrap, and then the sign makes no difference.
template <class T>
using Sum = std::conditional_t<sizeof(T) == 8, T, std::conditional_t<std::is_integral_v<T>, unsigned, float>>;

template <class T>
__device__ Sum<T> widen(T value) {
    return static_cast<Sum<T>>(value);
}

/// Rounding to 8 bits is a long routine before sm_89, and one copy of it is enough.
template <class T>
__device__ __noinline__ T round_to_fp8(float sum) {
    return static_cast<T>(sum);
}

template <class T>
__device__ T narrow(Sum<T> sum) {
#if __CUDA_ARCH__ < 890
    if constexpr (sizeof(T) == 1 && !std::is_integral_v<T>) {
        return round_to_fp8<T>(sum);
    } else
#endif
    {
        return static_cast<T>(sum);
    }
}

/// Neighbouring elements that move in one access.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Pack {
    T at[Count];
};

__device__ inline bool is_aligned(const void* pointer, std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

__device__ inline unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Grids have a second axis only because the first stops at 2^31, so the last few blocks may have no work.
__device__ inline std::size_t block_index() {
    return std::size_t{blockIdx.y} * gridDim.x + blockIdx.x;
}

__device__ inline std::size_t thread_index() {
    return block_index() * blockDim.x + threadIdx.x;
}

/// Waits for the kernel ahead, if this is a dependent launch. The unused register tells cubind that the kernel calls
/// this before any access to global memory, and in its first block at least. A `Replay` then overlaps it with that
/// kernel.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("{ .reg .pred cubind_waits_first; griddepcontrol.wait; }" ::: "memory");
#endif
}

/// Lets a dependent launch behind this one start before this one ends.
__device__ inline void admit_later_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Safe even while an earlier kernel writes there, since all blocks share that cache.
__device__ inline void prefetch_to_l2(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}
