// A recurrent network so small that the host cannot launch its kernels as fast as the device runs them. Each layer has
// its own parts of two large allocations, as in a trainer. It prints the seconds that its loop took, and a result.
#include "programs/common.cuh"

#include <chrono>

constexpr int width = 128;
constexpr int layers = 12;

struct Layer {
    const float* scale;
    const float* bias;
    float* hidden;
    float* mixed;
};

__global__ void mix(Layer layer, const float* state, int n) {
    const int i = threadIdx.x;
    if (i < n) layer.mixed[i] = layer.scale[i] * state[(i + 1) % n] + layer.bias[i];
}

__global__ void activate(float* out, const float* in, int n) {
    if (threadIdx.x < n) out[threadIdx.x] = tanhf(in[threadIdx.x]);
}

__global__ void blend(float* state, const float* hidden, const float* mixed, float rate, int n) {
    const int i = threadIdx.x;
    if (i < n) state[i] += rate * (hidden[i] - 0.01F * mixed[i] - state[i]);
}

__global__ void embed(float* state, const float* table, const int* tokens, int step, int n) {
    if (threadIdx.x < n) state[threadIdx.x] += 0.01F * table[tokens[step % 64] * n + threadIdx.x];
}

int main(int count, char** words) {
    const int steps = count > 1 ? std::atoi(words[1]) : 1000;
    const float* parameters = counting<float>(2 * layers * width, 3);
    float* activations = counting<float>(2 * layers * width);
    float* state = counting<float>(width, 5);
    const int* tokens = counting<int>(64, 16);
    const auto start = std::chrono::steady_clock::now();
    float first = 0;
    for (int step = 0; step < steps; ++step) {
        embed<<<1, width>>>(state, parameters, tokens, step, width);
        for (int i = 0; i < 2 * layers * width; i += 2 * width) {
            const Layer layer{parameters + i, parameters + i + width, activations + i, activations + i + width};
            mix<<<1, width>>>(layer, state, width);
            activate<<<1, width>>>(layer.hidden, layer.mixed, width);
            blend<<<1, width>>>(state, layer.hidden, layer.mixed, 0.1F, width);
        }
        CHECK(cudaMemcpy(&first, state, sizeof first, cudaMemcpyDeviceToHost));
    }
    std::printf("%f %g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), first);
}
