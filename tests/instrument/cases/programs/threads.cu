// Several threads with a default stream each, and then a reset of the device.
// Flags: --default-stream per-thread
#include "common.cuh"

#include <thread>

__device__ int launches;

// Fault thread: permute read out[100], and 'out' has 100 elements
// Fault before_reset: permute read out[100]
// Fault after_reset: permute read out[100]
// Fault with_config: permute read out[100]
__global__ void permute(int* out, const int* places, int shift) {
    out[places[threadIdx.x] + shift] += threadIdx.x;
    if (threadIdx.x == 0) atomicAdd(&launches, 1);
}

int main(int count, char** words) {
    const Faults fault{count, words};
    const int* places = counting<int>(100);
    int last[8];
    std::vector<std::thread> threads;
    for (int t = 0; t < 8; ++t) {
        threads.emplace_back([&, t] {
            for (int round = 0; round < 5; ++round) {
                const int size = 100 + 50 * ((t + round) % 3);
                int* out;
                CHECK(cudaMalloc(&out, size * sizeof(int)));
                CHECK(cudaMemsetAsync(out, 0, size * sizeof(int)));
                for (int i = 0; i <= 10 * t; ++i) permute<<<1, 100>>>(out, places, size - 100 + (t == 3 && fault("thread")));
                CHECK(cudaMemcpy(&last[t], out + size - 1, sizeof(int), cudaMemcpyDeviceToHost));
                CHECK(cudaFree(out));
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    for (int value : last) std::printf("%d\n", value);

    // Stream 0 is this thread's own, so it can be captured.
    int* out = counting<int>(100);
    cudaGraph_t graph;
    size_t nodes = 0;
    cudaLaunchConfig_t config{1, 100};
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    permute<<<1, 100>>>(out, places, 0);
    CHECK(cudaLaunchKernelEx(&config, permute, out, places, 0));
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
    std::printf("%zu nodes\n", nodes);
    CHECK(cudaLaunchKernelEx(&config, permute, out, places, fault("with_config")));

    permute<<<1, 100>>>(out, places, fault("before_reset"));
    CHECK(cudaDeviceReset());
    out = counting<int>(100);
    permute<<<1, 100>>>(out, counting<int>(100), fault("after_reset"));
    show("after the reset", out, 100);
    int total;
    CHECK(cudaMemcpyFromSymbol(&total, launches, sizeof total));
    std::printf("%d\n", total);
}
