// Device variables that the host and the kernels share, a table of functions, and a texture.
// Flags: -use_fast_math -maxrregcount=32
#include "common.cuh"

using Function = float (*)(float);
__device__ float twice(float x) { return 2 * x; }
__device__ float negated(float x) { return -x; }
__device__ Function functions[] = {twice, negated};

__constant__ float weights[4];
__device__ float* target;
__device__ float totals[32];

__global__ void apply(Function function, cudaTextureObject_t texture, const int* rows, int shift) {
    const int i = threadIdx.x;
    totals[i] += function(tex1Dfetch<float>(texture, i)) * weights[i % 4];
    // Fault pointer: @: apply wrote
    target[rows[i] + shift] = totals[i];
}

int main(int count, char** words) {
    const Faults fault{count, words};
    const float host_weights[] = {1, 2, 3, 4};
    float* out = counting<float>(32);
    Function chosen[2];
    CHECK(cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights));
    CHECK(cudaMemcpyToSymbol(target, &out, sizeof out));
    CHECK(cudaMemcpyFromSymbol(chosen, functions, sizeof chosen));

    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {counting<float>(32), cudaCreateChannelDesc<float>(), 32 * sizeof(float)};
    const cudaTextureDesc sampling{};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    const int* rows = counting<int>(32);
    for (Function function : chosen) apply<<<1, 32>>>(function, texture, rows, fault("pointer"));
    show("through the pointer", out, 32);
    void* address;
    CHECK(cudaGetSymbolAddress(&address, totals));
    show("by its address", static_cast<float*>(address), 32);
}
