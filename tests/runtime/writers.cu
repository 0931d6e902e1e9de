// Kernels for the tests of CUBIND_DEBUG=races, nan and inf.

#include <cubind/device_span.hpp>

#include <cuda_fp8.h>
#include <stddef.h>

/// Writes the low `size` bytes of `bits` as element `index`.
template <class T>
__global__ void put(T* out, size_t index, unsigned long long bits, unsigned size) {
    for (unsigned i = 0; i < size; ++i) {
        reinterpret_cast<unsigned char*>(out)[index * size + i] = static_cast<unsigned char>(bits >> 8 * i);
    }
}

extern "C" __global__ void put_untyped(void* out, size_t index, float value) {
    static_cast<float*>(out)[index] = value;
}

struct Outputs {
    cubind::DeviceSpan<float> values;
    __half* more;
};

extern "C" __global__ void put_in_fields(Outputs outputs, size_t index, float value, unsigned short more) {
    outputs.values[index] = value;
    outputs.more[index] = __ushort_as_half(more);
}

struct Arena {
    float* values;
    int* slots;
};

/// As a float, -1 would be a NaN.
extern "C" __global__ void scatter(Arena arena, const int* index, float value) {
    arena.values[*index] = value;
    *arena.slots = -1;
}

/// Sets the last `count` of five elements, each in its own buffer.
extern "C" __global__ void put_in_five(float* a, float* b, float* c, float* d, float* e, int count, float value) {
    float* const all[] = {e, d, c, b, a};
    for (int i = 0; i < 5; ++i) {
        if (i < count) {
            *all[i] = value;
        }
    }
}

extern "C" __global__ void tally(int* total, int amount) {
    atomicAdd(total, amount);
}

/// A row of the grid sets `count` elements, and rows are `pitch` apart.
extern "C" __global__ void set_rows(int* data, int offset, int count, int pitch) {
    if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) {
        data[blockIdx.y * pitch + offset + i] = 1;
    }
}
