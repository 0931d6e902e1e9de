#pragma once

#include "results.cuh"

template <class T>
constexpr int thin_width = ThinShape::width(sizeof(T));
template <class T>
constexpr int thin_together = ThinShape::together(sizeof(T));

/// A block's part of a matrix times a vector: `outputs` sums of `terms` terms each.
template <class T>
struct ThinWork {
    const T* matrix;
    const T* vector;
    std::size_t output_stride;
    std::size_t term_stride;
    std::size_t vector_stride;
    std::size_t terms;
    unsigned outputs;
};

/// Each warp's part of each output's sum.
template <class T>
using ThinSums = Sum<T>[ThinShape::outputs][33];

/// Calls `add(a, b)` with `MatrixWidth` elements of `line` and `VectorWidth` of the vector, at every `step`th term.
template <int MatrixWidth, int VectorWidth, class T, class Add>
__device__ void for_each_term(const ThinWork<T>& work, const T* line, std::size_t k, unsigned step, Add add) {
    using A = Pack<T, MatrixWidth>;
    using B = Pack<T, VectorWidth>;
    const T* from_matrix = line + k * work.term_stride;
    const T* from_vector = work.vector + k * work.vector_stride;
    // Reads go out together to cover the memory's latency.
    constexpr int together = thin_together<T>;
#pragma unroll 1
    for (; k < work.terms; k += together * step) {
        A a[together] = {};
        B b[together] = {};
#pragma unroll
        for (int i = 0; i < together; ++i) {
            if (k + i * step < work.terms) {
                a[i] = *reinterpret_cast<const A*>(from_matrix);
                b[i] = *reinterpret_cast<const B*>(from_vector);
            }
            from_matrix += step * work.term_stride;
            from_vector += step * work.vector_stride;
        }
#pragma unroll
        for (int i = 0; i < together; ++i) {
            add(a[i], b[i]);
        }
    }
}

/// An output for each y, whose terms are shared out over x. They are contiguous, aligned and a multiple of `Width`.
template <int Width, class T>
__device__ void sum_along_terms(const ThinWork<T>& work, ThinSums<T>& sums) {
    Sum<T> sum = 0;
    const bool has_output = threadIdx.y < work.outputs;
    const T* line = work.matrix + threadIdx.y * work.output_stride;
    // In a dependent launch, the matrix is on its way while the kernel ahead finishes.
    if (const unsigned term = threadIdx.x * (128 / sizeof(T)); has_output && term < work.terms) {
        prefetch_to_l2(line + term);
    }
    await_earlier_kernels();
    if (has_output) {
        for_each_term<Width, Width>(work, line, threadIdx.x * Width, blockDim.x * Width,
                                    [&](const auto& a, const auto& b) {
#pragma unroll
                                        for (int i = 0; i < Width; ++i) {
                                            sum += widen(a.at[i]) * widen(b.at[i]);
                                        }
                                    });
    }
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        sum += __shfl_xor_sync(~0U, sum, distance);
    }
    if (threadIdx.x % 32 == 0) {
        sums[threadIdx.y][threadIdx.x / 32] = sum;
    }
}

/// A few lanes span the outputs, and the rest of the block shares out the terms. The outputs are contiguous, aligned
/// and a multiple of `Width`.
template <int Width, class T>
__device__ void sum_across_outputs(const ThinWork<T>& work, ThinSums<T>& sums) {
    constexpr unsigned lanes = ThinShape::outputs / Width;
    const unsigned output = threadIdx.x % lanes * Width;
    Sum<T> sum[Width] = {};
    await_earlier_kernels();
    if (output < work.outputs) {
        const T* line = work.matrix + output * work.output_stride;
        const unsigned step = blockDim.x / lanes;
        for_each_term<Width, 1>(work, line, threadIdx.x / lanes, step, [&](const auto& a, const auto& b) {
#pragma unroll
            for (int i = 0; i < Width; ++i) {
                sum[i] += widen(a.at[i]) * widen(b.at[0]);
            }
        });
    }
#pragma unroll
    for (int i = 0; i < Width; ++i) {
#pragma unroll
        for (unsigned distance = lanes; distance < 32; distance *= 2) {
            sum[i] += __shfl_xor_sync(~0U, sum[i], distance);
        }
        if (threadIdx.x % 32 < lanes) {
            sums[output + i][threadIdx.x / 32] = sum[i];
        }
    }
}

/// A matrix times a vector, either way round, where the time goes on reading the matrix once.
template <class T>
__global__ void __launch_bounds__(ThinShape::threads, 1)
    product_thin(const Byte* lhs, const Byte* rhs, const Byte* bias, Byte* out,
                 const __grid_constant__ Product product) {
    admit_later_kernels();
    const bool one_row = product.m == 1;
    const Operand matrix = one_row ? product.rhs : product.lhs;
    const Operand vector = one_row ? product.lhs : product.rhs;
    const std::size_t length = product.m * product.n;
    const std::size_t outputs = matrix.k_stride == 1 ? blockDim.y : ThinShape::outputs;
    const std::size_t parts = (length + outputs - 1) / outputs;
    const std::size_t first = block_index() % parts * outputs;
    const std::size_t batch = block_index() / parts;
    if (batch >= product.batches) {
        return await_earlier_kernels();
    }
    const BatchOffsets offsets = locate_batch(product, batch);
    const T* left = reinterpret_cast<const T*>(lhs) + offsets.lhs;
    const T* right = reinterpret_cast<const T*>(rhs) + offsets.rhs;
    const ThinWork<T> work{(one_row ? right : left) + first * matrix.outer_stride,
                           one_row ? left : right,
                           matrix.outer_stride,
                           matrix.k_stride,
                           vector.k_stride,
                           product.k,
                           static_cast<unsigned>(min(length - first, outputs))};

    const Results<T> results(out, bias, product, offsets.out, one_row ? 0 : first, one_row ? first : 0);
    const int output = threadIdx.x;
    const bool stores = threadIdx.y == 0 && output < work.outputs;
    const Spots spot{one_row ? 0 : output, one_row ? output : 0};
    if (stores) {
        results.prefetch(spot.row, spot.column);
    }

    __shared__ ThinSums<T> sums;
    if (matrix.k_stride == 1) {
        sum_along_terms<thin_width<T>>(work, sums);
    } else {
        sum_across_outputs<thin_width<T>>(work, sums);
    }
    __syncthreads();

    if (stores) {
        Sum<T> sum[1][1] = {};
#pragma unroll 4
        for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) {
            sum[0][0] += sums[output][warp];
        }
        results.store(sum, spot);
    }
}
