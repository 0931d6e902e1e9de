#pragma once

#include <cubind/context.hpp>
#include <cubind/device_memory.hpp>
#include <cubind/error.hpp>
#include <cubind/graph.hpp>
#include <cubind/kernels/dtype.hpp>
#include <cubind/kernels/layout.hpp>
#include <cubind/kernels/options.hpp>

#include <memory>

namespace cubind::kernels {
namespace detail {

using cubind::detail::Identity;
using cubind::detail::If;

/// The element type of anything that converts to a `MemoryRef`.
template <class Memory>
using ElementOf = cubind::detail::DeviceElement<Memory>;

/// Throws `ArgumentMismatch` unless the value has the buffer's type.
void check_dtype(const Scalar& value, DType buffer);

/// The floats that are narrower than their sums.
template <class T>
using IfSmallFloat = If<(dtype_of<T> < DType::F32)>;

template <class Result>
ProductOptions<> untyped(const ProductOptions<Result>& options) {
    return {options.scale,      options.bias,      options.activation,       options.accumulate,
            options.out_layout, options.workspace, options.dependent_launch, options.fast_fp8};
}

} // namespace detail

/// The kernels that come with cubind. It is cheap to copy, and any thread may use it.
///
/// An operation allocates and uploads nothing. It is one launch, or two if it uses a workspace, and returns its last
/// node if `queue` is a capture or a graph. Before it launches, it throws `OutOfBounds` for a layout that reaches
/// outside its buffer, `InvalidArgument` for one that contradicts itself, and `DimensionOverflow` for one that a
/// `size_t` cannot count.
class Module {
public:
    /// Loads the code that suits the device, within the limits of the context's profile.
    [[nodiscard]] static Module create(const Context& context);

    // A move copies, so no handle is ever empty.
    Module(const Module&) = default;
    Module& operator=(const Module&) = default;

    /// Loads every kernel now. The driver otherwise loads each at first use.
    void preload() const;

    /// Sets the layout's elements, and no others.
    /// It writes 16 bytes at a time if they are contiguous in some order.
    template <class Out, detail::If<Element<detail::ElementOf<Out>>> = 0>
    GraphNode const_set(const Queue& queue, Out&& out, const Layout& layout,
                        const detail::ElementOf<Out>& value) const {
        return const_set(queue, MemoryRef<void>(out), layout, Scalar(value));
    }
    /// Throws `ArgumentMismatch` if the value is of another type. A buffer of `uint8_t` counts as plain bytes.
    template <class Out,
              detail::If<Element<detail::ElementOf<Out>> && !std::is_same_v<detail::ElementOf<Out>, std::uint8_t>> = 0>
    GraphNode const_set(const Queue& queue, Out&& out, const Layout& layout, const Scalar& value) const {
        detail::check_dtype(value, dtype_of<detail::ElementOf<Out>>);
        return const_set(queue, MemoryRef<void>(out), layout, value);
    }
    GraphNode const_set(const Queue& queue, MemoryRef<void> out, const Layout& layout, const Scalar& value) const;

    /// Writes `layout.result()`, and throws `Unsupported` if that overlaps an operand. Floats of up to 32 bits are
    /// summed in f32 and rounded once, and integers wrap.
    /// When K is 0 the sums are all zero. A misaligned buffer or a bias of the wrong length throws `InvalidArgument`,
    /// and an option that the operands do not take throws `Unsupported`.
    template <class Out, detail::If<Number<detail::ElementOf<Out>>> = 0>
    GraphNode matmul(const Queue& queue, MemoryRef<const detail::ElementOf<Out>> lhs,
                     MemoryRef<const detail::ElementOf<Out>> rhs, Out&& out, const ProductLayout& layout,
                     const ProductOptions<detail::ElementOf<Out>>& options = {}) const {
        return matmul(queue, dtype_of<detail::ElementOf<Out>>, lhs, rhs, out, layout, detail::untyped(options));
    }
    /// Gives the f32 sums of 8- or 16-bit floats without rounding them.
    template <class Lhs, class T = std::remove_const_t<detail::ElementOf<Lhs>>, detail::IfSmallFloat<T> = 0>
    GraphNode matmul(const Queue& queue, Lhs&& lhs, MemoryRef<const typename detail::Identity<T>::type> rhs,
                     MemoryRef<float> out, const ProductLayout& layout,
                     const ProductOptions<float>& options = {}) const {
        return matmul(queue, dtype_of<T>, DType::F32, lhs, rhs, out, layout, detail::untyped(options));
    }
    /// Throws `Unsupported` for `DType::Bool`.
    /// The buffers may be of any type, and are taken as bytes.
    GraphNode matmul(const Queue& queue, DType dtype, MemoryRef<const void> lhs, MemoryRef<const void> rhs,
                     MemoryRef<void> out, const ProductLayout& layout, const ProductOptions<>& options = {}) const {
        return matmul(queue, dtype, dtype, lhs, rhs, out, layout, options);
    }
    /// Throws `Unsupported` unless `result` is `dtype`, or is f32 for a smaller float.
    GraphNode matmul(const Queue& queue, DType dtype, DType result, MemoryRef<const void> lhs,
                     MemoryRef<const void> rhs, MemoryRef<void> out, const ProductLayout& layout,
                     const ProductOptions<>& options = {}) const;

    /// As `matmul` with no options, for two matrices: batch axes throw `InvalidArgument`.
    template <class Out, detail::If<Number<detail::ElementOf<Out>>> = 0>
    GraphNode dot(const Queue& queue, MemoryRef<const detail::ElementOf<Out>> lhs,
                  MemoryRef<const detail::ElementOf<Out>> rhs, Out&& out, const ProductLayout& layout) const {
        return dot(queue, dtype_of<detail::ElementOf<Out>>, lhs, rhs, out, layout);
    }
    GraphNode dot(const Queue& queue, DType dtype, MemoryRef<const void> lhs, MemoryRef<const void> rhs,
                  MemoryRef<void> out, const ProductLayout& layout) const;

private:
    struct State;
    explicit Module(std::shared_ptr<const State> state) noexcept : state_(std::move(state)) {}

    std::shared_ptr<const State> state_;
};

} // namespace cubind::kernels
