// cuBLAS between a program's own kernels, on one stream.
// Flags: -lcublas -cudart shared
#include "common.cuh"

#include <cublas_v2.h>

__global__ void add_bias(float* matrix, const float* bias, int rows) {
    matrix[blockIdx.x * rows + threadIdx.x] += bias[blockIdx.x];
}

int main(int count, char** words) {
    const Faults fault{count, words};
    const int n = 30;
    float* a = counting<float>(n * n, 5);
    float* product = counting<float>(n * n);
    const float* bias = counting<float>(n - fault("bias"));
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cublasHandle_t handle;
    const float one = 1;
    const float zero = 0;
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    // Fault bias: bias[29], and 'bias' has 29 elements
    add_bias<<<n, n, 0, stream>>>(a, bias, n);
    std::printf("%d\n", cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a, n, a, n, &zero, product, n));
    add_bias<<<n, n, 0, stream>>>(product, bias, n);
    show("product", product, n * n);
    cublasDestroy(handle);
}
