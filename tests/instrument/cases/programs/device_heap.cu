// Memory that kernels allocate, and pointers to shared and local memory that travel like any other.
// Flags: -G
#include "common.cuh"

__global__ void allocate(int** blocks) {
    const int size = 4 + threadIdx.x;
    blocks[threadIdx.x] = static_cast<int*>(malloc(size * sizeof(int)));
    for (int i = 0; i < size; ++i) blocks[threadIdx.x][i] = i;
}

__device__ __noinline__ void add_to(int* sum, const int* values, int count) {
    // Fault call: @: collect read
    for (int i = 0; i < count; ++i) *sum += values[i];
}

__global__ void collect(int** blocks, const int* given, int given_count, int* out) {
    __shared__ int shared[32];
    int local[3] = {1, 2, 3};
    shared[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int* sum = new int(0);
    add_to(sum, blocks[threadIdx.x], 4 + threadIdx.x);
    add_to(sum, shared, 32);
    add_to(sum, local, 3);
    add_to(sum, given, given_count);
    out[threadIdx.x] = *sum;
    delete sum;
    free(blocks[threadIdx.x]);
}

int main(int count, char** words) {
    const Faults fault{count, words};
    CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    int** blocks;
    CHECK(cudaMalloc(&blocks, 32 * sizeof(int*)));
    int* out = counting<int>(32);
    allocate<<<1, 32>>>(blocks);
    collect<<<1, 32>>>(blocks, counting<int>(9), 9 + fault("call"), out);
    show("sums", out, 32);
}
