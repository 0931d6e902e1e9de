extern "C" __global__ void advance(const float* in, float* out, float rate, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        out[i] += in[i] * rate;
    }
}

extern "C" __global__ void advance_in_strides(const float* in, float* out, float* rows, float rate, int count) {
    const int first = blockIdx.x * blockDim.x + threadIdx.x;
    const int stride = gridDim.x * blockDim.x;
    out[first] += in[first] * rate;
    for (int i = first; i < count; i += stride) {
        rows[i] = rate;
    }
}

extern "C" __global__ void linger(float* out, unsigned cycles) {
    for (const long long start = clock64(); cycles != 0 && clock64() - start < cycles;) {
    }
    out[threadIdx.x] += 1;
}

/// Keeps its multiprocessor busy, so that it is slow if its blocks are spread unevenly.
extern "C" __global__ void churn(float* values, int rounds) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 parts{values[i], 1, 2, 3};
    for (int round = 0; round < rounds; ++round) {
        parts = {parts.x * 0.5F + 1, parts.y * parts.x - 3, parts.z * 0.25F + parts.w, parts.w * 0.75F + parts.x};
    }
    values[i] = parts.x + parts.y + parts.z;
}
