#include "shared.cuh"

#ifdef __CUDACC_RDC__
extern __device__ int steps;

__device__ void store(float* out, int index) { out[index] += 0.5F; }
#else
static __device__ int steps;
#endif

static __global__ void step(const int* rows, float* out) {
    out[rows[threadIdx.x]] *= 2;
    if (threadIdx.x == 0) ++steps;
}

int library_step(float* out, const float* table, const int* rows, int shift) {
    look_up<<<1, 50>>>(out, table, rows, shift);
    step<<<1, 50>>>(rows, out);
    int count = 0;
    cudaMemcpyFromSymbol(&count, steps, sizeof count);
    return count;
}
