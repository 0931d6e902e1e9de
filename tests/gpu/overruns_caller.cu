__device__ void clear_row(float* row, int count);
__device__ void sum_rows(float** rows, int index);

__global__ void across_sources(float* out, int count) {
    if (threadIdx.x != 0) {
        return;
    }
    if (count < 0) {
        sum_rows(reinterpret_cast<float**>(out), -count);
    }
    out[0] = 1;
    clear_row(out + 1, count - 1);
}
