__device__ void clear_row(float* row, int count) {
    for (int i = 0; i < count; ++i) {
        row[i] = 2;
    }
}
