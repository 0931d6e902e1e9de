// One allocation that is cut into parts, and memory from a stream's pool.
// Flags: -std=c++14
#include "common.cuh"

#if __has_include(<cubind/bounds.hpp>)
#include <cubind/bounds.hpp>
#define NAME_PART(part, count) const cubind::Bounds part##_bounds(part, count, #part)
#else
#define NAME_PART(part, count)
#endif

struct Layer {
    const float* weights;
    float* out;
    int width;
};

__global__ void forward(Layer layer, int extra) {
    const int i = threadIdx.x;
    // Fault part: extra = 1 it writes layer.out[96], and 'layer.out' has 96 elements
    if (i < layer.width + extra) layer.out[i] = 2 * layer.weights[i % layer.width];
}

__global__ void gather(const float* table, const int* rows, float* out, int shift) {
    // Fault part_by_data: gather read table[96]
    // Fault stream_pool: @: gather read table[100], and 'table' has 100 elements
    out[threadIdx.x] = table[rows[threadIdx.x] + shift];
}

int main(int count, char** words) {
    const Faults fault{count, words};
    float* pool = counting<float>(1000);
    int* rows = counting<int>(100);
    float* weights = pool + 4;
    float* hidden = weights + 96;
    float* output = hidden + 96;
    {
        NAME_PART(weights, 96);
        NAME_PART(hidden, 96);
        forward<<<1, 128>>>({weights, hidden, 96}, fault("part"));
        gather<<<1, 96>>>(weights, rows, output, fault("part_by_data"));
        forward<<<1, 128>>>({hidden, output, 96}, 0);
    }
    forward<<<1, 512>>>({pool + 500, weights, 300}, 0);
    show("pool", pool, 1000);

    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    // The pool gives one address again and again, each time with another size.
    for (int size : {100, 400, 100, 900}) {
        float* scratch;
        CHECK(cudaMallocAsync(&scratch, size * sizeof(float), stream));
        forward<<<1, 1024, 0, stream>>>({pool, scratch, size}, 0);
        gather<<<1, 100, 0, stream>>>(scratch, rows, pool, size - 100 + fault("stream_pool"));
        CHECK(cudaFreeAsync(scratch, stream));
    }
    show("stream pool", pool, 1000);
}
