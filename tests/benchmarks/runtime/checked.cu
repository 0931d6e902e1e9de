__device__ void stream_one(const float* input, float* output, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        output[i] = input[i] * 2.5F + 1;
    }
}

__device__ void smooth_one(const float* input, float* output, int side) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
        const int i = y * side + x;
        output[i] = 0.2F * (input[i] + input[i - 1] + input[i + 1] + input[i - side] + input[i + side]);
    }
}

extern "C" __global__ void streaming(const float* input, float* output, int count) {
    stream_one(input, output, count);
}

extern "C" __global__ void stencil(const float* input, float* output, int side) {
    smooth_one(input, output, side);
}

extern "C" __global__ void naive_product(const float* a, const float* b, float* c, int side) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < side && column < side) {
        float sum = 0;
        for (int k = 0; k < side; ++k) {
            sum += a[row * side + k] * b[k * side + column];
        }
        c[row * side + column] = sum;
    }
}

/// For blocks of 16 by 16, and a side that they divide.
extern "C" __global__ void tiled_product(const float* a, const float* b, float* c, int side) {
    constexpr int tile = 16;
    __shared__ float left[tile][tile];
    __shared__ float right[tile][tile];
    const int column = blockIdx.x * tile + threadIdx.x;
    const int row = blockIdx.y * tile + threadIdx.y;
    float sum = 0;
    for (int start = 0; start < side; start += tile) {
        left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
        __syncthreads();
        for (int k = 0; k < tile; ++k) {
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        }
        __syncthreads();
    }
    c[row * side + column] = sum;
}

/// As the parameters of a library's kernel are: pointers among numbers, at two levels.
struct Params {
    int size;
    struct {
        const float* input;
        float* output;
    } buffers;
};

extern "C" __global__ void streaming_struct(Params params) {
    stream_one(params.buffers.input, params.buffers.output, params.size);
}

extern "C" __global__ void stencil_struct(Params params) {
    smooth_one(params.buffers.input, params.buffers.output, params.size);
}

/// Each row of 65,536 elements has an allocation of its own, and every thread looks up two of them.
extern "C" __global__ void streaming_table(const float* const* inputs, float* const* outputs, int count) {
    stream_one(inputs[blockIdx.y], outputs[blockIdx.y], count);
}

/// The rows are parts of one allocation, and every thread looks up four of them.
extern "C" __global__ void stencil_table(const float* const* input, float* const* output, int side) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
        output[y][x] = 0.2F * (input[y][x] + input[y][x - 1] + input[y][x + 1] + input[y - 1][x] + input[y + 1][x]);
    }
}
