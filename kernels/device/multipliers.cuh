#pragma once

// What a thread of the tiled product does with the slices in shared memory. It holds two sets of operands, so that it
// can `read` one while it does `multiply` with the other, and at the end it hands over its sums as patches.

#include "fragments.cuh"

/// A thread's rows or columns come in fours, `Gap` apart, so that a warp's reads meet no bank twice.
template <int Gap, class S, int Count>
__device__ void read_fours(S (&values)[Count], const S* from) {
#pragma unroll
    for (int i = 0; i < Count; i += 4) {
        const auto four = *reinterpret_cast<const Pack<S, 4>*>(from + i / 4 * Gap);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            values[i + j] = four.at[j];
        }
    }
}

/// Plain multiply-adds, a term at a time. A warp is 4 lanes down and 8 across.
template <class S, class Shape>
class Multiplier {
public:
    static constexpr int terms = 1;

    __device__ void read(int set, const S* lhs, const S* rhs) {
        read_fours<PatchShape::rows>(a_[set], lhs + corner(0).y + lane_row());
        read_fours<PatchShape::columns>(b_[set], rhs + corner(0).x + lane_column());
    }

    __device__ void multiply(int set) {
#pragma unroll
        for (int i = 0; i < Shape::thread_rows; ++i) {
#pragma unroll
            for (int step = 0; step < Shape::thread_columns; ++step) {
                // Turning at the end of each row lets every multiply reuse an operand of the one before.
                const int j = i % 2 == 0 ? step : Shape::thread_columns - 1 - step;
                sums_[i][j] += a_[set][i] * b_[set][j];
            }
        }
    }

    __device__ static int2 corner(int patch) {
        constexpr int warps_across = Shape::columns / Shape::thread_columns / 8;
        const int warp = threadIdx.x / 32;
        return {warp % warps_across * 8 * Shape::thread_columns + patch % across * PatchShape::columns,
                warp / warps_across * 4 * Shape::thread_rows + patch / across * PatchShape::rows};
    }

    template <class Put>
    __device__ void put_patch(int patch, Put put) const {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const S* const four = &sums_[patch / across * 4 + i][patch % across * 4];
            put(lane_row() + i, lane_column(), Pack<S, 4>{{four[0], four[1], four[2], four[3]}});
        }
    }

private:
    static constexpr int across = Shape::thread_columns / 4;

    __device__ static int lane_row() { return (threadIdx.x % 32 / 16 * 2 + threadIdx.x % 2) * 4; }
    __device__ static int lane_column() { return threadIdx.x / 2 % 8 * 4; }

    S a_[2][Shape::thread_rows];
    S b_[2][Shape::thread_columns];
    S sums_[Shape::thread_rows][Shape::thread_columns] = {};
};

/// Adds a 16 x 4 by 4 x 8 product to four sums a lane.
__device__ inline void multiply_doubles(double* sums, double upper, double lower, double b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(upper), "d"(lower), "d"(b));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[2 * half]), "+d"(sums[2 * half + 1])
            : "d"(half == 0 ? upper : lower), "d"(b));
    }
#else
    // These tensor cores have no f64, so the host never chooses this instance.
    __trap();
#endif
}

/// Tensor cores, which round as f64 multiply-adds do. The warps are 2 down, and each has 32 columns. A step takes
/// every fourth term of the slice, which keeps the lanes' reads in different banks.
template <int Side, int Stages, int Blocks>
class Multiplier<double, DoubleShape<Side, Stages, Blocks>> {
public:
    static constexpr int terms = 4;

    __device__ void read(int set, const double* lhs, const double* rhs) {
        const int own =
            threadIdx.x % 4 * 4 * (Side + DoubleShape<Side, Stages, Blocks>::padding) + threadIdx.x % 32 / 4;
#pragma unroll
        for (int i = 0; i < 2 * patches; ++i) {
            a_[set][i] = lhs[own + corner(0).y + i * 8];
        }
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            b_[set][j] = rhs[own + corner(0).x + j * 8];
        }
    }

    __device__ void multiply(int set) {
#pragma unroll
        for (int i = 0; i < patches; ++i) {
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                multiply_doubles(&sums_[i][j * 4], a_[set][2 * i], a_[set][2 * i + 1], b_[set][j]);
            }
        }
    }

    __device__ static int2 corner(int patch) {
        const int warp = threadIdx.x / 32;
        return {warp / 2 * PatchShape::columns, warp % 2 * Side / 2 + patch * PatchShape::rows};
    }

    template <class Put>
    __device__ void put_patch(int patch, Put put) const {
        put_fragments<double>(sums_[patch], put);
    }

private:
    static constexpr int patches = Side / 2 / PatchShape::rows;

    double a_[2][2 * patches];
    double b_[2][4];
    double sums_[patches][16] = {};
};
