#pragma once

template <class T>
__global__ void look_up(T* out, const T* table, const int* rows, int shift) {
    out[threadIdx.x] += table[rows[threadIdx.x] + shift];
}

/// Runs that template and a static kernel that has a namesake in main.cu. Returns how often that one has run.
int library_step(float* out, const float* table, const int* rows, int shift);
