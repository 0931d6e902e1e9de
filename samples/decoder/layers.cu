// All of a transformer decoder but its matrix products. Each row is one sequence of the batch.

#include <cuda_fp16.h>

constexpr int kHeadSize = 64;
/// How many positions one block of `attend` covers.
constexpr int kChunk = 32;
/// A chunk's weighted values, its highest score, and the sum of its weights.
constexpr int kPartialSize = kHeadSize + 2;

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}

__device__ float warp_max(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
    }
    return value;
}

/// Stands in for trained weights: evenly spread over `middle - spread` to `middle + spread`.
template <class T>
__global__ void randomize(T* values, size_t count, unsigned seed, float middle, float spread) {
    if (const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count) {
        unsigned bits = (unsigned(i) + seed * 0x9e3779b9U) * 0x85ebca6bU;
        bits = (bits ^ bits >> 15) * 0xc2b2ae35U;
        values[i] = middle + spread * (float((bits ^ bits >> 13) >> 8) / (1 << 23) - 1);
    }
}

/// A block for each row, and a thread for each column.
template <class T>
__global__ void embed(const int* tokens, const T* words, const T* place, T* x) {
    x[blockIdx.x * blockDim.x + threadIdx.x] =
        float(words[size_t(tokens[blockIdx.x]) * blockDim.x + threadIdx.x]) + float(place[threadIdx.x]);
}

/// Layer normalisation. A block for each row, and a thread for each column.
template <class T>
__global__ void normalize(const T* x, const T* gain, const T* shift, T* out) {
    __shared__ float2 sums[32];
    const float scale = gain[threadIdx.x];
    const float offset = shift[threadIdx.x];
    const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned lane = threadIdx.x % 32;
    const float value = x[at];
    const float2 ours{warp_sum(value), warp_sum(value * value)};
    if (lane == 0) {
        sums[threadIdx.x / 32] = ours;
    }
    __syncthreads();
    const float2 part = lane < blockDim.x / 32 ? sums[lane] : float2{};
    const float mean = warp_sum(part.x) / blockDim.x;
    const float variance = warp_sum(part.y) / blockDim.x - mean * mean;
    out[at] = (value - mean) * rsqrtf(variance + 1e-5F) * scale + offset;
}

/// Appends the newest key and value to the cache, and attends to one chunk of it. The grid is heads by chunks by rows,
/// and a block is a warp for each position. `qkv` is [row][query, key, value][column], and `cache` is
/// [position][row][key, value][column], with room for `most_rows`.
template <class T>
__global__ void attend(const T* qkv, T* cache, float* partials, int length, int most_rows) {
    __shared__ float scores[kChunk];
    __shared__ float values[kChunk][kHeadSize + 1];
    const int width = gridDim.x * kHeadSize;
    const int position = blockIdx.y * kChunk + threadIdx.y;
    const T* query = qkv + blockIdx.z * 3 * width + blockIdx.x * kHeadSize;
    T* cached = cache + (size_t(position) * most_rows + blockIdx.z) * 2 * width + blockIdx.x * kHeadSize;
    const T* key = position == length - 1 ? query + width : cached;
    float score = 0;
    for (int i = threadIdx.x; i < kHeadSize; i += 32) {
        const T key_part = position < length ? key[i] : T(0);
        const T value_part = position < length ? key[width + i] : T(0);
        if (position == length - 1) {
            cached[i] = key_part;
            cached[width + i] = value_part;
        }
        score += float(query[i]) * float(key_part);
        values[threadIdx.y][i] = value_part;
    }
    score = warp_sum(score) * rsqrtf(kHeadSize);
    if (threadIdx.x == 0) {
        scores[threadIdx.y] = position < length ? score : -INFINITY;
    }
    __syncthreads();

    const float highest = warp_max(scores[threadIdx.x]);
    const float weight = __expf(scores[threadIdx.x] - highest);
    const float total = warp_sum(weight);
    float* partial = partials + ((blockIdx.z * gridDim.x + blockIdx.x) * gridDim.y + blockIdx.y) * kPartialSize;
    for (int i = threadIdx.y; i < kHeadSize; i += kChunk) {
        const float sum = warp_sum(weight * values[threadIdx.x][i]);
        if (threadIdx.x == 0) {
            partial[i] = sum;
        }
    }
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        partial[kHeadSize] = highest;
        partial[kHeadSize + 1] = total;
    }
}

/// Joins the chunks of `attend`. A block for each head of each row, and a thread for each of its columns.
template <class T>
__global__ void combine(const float* partials, T* out, int length) {
    const int chunks = (length + kChunk - 1) / kChunk;
    const float* partial = partials + blockIdx.x * chunks * kPartialSize;
    float highest = -INFINITY;
    float sum = 0;
    float total = 0;
#pragma unroll 4
    for (int chunk = 0; chunk < chunks; ++chunk, partial += kPartialSize) {
        const float next = fmaxf(highest, partial[kHeadSize]);
        const float old_weight = __expf(highest - next);
        const float weight = __expf(partial[kHeadSize] - next);
        sum = sum * old_weight + partial[threadIdx.x] * weight;
        total = total * old_weight + partial[kHeadSize + 1] * weight;
        highest = next;
    }
    out[blockIdx.x * kHeadSize + threadIdx.x] = sum / total;
}

/// What a product's epilogue does, as a pass of its own.
template <class T>
__global__ void finish(const T* sums, const T* bias, T* out, int columns, bool has_gelu, bool accumulates) {
    if (const int column = blockIdx.x * blockDim.x + threadIdx.x; column < columns) {
        const int at = blockIdx.y * columns + column;
        float value = float(sums[at]) + float(bias[column]);
        if (has_gelu) {
            value *= 0.5F * (1 + tanhf(0.7978845608F * (value + 0.044715F * value * value * value)));
        }
        out[at] = accumulates ? value + float(out[at]) : value;
    }
}

/// Takes the likeliest token. A block for each row.
template <class T>
__global__ void pick(const T* logits, int* tokens, int count) {
    __shared__ float highest[32];
    __shared__ int choice;
    float best = -INFINITY;
    int token = 0;
#pragma unroll 16
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const float logit = logits[size_t(blockIdx.x) * count + i];
        token = logit > best ? i : token;
        best = fmaxf(best, logit);
    }
    const float warps_best = warp_max(best);
    if (threadIdx.x % 32 == 0) {
        highest[threadIdx.x / 32] = warps_best;
    }
    if (threadIdx.x == 0) {
        choice = count - 1;
    }
    __syncthreads();
    if (best == warp_max(threadIdx.x % 32 < blockDim.x / 32 ? highest[threadIdx.x % 32] : -INFINITY)) {
        atomicMin(&choice, token);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        tokens[blockIdx.x] = choice;
    }
}
