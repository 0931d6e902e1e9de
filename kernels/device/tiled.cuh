#pragma once

#include "multipliers.cuh"
#include "patches.cuh"

/// Whether the hardware can copy a `T` to shared memory while the thread goes on.
template <class T>
constexpr bool copies_async =
#if __CUDA_ARCH__ >= 800
    sizeof(T) == sizeof(Sum<T>);
#else
    false;
#endif

/// Stores zero, and reads nothing, unless `valid`.
template <class T>
__device__ void copy_to_shared(Sum<T>* to, const T* from, bool valid) {
    if constexpr (copies_async<T>) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)), "l"(from),
                     "n"(sizeof(T)), "r"(valid ? unsigned{sizeof(T)} : 0U));
    } else {
        *to = valid ? widen(*from) : 0;
    }
}

template <class T>
__device__ void commit_copies() {
    if constexpr (copies_async<T>) {
        asm volatile("cp.async.commit_group;");
    }
}

/// Waits until the whole block has all but its last `Pending` groups of copies.
template <class T, int Pending>
__device__ void await_copies() {
    if constexpr (copies_async<T>) {
        asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
    }
    __syncthreads();
}

/// Moves slices of `Extent` rows or columns to shared memory, term by term. It copies single elements, so strides and
/// alignment change only which thread takes which.
template <class T, class Shape, int Extent>
class SliceLoader {
public:
    static constexpr int pitch = Extent + Shape::padding;
    static constexpr int together = Shape::terms_together;
    static constexpr int span = Shape::threads / together;
    static constexpr int passes = Extent / span;
    static constexpr int copies = passes * Shape::depth / together;

    /// `first` is the tile's corner, from which the matrix has `extent` more rows or columns.
    __device__ SliceLoader(const T* first, const Operand& operand, std::size_t extent, std::size_t terms)
        : stride_(operand.k_stride) {
        const bool along_k = runs_along_k(operand);
        const unsigned term = along_k ? threadIdx.x % together : threadIdx.x / span;
        const unsigned outer = along_k ? threadIdx.x / together : threadIdx.x % span;
        from_ = first + term * stride_;
        to_ = term * pitch + outer;
        terms_left_ = static_cast<Count>(terms) - static_cast<Count>(term);
        // Rows past the edge repeat the last one: their results are never stored, and so they need no test.
        const auto last = static_cast<unsigned>(min(extent, std::size_t{Extent})) - 1;
#pragma unroll
        for (int i = 0; i < passes; ++i) {
            offsets_[i] = min(outer + i * span, last) * static_cast<Offset>(operand.outer_stride);
        }
    }

    /// Makes part `part` of `parts` of this thread's copies for the current slice.
    __device__ void copy(Sum<T>* slice, int part, int parts) const {
#pragma unroll
        for (int i = 0; i < copies; ++i) {
            if (i * parts / copies == part) {
                const int term = i / passes * together;
                copy_to_shared(slice + to_ + term * pitch + i % passes * span,
                               from_ + term * stride_ + offsets_[i % passes], term < terms_left_);
            }
        }
    }

    __device__ void advance() {
        from_ += Shape::depth * stride_;
        terms_left_ -= Shape::depth;
    }

private:
    using Offset = typename Shape::Offset;
    using Count = std::make_signed_t<Offset>;

    const T* from_;
    std::size_t stride_;
    unsigned to_;
    Count terms_left_;
    Offset offsets_[passes];
};

/// The product for every type and layout. Its shape says whether it uses plain multiply-adds or tensor cores.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks_per_multiprocessor)
    product_tiled(const Byte* lhs, const Byte* rhs, const Byte* bias, Byte* out,
                  const __grid_constant__ Product product) {
    using S = Sum<T>;
    using LhsLoader = SliceLoader<T, Shape, Shape::rows>;
    using RhsLoader = SliceLoader<T, Shape, Shape::columns>;
    constexpr int rhs_start = Shape::depth * LhsLoader::pitch;
    constexpr int stage = stage_elements<Shape>;
    constexpr int all_elements = Shape::stages * stage;

    const Split split = own_split<Shape::splits>(product);
    const Tile tile = locate_tile(product, split.tile, Shape::rows, Shape::columns);
    if (tile.batch >= product.batches) {
        return;
    }
    const BatchOffsets offsets = locate_batch(product, tile.batch);
    const Terms terms = own_terms(split, product.k, Shape::depth);
    LhsLoader left(reinterpret_cast<const T*>(lhs) + offsets.lhs + offset_of(product.lhs, tile.row, terms.first),
                   product.lhs, product.m - tile.row, terms.count);
    RhsLoader right(reinterpret_cast<const T*>(rhs) + offsets.rhs + offset_of(product.rhs, tile.column, terms.first),
                    product.rhs, product.n - tile.column, terms.count);

    extern __shared__ uint4 dynamic_shared[];
    S* const shared = reinterpret_cast<S*>(dynamic_shared);
    int writing = 0;
    const auto copy = [&](int part, int parts) {
        left.copy(shared + writing, part, parts);
        right.copy(shared + writing + rhs_start, part, parts);
        if (part == parts - 1) {
            commit_copies<T>();
            left.advance();
            right.advance();
            writing = writing + stage == all_elements ? 0 : writing + stage;
        }
    };
#pragma unroll 1
    for (int ahead = 0; ahead < Shape::stages - 1; ++ahead) {
        copy(0, 1);
    }

    Multiplier<S, Shape> multiplier;
    constexpr int steps = Shape::depth / Multiplier<S, Shape>::terms;
    int reading = 0;
    const auto read = [&](int step) {
        multiplier.read(step % 2, shared + reading + step * LhsLoader::pitch,
                        shared + reading + rhs_start + step * RhsLoader::pitch);
    };
    await_copies<T, Shape::stages - 2>();
    read(0);

#pragma unroll 1
    for (auto slices = static_cast<typename Shape::Offset>((terms.count + Shape::depth - 1) / Shape::depth); slices > 0;
         --slices) {
#pragma unroll
        for (int step = 0; step < steps; ++step) {
            // Each step's operands are read during the step before, so the last step already needs the next slice.
            if (step == steps - 1) {
                await_copies<T, Shape::stages - 2>();
                reading = reading + stage == all_elements ? 0 : reading + stage;
            }
            read((step + 1) % steps);
            copy(step, copies_async<T> ? steps - 1 : 1);
            multiplier.multiply(step % 2);
        }
    }

    // The copies that ran past the last term must land before the stages take the sums.
    await_copies<T, 0>();
    constexpr int patches = Shape::thread_rows * Shape::thread_columns / 16;
    store_patches<patches>(
        Results<T>(out, bias, product, offsets.out + split.offset(product), tile.row, tile.column), split,
        {shared, Shape::threads / 32, patches}, [&](int i) { return multiplier.corner(i); },
        [&](int i, auto put) { multiplier.put_patch(i, put); });
}
