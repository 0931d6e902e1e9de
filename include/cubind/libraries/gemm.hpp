#pragma once

#include <cubind/context.hpp>
#include <cubind/dtype.hpp>
#include <cubind/libraries/activation.hpp>
#include <cubind/libraries/precision.hpp>
#include <cubind/memory_ref.hpp>
#include <cubind/queue.hpp>

namespace cubind::libraries {

/// `C = alpha * A * B + beta * C` over row-major matrices: A is m by k, B is k by n, and C is m by n.
template <class Scale>
struct BasicGemm {
    std::size_t m = 0;
    std::size_t n = 0;
    std::size_t k = 0;
    /// The buffer holds the transpose: k by m for A, n by k for B.
    bool transpose_a = false;
    bool transpose_b = false;
    Scale alpha = 1;
    /// When it is 0, C need not be initialised.
    Scale beta = 0;
    /// Only products of `float` heed it.
    Precision precision = Precision::Fp32;
    /// Leading dimensions, for blocks of larger matrices: the elements from one stored row to the next. Unset means
    /// packed. A buffer that has one may go on past its block, as `buffer.slice(offset)` does.
    std::optional<std::size_t> leading_a{};
    std::optional<std::size_t> leading_b{};
    std::optional<std::size_t> leading_c{};
};

/// For every element type but `double`, which takes a `BasicGemm<double>`.
using Gemm = BasicGemm<float>;

/// Strides count elements from one matrix to the next. Unset means that each follows the rows of the one before, and 0
/// shares one A or B.
struct Batch {
    std::size_t count = 1;
    std::optional<std::size_t> stride_a{};
    std::optional<std::size_t> stride_b{};
    std::optional<std::size_t> stride_c{};
};

/// `C = activation(alpha * A * B + beta * C + bias)`, in the product's own pass.
template <class T>
struct GemmEpilogue {
    /// One value for each column of C, the same in every row and batch. If it is empty it is left out.
    MemoryRef<const T> bias{};
    Activation activation = Activation::None;
};

} // namespace cubind::libraries

namespace cubind::detail {

template <class T>
using IfGemmElement = If<(dtype_of<T> >= DType::BF16 && dtype_of<T> <= DType::F64)>;

template <class T>
using GemmOf = libraries::BasicGemm<std::conditional_t<std::is_same_v<T, double>, double, float>>;

template <class Container>
using GemmInput = MemoryRef<const DeviceElement<Container>>;

GraphNode gemm(const Context& context, DType dtype, const libraries::BasicGemm<double>& gemm,
               const libraries::Batch& batch, MemoryRef<const void> a, MemoryRef<const void> b,
               const libraries::GemmEpilogue<void>& epilogue, MemoryRef<void> c, const Queue& queue);

} // namespace cubind::detail

namespace cubind::libraries {

/// Queues products of `__half`, `__nv_bfloat16`, `float` or `double` with cuBLAS, from any thread. The first two are
/// summed in f32. In a graph they are one child graph, and a capture gives no node for them.
///
/// Throws `BufferLength` unless each packed buffer ends with its last matrix, `InvalidArgument` for a leading dimension
/// that is shorter than a row, `DimensionOverflow` for a size past 32 bits, and `Unsupported` if C overlaps an input or
/// itself. The outputs of a batch may lie side by side, and a lone C may lie beside an input in one larger matrix.
/// It is `Unsupported` too if cuBLAS has no algorithm, as for a bias where n is 1 and k is 0.
template <class Out, detail::IfGemmElement<detail::DeviceElement<Out>> = 0>
GraphNode gemm_strided_batched_fused(const Context& context, const detail::GemmOf<detail::DeviceElement<Out>>& product,
                                     const Batch& batch, detail::GemmInput<Out> a, detail::GemmInput<Out> b,
                                     const GemmEpilogue<detail::DeviceElement<Out>>& epilogue, Out&& c,
                                     const Queue& queue = nullptr) {
    return detail::gemm(context, dtype_of<detail::DeviceElement<Out>>,
                        {product.m, product.n, product.k, product.transpose_a, product.transpose_b, product.alpha,
                         product.beta, product.precision, product.leading_a, product.leading_b, product.leading_c},
                        batch, a, b, {epilogue.bias, epilogue.activation}, c, queue);
}

/// The same for one product.
template <class Out, detail::IfGemmElement<detail::DeviceElement<Out>> = 0>
GraphNode gemm_fused(const Context& context, const detail::GemmOf<detail::DeviceElement<Out>>& product,
                     detail::GemmInput<Out> a, detail::GemmInput<Out> b,
                     const GemmEpilogue<detail::DeviceElement<Out>>& epilogue, Out&& c, const Queue& queue = nullptr) {
    return libraries::gemm_strided_batched_fused(context, product, {}, a, b, epilogue, c, queue);
}

/// `gemm_strided_batched_fused` with no epilogue.
template <class Out, detail::IfGemmElement<detail::DeviceElement<Out>> = 0>
GraphNode gemm_strided_batched(const Context& context, const detail::GemmOf<detail::DeviceElement<Out>>& product,
                               const Batch& batch, detail::GemmInput<Out> a, detail::GemmInput<Out> b, Out&& c,
                               const Queue& queue = nullptr) {
    return libraries::gemm_strided_batched_fused(context, product, batch, a, b, {}, c, queue);
}

/// The same for one product.
template <class Out, detail::IfGemmElement<detail::DeviceElement<Out>> = 0>
GraphNode gemm(const Context& context, const detail::GemmOf<detail::DeviceElement<Out>>& product,
               detail::GemmInput<Out> a, detail::GemmInput<Out> b, Out&& c, const Queue& queue = nullptr) {
    return libraries::gemm_strided_batched(context, product, {}, a, b, c, queue);
}

/// `gemm_strided_batched` for `float`.
inline GraphNode sgemm_strided_batched(const Context& context, const Gemm& product, const Batch& batch,
                                       MemoryRef<const float> a, MemoryRef<const float> b, MemoryRef<float> c,
                                       const Queue& queue = nullptr) {
    return gemm_strided_batched(context, product, batch, a, b, c, queue);
}

/// `gemm` for `float`.
inline GraphNode sgemm(const Context& context, const Gemm& product, MemoryRef<const float> a, MemoryRef<const float> b,
                       MemoryRef<float> c, const Queue& queue = nullptr) {
    return gemm(context, product, a, b, c, queue);
}

} // namespace cubind::libraries
