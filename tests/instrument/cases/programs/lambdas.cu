// One generic kernel, and lambdas that capture views.
// Flags: --extended-lambda -std=c++17
#include "common.cuh"

template <class Body>
__global__ void for_all(int n, Body body) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) body(i);
}

namespace {

template <class... Arrays>
__global__ void add_all(float* out, Arrays... arrays) {
    out[threadIdx.x] = (arrays[threadIdx.x] + ...);
}

struct View {
    float* data;
    int columns;
    __host__ __device__ float& operator()(int row, int column) const { return data[row * columns + column]; }
};

} // namespace

void axpy(int n, float a, const float* x, float* y) {
    for_all<<<(n + 127) / 128, 128>>>(n, [=] __device__(int i) { y[i] += a * x[i]; });
}

int main(int count, char** words) {
    const Faults fault{count, words};
    float* x = counting<float>(300);
    float* y = counting<float>(300, 11);
    // Fault capture: has 300 elements
    axpy(300 + fault("capture"), 2, x, y);
    const View from{y, 20};
    const View to{x, 15};
    for_all<<<3, 128>>>(300, [=] __host__ __device__(int i) { to(i % 20, i / 20) = from(i / 20, i % 20); });
    show("transposed", x, 300);
    // Fault pack: arrays#1[50]
    add_all<<<1, 50 + fault("pack")>>>(y, x, counting<int>(50));
    show("added", y, 300);
}
