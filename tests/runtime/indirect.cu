// Kernels that reach memory which is not one of their arguments: through other pointers, or on the stack.

#include <cubind/device_span.hpp>

struct Target {
    int* place;
};

__device__ int* remembered;

__global__ void through_struct(Target target, int value) {
    *target.place = value;
}

__global__ void through_table(int* const* table, int value) {
    *table[0] = value;
}

__global__ void through_variable(int value) {
    *remembered = value;
}

__device__ __noinline__ int descend(int depth, const volatile int* above) {
    volatile int own[16];
    own[depth % 16] = *above;
    return depth == 0 ? 0 : descend(depth - 1, &own[depth % 16]) + own[depth % 16];
}

__global__ void recurse(cubind::DeviceSpan<int> out, int depth) {
    const volatile int one = 1;
    out.as<unsigned>()[0] = descend(depth, &one);
}
