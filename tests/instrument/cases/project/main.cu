// A program of two sources, which the tests build in many ways. Its faults are as in ../programs/common.cuh.
#include "../programs/common.cuh"
#include "shared.cuh"

#ifdef __CUDACC_RDC__
__device__ int steps;
__device__ void store(float* out, int index);
__global__ void child(float* out) { out[threadIdx.x] += 0.5F; }
#endif

// Fault library: shared.cuh:5: look_up<float> read table[50], and 'table' has 50 elements
// Fault main: step wrote out[50], and 'out' has 50 elements
static __global__ void step(const int* rows, float* out) {
    out[rows[threadIdx.x]] = threadIdx.x;
#ifdef __CUDACC_RDC__
    store(out, threadIdx.x);
    if (threadIdx.x == 0) child<<<1, 50, 0, cudaStreamTailLaunch>>>(out);
#endif
}

int main(int count, char** words) {
    const Faults fault{count, words};
    float* out = counting<float>(50);
    const float* table = counting<float>(50, 7);
    const int* rows = counting<int>(51);
    step<<<1, 50>>>(rows + fault("main"), out);
    look_up<<<1, 50>>>(out, table, rows, 0);
    std::printf("%d\n", library_step(out, table, rows, 0));
    std::printf("%d\n", library_step(out, table, rows, fault("library")));
    show("out", out, 50);
}
