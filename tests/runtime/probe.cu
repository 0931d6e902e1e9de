// On a GPU these kernels report how they were launched. The stand-in knows that without running them.

#include "drivers/launch_log.hpp"

#include <cubind/device_span.hpp>

#include <cuda.h>
#include <stddef.h>

__device__ int seeds[4] = {1, -2, 300};
__constant__ float gain = 1.5f;
__device__ int offset = -7;
__device__ double unset;

/// The address of a `LaunchLog`, which the recorder sets when the module is loaded.
__device__ unsigned long long launch_log;

namespace {

__device__ bool is_first_thread() {
    return (blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y | threadIdx.z) == 0;
}

/// Lets a kernel be a dependent launch.
__device__ void await_kernel_ahead() {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

__device__ unsigned char* append(unsigned char* place, const void* bytes, unsigned size) {
#pragma unroll 1
    for (unsigned i = 0; i < size; ++i) {
        *place++ = static_cast<const unsigned char*>(bytes)[i];
    }
    return place;
}

__device__ void put(unsigned* axes, dim3 size) {
    axes[0] = size.x;
    axes[1] = size.y;
    axes[2] = size.z;
}

template <size_t length, class... Arguments>
__device__ void report(const char (&kernel)[length], const Arguments&... arguments) {
    auto* const log = reinterpret_cast<cubind::test::LaunchLog*>(launch_log);
    if (log == nullptr || !is_first_thread()) {
        return;
    }
    cubind::test::LoggedLaunch& launch = log->launches[atomicAdd(&log->count, 1) % log->capacity];
    for (size_t i = 0; i < length; ++i) {
        launch.kernel[i] = kernel[i];
    }
    put(launch.grid, gridDim);
    put(launch.block, blockDim);
    put(launch.cluster, {0, 0, 0});
#if __CUDA_ARCH__ >= 900
    if (__clusterDimIsSpecified()) {
        put(launch.cluster, __clusterDim());
    }
#endif
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(launch.shared_bytes));
    unsigned char* place = launch.arguments;
    ((*place = sizeof arguments, place = append(place + 1, &arguments, sizeof arguments)), ...);
    *place = 0;
}

} // namespace

/// A null input counts as zero, and a null output is not written.
extern "C" __global__ void step(const int* input, int* output, int value) {
    report("step", input, output, value);
    if (output != nullptr && is_first_thread()) {
        *output = (input != nullptr ? *input : 0) + value;
    }
}

extern "C" __global__ void mark(int value) {
    await_kernel_ahead();
    report("mark", value);
}

extern "C" __global__ void literals(float real, char letter, size_t count) {
    report("literals", real, letter, count);
}

extern "C" __global__ void spanned(cubind::DeviceSpan<int> values) {
    report("spanned", values);
}

extern "C" __global__ void ranged(const int* begin, const int* end) {
    report("ranged", begin, end);
}

extern "C" __global__ void __launch_bounds__(128) bounded() {
    report("bounded");
}

/// Has 1 KiB of static shared memory, and writes back the value that it reads.
extern "C" __global__ void tiled(int* output) {
    __shared__ volatile int tile[256];
    await_kernel_ahead();
    report("tiled", output);
    if (output != nullptr && is_first_thread()) {
        tile[blockDim.x % 256] = *output;
        *output = tile[blockDim.x % 256];
    }
}

/// Reads before its own wait.
extern "C" __global__ void late(int* output) {
    const int early = *output;
    await_kernel_ahead();
    *output = early;
}

extern "C" __global__ void sampled(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
    report("sampled", texture, surface);
}

extern "C" __global__ void mapped(const __grid_constant__ CUtensorMap map) {
    report("mapped", map);
}

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void __cluster_dims__(2, 1, 1) paired() {
    report("paired");
}

extern "C" __global__ void __cluster_dims__(16, 1, 1) crowded() {
    report("crowded");
}

#if __CUDACC_VER_MAJOR__ >= 13
/// Reports nothing, since it sees a grid of blocks where the launch gave one of clusters.
extern "C" __global__ void __block_size__((32, 2, 1), (2, 2, 1)) shaped() {}
#endif
#endif
