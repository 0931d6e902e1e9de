__device__ void clear_row(float* row, int count) {
    for (int i = 0; i < count; ++i) {
        row[i] = 2;
    }
}

/// It is never called, but might be. With checks it would take more registers than any large block can have.
__device__ void sum_rows(float** rows, int index) {
    float* row[12];
    for (int i = 0; i < 12; ++i) {
        row[i] = rows[i];
    }
    for (int at = 0; at < index; ++at) {
        for (int i = 1; i < 12; ++i) {
            row[i][at] += row[i - 1][at];
        }
    }
}
