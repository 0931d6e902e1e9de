// CUB's algorithms, which cut one block of temporary storage into parts.
// Flags: -std=c++17
#include "common.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

template <class Call>
void with_storage(Call call) {
    void* storage = nullptr;
    size_t bytes = 0;
    CHECK(call(storage, bytes));
    CHECK(cudaMalloc(&storage, bytes));
    CHECK(call(storage, bytes));
    CHECK(cudaFree(storage));
}

int main(int count, char** words) {
    const Faults fault{count, words};
    const int n = 100003;
    int* keys = counting<int>(n, 977);
    int* out = counting<int>(n);
    // Fault items: DeviceReduceKernel
    with_storage([&](void* at, size_t& size) { return cub::DeviceReduce::Sum(at, size, keys, out, n + fault("items")); });
    show("sum", out, 1);
    with_storage([&](void* at, size_t& size) { return cub::DeviceScan::ExclusiveSum(at, size, keys, out, n); });
    show("scan", out, n);
    with_storage([&](void* at, size_t& size) { return cub::DeviceRadixSort::SortKeys(at, size, keys, out, n); });
    show("sorted", out, n);
}
