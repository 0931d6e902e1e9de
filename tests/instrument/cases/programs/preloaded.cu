// A kernel waits for a later one, which the program has loaded ahead as the driver requires.
#include "common.cuh"

/// Gives up after two seconds or so, and says whether the flag was set.
__global__ void consume(volatile int* flag, int* out) {
    for (const long long start = clock64(); *flag == 0 && clock64() - start < 4'000'000'000;) {
    }
    *out = *flag;
}

__global__ void produce(int* flag) { *flag = 7; }

int main() {
    int* flag = counting<int>(1);
    int* out = counting<int>(1);
    CHECK(cudaMemset(flag, 0, sizeof(int)));
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, consume));
    CHECK(cudaFuncGetAttributes(&attributes, produce));
    cudaStream_t first, second;
    CHECK(cudaStreamCreate(&first));
    CHECK(cudaStreamCreate(&second));
    consume<<<1, 1, 0, first>>>(flag, out);
    produce<<<1, 1, 0, second>>>(flag);
    show("received", out, 1);
}
