// Kernels that report how they were launched, or that take long enough for a missing order to show.

#include <cooperative_groups.h>
#include <cubind/device_span.hpp>
#include <cuda.h>
#include <stdint.h>

namespace {

__device__ unsigned long long now() {
    unsigned long long nanoseconds = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

/// Gives up after a while, so that a wrong order fails a test and does not hang the device.
__device__ bool wait_for(const volatile int* flag, unsigned milliseconds) {
    for (const auto start = now(); now() - start < milliseconds * 1000000ULL;) {
        if (flag != nullptr && *flag != 0) {
            return true;
        }
    }
    return false;
}

__device__ size_t thread_index() {
    return blockIdx.x * size_t{blockDim.x} + threadIdx.x;
}

} // namespace

extern "C" __global__ void slow_copy(const int* in, int* out, size_t count, int add, unsigned milliseconds) {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize(); // So that it can be a dependent launch.
#endif
    wait_for(nullptr, milliseconds);
    for (size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        out[i] = (in != nullptr ? in[i] : 0) + add;
    }
}

extern "C" __global__ void __launch_bounds__(128) bounded(int* out) {
    *out = 1;
}

extern "C" __global__ void use_shared(int* out) {
    __shared__ volatile char fixed[1024];
    extern __shared__ volatile char dynamic[];
    unsigned bytes = 0;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    fixed[bytes % 1024] = 1;
    dynamic[bytes - 1] = 1;
    *out = bytes * fixed[bytes % 1024] * dynamic[bytes - 1];
}

extern "C" __global__ void is_cooperative(int* out) {
    const auto grid = cooperative_groups::this_grid();
    if (grid.is_valid()) {
        grid.sync();
    }
    *out = grid.is_valid() ? 1 : -1;
}

extern "C" __global__ void await_flag(const int* flag, int* seen, unsigned milliseconds) {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    *seen = wait_for(flag, milliseconds) ? 1 : -1;
}

extern "C" __global__ void raise_flag(int* flag) {
    atomicExch(flag, 1);
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void cluster_size(int* out) {
    *out = cooperative_groups::this_cluster().num_blocks();
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) fixed_cluster(int* out) {
    *out = cooperative_groups::this_cluster().num_blocks();
}

extern "C" __global__ void __cluster_dims__(16, 1, 1) large_cluster(int* out) {
    *out = cooperative_groups::this_cluster().num_blocks();
}

#if __CUDACC_VER_MAJOR__ >= 13
extern "C" __global__ void __block_size__((32, 2, 1), (2, 2, 1)) shaped(int* out) {
    *out = cooperative_groups::this_grid().num_threads();
}

extern "C" __global__ void __block_size__((64, 1, 1)) sized(int* out) {
    *out = cooperative_groups::this_grid().num_threads();
}
#endif
#endif

extern "C" __global__ void divide(uint8_t* bytes, size_t count, uint8_t divisor) {
    if (thread_index() < count) {
        bytes[thread_index()] /= divisor;
    }
}

extern "C" __global__ void divide_span(cubind::DeviceSpan<uint8_t> bytes, uint8_t divisor) {
    if (thread_index() < bytes.size()) {
        bytes[thread_index()] /= divisor;
    }
}

// No two of these commute, so a wrong order or a stale argument changes the result.
extern "C" __global__ void blend(const unsigned* in, unsigned* out, unsigned salt) {
    out[thread_index()] = out[thread_index()] * 31 + in[thread_index()] + salt;
}

extern "C" __global__ void stir(unsigned* out, uint64_t salt, bool flip) {
    out[thread_index()] = (flip ? ~out[thread_index()] : out[thread_index()]) * 17 + unsigned(salt >> 20);
}

/// A rank of 0 fetches by index.
extern "C" __global__ void sample(cudaTextureObject_t texture, int rank, float3 at, float* out) {
    *out = rank == 0   ? tex1Dfetch<float>(texture, int(at.x))
           : rank == 1 ? tex1D<float>(texture, at.x)
           : rank == 2 ? tex2D<float>(texture, at.x, at.y)
                       : tex3D<float>(texture, at.x, at.y, at.z);
}

extern "C" __global__ void sample_bytes(cudaTextureObject_t texture, float x, float y, uchar4* out) {
    *out = tex2D<uchar4>(texture, x, y);
}

/// One block covers the surface, and adds to each texel its coordinates as digits.
extern "C" __global__ void paint(cudaSurfaceObject_t surface, int rank) {
    const int x = threadIdx.x * sizeof(float), y = threadIdx.y, z = threadIdx.z;
    const float digits = 100 * z + 10 * y + threadIdx.x;
    if (rank == 1) {
        surf1Dwrite(surf1Dread<float>(surface, x) + digits, surface, x);
    } else if (rank == 2) {
        surf2Dwrite(surf2Dread<float>(surface, x, y) + digits, surface, x, y);
    } else {
        surf3Dwrite(surf3Dread<float>(surface, x, y, z) + digits, surface, x, y, z);
    }
}

#if __CUDA_ARCH__ >= 900
/// Gives the box at these coordinates of a 3-D tensor as it lies in shared memory, or -1 if its bytes never came.
extern "C" __global__ void load_box(const __grid_constant__ CUtensorMap map, int3 at, cubind::DeviceSpan<float> out) {
    __shared__ alignas(1024) float box[256];
    __shared__ unsigned long long barrier;
    const auto barrier_address = unsigned(__cvta_generic_to_shared(&barrier));
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                 "fence.proxy.async.shared::cta;\n"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;\n"
                 "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%2], [%3, {%4, %5, %6}], [%0];" ::"r"(barrier_address),
                 "r"(unsigned(out.size_bytes())), "r"(unsigned(__cvta_generic_to_shared(box))), "l"(&map), "r"(at.x),
                 "r"(at.y), "r"(at.z)
                 : "memory");
    unsigned arrived = 0;
    for (const auto start = now(); arrived == 0 && now() - start < 100000000;) {
        asm volatile("{ .reg .pred open; mbarrier.test_wait.parity.shared::cta.b64 open, [%1], 0;\n"
                     "selp.u32 %0, 1, 0, open; }"
                     : "=r"(arrived)
                     : "r"(barrier_address)
                     : "memory");
    }
    for (size_t i = 0; i < out.size(); ++i) {
        out[i] = arrived != 0 ? box[i] : -1;
    }
}
#endif

/// The first block stirs `in` into `out`, which may overlap it. It takes a while, so that a missing edge shows.
extern "C" __global__ void mix(const unsigned* in, unsigned* out, unsigned count, unsigned salt) {
    const bool is_active = blockIdx.x == 0 && threadIdx.x < count;
    for (const long long start = clock64(); clock64() - start < salt % 4 * 2000;) {
    }
    const unsigned value = is_active ? out[threadIdx.x] * 31 + in[threadIdx.x] + salt + gridDim.x : 0;
    __syncthreads();
    if (is_active) {
        out[threadIdx.x] = value;
    }
}

extern "C" __global__ void count_down(int* counter) {
    --*counter;
}

/// Reads at once through the read-only path, and writes late. It shows a load that runs before the kernel ahead is
/// done.
extern "C" __global__ void relay(const unsigned* __restrict__ in, unsigned* __restrict__ out, unsigned count,
                                 unsigned salt) {
    const unsigned value = in[threadIdx.x % count] + __ldg(in);
    for (const long long start = clock64(); clock64() - start < salt % 4 * 2000;) {
    }
    if (blockIdx.x == 0 && threadIdx.x < count) {
        out[threadIdx.x] = value * 31 + salt;
    }
}

/// Only the last block works, and for some salts none does. The next kernel must still wait for the one before this.
extern "C" __global__ void mix_last(const unsigned* in, unsigned* out, unsigned count, unsigned salt) {
    if (salt % 3 == 0 || blockIdx.x + 1 != gridDim.x) {
        return;
    }
    const unsigned value = threadIdx.x < count ? out[threadIdx.x] * 29 + in[threadIdx.x] + salt : 0;
    __syncthreads();
    if (threadIdx.x < count) {
        out[threadIdx.x] = value;
    }
}

/// Every block reads, and then the last one writes. They meet in a cooperative launch, or else in one cluster.
extern "C" __global__ void mix_together(const unsigned* in, unsigned* out, unsigned count, unsigned salt) {
    const unsigned value = threadIdx.x < count ? out[threadIdx.x] * 23 + in[threadIdx.x] + salt : 0;
    if (const auto grid = cooperative_groups::this_grid(); grid.is_valid()) {
        grid.sync();
    } else {
#if __CUDA_ARCH__ >= 900
        cooperative_groups::this_cluster().sync();
#endif
    }
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x < count) {
        out[threadIdx.x] = value;
    }
}

/// It has no wait of its own, and loses a count if it runs beside another.
extern "C" __global__ void add_late(int* sum, unsigned milliseconds) {
    const int value = *sum;
    wait_for(nullptr, milliseconds);
    *sum = value + 1;
}
