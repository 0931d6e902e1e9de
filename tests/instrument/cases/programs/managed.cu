// Managed, pinned and registered memory, which the host reads with no copy.
#include "common.cuh"

__managed__ int histogram[8];

struct Samples {
    int* values;
    int count;
};

__global__ void tally(const Samples* samples, int bins) {
    // Fault variable: @: tally updated
    if (threadIdx.x < samples->count) atomicAdd(&histogram[samples->values[threadIdx.x] % bins], 1);
}

__global__ void scatter(int* out, const int* places, int shift) {
    // Fault managed: scatter wrote out[100], and 'out' has 100 elements
    // Fault pinned: @: scatter wrote out[100], and 'out' has 100 elements
    out[places[threadIdx.x] + shift] = threadIdx.x * 3;
}

int main(int count, char** words) {
    const Faults fault{count, words};
    const int* places = counting<int>(100);
    Samples* samples;
    CHECK(cudaMallocManaged(&samples, sizeof *samples));
    CHECK(cudaMallocManaged(&samples->values, 100 * sizeof(int)));
    samples->count = 100;
    scatter<<<1, 100>>>(samples->values, places, fault("managed"));
    tally<<<1, 128>>>(samples, 8 + 2 * fault("variable"));
    CHECK(cudaDeviceSynchronize());
    std::printf("managed: %d %d\n", samples->values[99], histogram[3]);

    int* pinned;
    CHECK(cudaMallocHost(&pinned, 100 * sizeof(int)));
    scatter<<<1, 100>>>(pinned, places, fault("pinned"));
    CHECK(cudaStreamSynchronize(nullptr));
    std::printf("pinned: %d\n", pinned[99]);
    CHECK(cudaFreeHost(pinned));

    std::vector<int> ordinary(100);
    int* mapped;
    CHECK(cudaHostRegister(ordinary.data(), 100 * sizeof(int), cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&mapped, ordinary.data(), 0));
    scatter<<<1, 100>>>(mapped, places, 0);
    CHECK(cudaDeviceSynchronize());
    std::printf("registered: %d\n", ordinary[99]);
}
