#include <stddef.h>

__device__ float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

/// Computes `x * sigmoid(x)`.
__global__ void swish(const float* x, float* y, size_t count) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < count) {
        y[i] = x[i] * sigmoid(x[i]);
    }
}

__global__ void swish_gradient(const float* x, const float* y_gradient, float* x_gradient, size_t count) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < count) {
        const float s = sigmoid(x[i]);
        x_gradient[i] = y_gradient[i] * s * (1 + x[i] * (1 - s));
    }
}
