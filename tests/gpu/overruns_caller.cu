__device__ void clear_row(float* row, int count);

__global__ void across_sources(float* out, int count) {
    out[0] = 1;
    clear_row(out + 1, count - 1);
}
