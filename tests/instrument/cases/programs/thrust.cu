// Thrust beside a program's own kernels, with a __constant__ variable and a struct that holds a pointer.
// Flags: --extended-lambda
#include "common.cuh"

#include <thrust/device_vector.h>
#include <thrust/sort.h>

__constant__ float gain;

struct Field {
    float* values;
    int count;
};

static __global__ void amplify(Field field) {
    if (threadIdx.x < field.count) field.values[threadIdx.x] *= gain;
}

int main(int count, char** words) {
    const Faults fault{count, words};
    thrust::device_vector<float> vector(100);
    float* values = vector.data().get();
    const float number = 3;
    CHECK(cudaMemcpyToSymbol(gain, &number, sizeof number));
    const thrust::counting_iterator<int> zero(0);
    // Fault body: [100], and
    thrust::for_each_n(zero, 100 + fault("body"), [=] __device__(int i) { values[i] = 100 - i; });
    // Fault field: field.values[100], and 'field.values' has 100 elements
    amplify<<<1, 128>>>({values, 100 + fault("field")});
    thrust::sort(vector.begin(), vector.end());
    show("sorted", values, 100);
    std::printf("%g\n", thrust::reduce(vector.rbegin(), vector.rend()));
}
