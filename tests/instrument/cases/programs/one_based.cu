// Arrays that count from 1, halos, pointers to an end, and pitched rows.
// Flags: -O3
#include "common.cuh"

__global__ void smooth(const double* u, double* v, int first, int last) {
    const int i = first + blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= last) v[i] = u[i - 1] + u[i] + u[i + 1];
}

__global__ void reverse_into(const double* begin, const double* end, double* out_end) {
    for (const double* at = begin + threadIdx.x; at < end; at += blockDim.x) out_end[-1 - (at - begin)] = *at;
}

__global__ void number_rows(char* rows, size_t pitch, int width) {
    if (threadIdx.x < width) reinterpret_cast<float*>(rows + blockIdx.x * pitch)[threadIdx.x] = blockIdx.x;
}

int main(int count, char** words) {
    const Faults fault{count, words};
    // Each fills whole blocks of the allocator, so the one ends where the next begins.
    const int n = 512;
    double* a = counting<double>(n);
    double* b = counting<double>(n);
    double* c = counting<double>(n);
    smooth<<<4, 128>>>(b - 1, c - 1, 2, n - 1);
    smooth<<<4, 128>>>(c - 33, b - 33, 34, n + 31); // As (1, 1) is in 32 rows.
    smooth<<<4, 128>>>(b + 1, a + 1, 0, n - 3);
    show("smoothed", a, n);
    reverse_into<<<1, 64>>>(a, a + n, b + n);
    show("reversed", b, n);

    double* odd = counting<double>(100);
    // Fault length: cannot launch smooth<<<1, 128>>>: with first = 1 and last = 99 it reads u[100], and 'u' has 100 elements
    smooth<<<1, 128>>>(odd, a, 1, 98 + fault("length"));
    show("odd", a, n);

    char* rows;
    size_t pitch;
    CHECK(cudaMallocPitch(&rows, &pitch, 30 * sizeof(float), 20));
    number_rows<<<20, 32>>>(rows, pitch, 30);
    show("last row", reinterpret_cast<float*>(rows + 19 * pitch), 30);
}
