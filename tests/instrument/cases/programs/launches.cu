// Each way to launch, and the launches that the CUDA runtime refuses.
#include "common.cuh"

// Fault by_address: look_up read table[64], and 'table' has 64 elements
// Fault by_handle: look_up read table[64]
// Fault in_clusters: look_up read table[64]
// Fault with_policy: look_up read table[64]
// Fault never_waits: look_up read table[64]
__global__ void look_up(int* out, const int* table, const int* rows, int shift) {
    atomicAdd(&out[threadIdx.x], table[rows[threadIdx.x] + shift]);
}

__global__ void through_shared(int* values, int words) {
    extern __shared__ int room[];
    room[words - 1 - threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = room[words - 64 + threadIdx.x];
}

__global__ void say_hello() { printf("hello from a kernel with no parameters\n"); }

void show_error(const char* name) { std::printf("%s: %s\n", name, cudaGetErrorName(cudaGetLastError())); }

int main(int count, char** words) {
    const Faults fault{count, words};
    int* out = counting<int>(64);
    int* table = counting<int>(64, 9);
    int* rows = counting<int>(64);
    int shift = fault("by_address");
    void* arguments[] = {&out, &table, &rows, &shift};
    CHECK(cudaLaunchKernel(reinterpret_cast<void*>(look_up), 1, 64, arguments));
#if CUDART_VERSION >= 13000
    cudaKernel_t handle;
    CHECK(cudaGetKernel(&handle, look_up));
#else
    const auto handle = look_up;
#endif
    shift = fault("by_handle");
    CHECK(cudaLaunchKernel(reinterpret_cast<void*>(handle), 1, 64, arguments));

    cudaLaunchAttribute attributes[2]{};
    attributes[0].id = cudaLaunchAttributeClusterDimension;
    attributes[0].val.clusterDim = {2, 1, 1};
    attributes[1].id = cudaLaunchAttributeAccessPolicyWindow;
    attributes[1].val.accessPolicyWindow = {table, 256, 1, cudaAccessPropertyStreaming, cudaAccessPropertyNormal};
    cudaLaunchConfig_t config{4, 64, 0, nullptr, attributes, 1};
    CHECK(cudaLaunchKernelEx(&config, look_up, out, table, rows, fault("in_clusters")));
    config.numAttrs = 2;
    CHECK(cudaLaunchKernelEx(&config, look_up, out, table, rows, fault("with_policy")));
    say_hello<<<1, 1>>>();
    show("looked up", out, 64);

    look_up<<<0, 64>>>(out, table, rows, 0);
    show_error("no blocks");
    look_up<<<1, 2048>>>(out, table, rows, 0);
    show_error("too many threads");
    config.gridDim = 3;
    cudaLaunchKernelEx(&config, look_up, out, table, rows, 0);
    show_error("half a cluster");
    through_shared<<<1, 64, 80000>>>(out, 20000);
    show_error("too much shared memory");
    CHECK(cudaFuncSetAttribute(through_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 80000));
    // Fault shared: shared_bytes is 79996
    through_shared<<<1, 64, 80000 - 4 * fault("shared")>>>(out, 20000);
    show("reversed", out, 64);

    look_up<<<1, 64>>>(out, table, rows, fault("never_waits"));
}
