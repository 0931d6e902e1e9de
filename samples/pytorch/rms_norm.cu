// RMSNorm over the last axis: y = x / sqrt(mean(x * x) + epsilon) * weight. Each block takes one row, and sums in
// float.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int kThreads = 128;

/// The sum of every thread's value, for all of them.
__device__ float block_sum(float value) {
    __shared__ float warps[kThreads / 32];
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        value += __shfl_xor_sync(~0U, value, lanes);
    }
    if (threadIdx.x % 32 == 0) {
        warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    float sum = 0;
    for (const float each : warps) {
        sum += each;
    }
    return sum;
}

/// The rows of `x` are `stride` elements apart. `scales` gets each row's factor, for the backward pass.
template <class T>
__global__ void forward(const T* x, long stride, const T* weight, T* y, float* scales, int width, float epsilon) {
    x += blockIdx.x * stride;
    y += blockIdx.x * long{width};
    float squares = 0;
    for (int i = threadIdx.x; i < width; i += kThreads) {
        squares += float(x[i]) * float(x[i]);
    }
    const float scale = rsqrtf(block_sum(squares) / width + epsilon);
    for (int i = threadIdx.x; i < width; i += kThreads) {
        y[i] = T(float(x[i]) * scale * float(weight[i]));
    }
    if (threadIdx.x == 0) {
        scales[blockIdx.x] = scale;
    }
}

/// Every row adds to `weight_gradient`, which must start as zeros.
template <class T>
__global__ void backward(const T* y_gradient, const T* x, long stride, const T* weight, const float* scales,
                         T* x_gradient, float* weight_gradient, int width) {
    x += blockIdx.x * stride;
    y_gradient += blockIdx.x * long{width};
    x_gradient += blockIdx.x * long{width};
    const float scale = scales[blockIdx.x];
    float products = 0;
    for (int i = threadIdx.x; i < width; i += kThreads) {
        products += float(y_gradient[i]) * float(weight[i]) * float(x[i]);
    }
    const float correction = block_sum(products) * scale * scale / width;
    for (int i = threadIdx.x; i < width; i += kThreads) {
        x_gradient[i] = T(scale * (float(y_gradient[i]) * float(weight[i]) - float(x[i]) * correction));
        atomicAdd(&weight_gradient[i], float(y_gradient[i]) * float(x[i]) * scale);
    }
}
