#pragma once

#include <cubind/context.hpp>
#include <cubind/libraries/activation.hpp>
#include <cubind/libraries/precision.hpp>
#include <cubind/memory_ref.hpp>
#include <cubind/queue.hpp>

#include <array>

namespace cubind {
namespace detail {
struct ConvolutionState;
} // namespace detail

namespace libraries {

/// One number stands for both axes, so `.padding = 1` pads all four sides.
struct Size2d {
    constexpr Size2d() noexcept = default;
    constexpr Size2d(std::size_t both) noexcept : height(both), width(both) {}
    constexpr Size2d(std::size_t rows, std::size_t columns) noexcept : height(rows), width(columns) {}

    std::size_t height = 0;
    std::size_t width = 0;
};

/// A 2-D cross-correlation of packed NCHW `float` tensors, with weights of [output_channels, input_channels, filter].
struct Convolution {
    std::size_t batch = 1;
    std::size_t input_channels = 0;
    std::size_t output_channels = 0;
    Size2d input{};
    Size2d filter{};
    /// Zeroes on each side.
    Size2d padding{0, 0};
    Size2d stride{1, 1};
    Size2d dilation{1, 1};
    Precision precision = Precision::Fp32;
    /// Algorithms that need more bytes than this are passed over.
    std::size_t workspace_limit = std::size_t{256} << 20;
};

/// `output = activation(convolution + bias + residual)`. An empty buffer is left out.
/// With both a bias and a ReLU it is one call of cuDNN; otherwise each part is a pass over the output. The ReLU does
/// not promise to pass a NaN on.
struct Epilogue {
    /// One value for each output channel.
    MemoryRef<const float> bias = nullptr;
    /// Shaped like the output. It may be the output itself.
    MemoryRef<const float> residual = nullptr;
    Activation activation = Activation::None;
};

/// A convolution for which cuDNN has chosen an algorithm. It is cheap to copy. The thread that first plans or prepares
/// cuDNN on a context is the only one that may plan or run there; others get `LibraryOnAnotherThread`.
/// Any thread may destroy a plan, or launch a graph that has one.
class ConvolutionPlan {
public:
    /// Throws `Unsupported` for impossible geometry, and `DimensionOverflow` for a size or a tensor past 32 bits.
    /// It takes the algorithm that cuDNN estimates to be fastest within `workspace_limit`, and throws `Unsupported` if
    /// there is none.
    [[nodiscard]] static ConvolutionPlan create(const Context& context, const Convolution& convolution);

    /// Batch, channels, height, width.
    [[nodiscard]] std::array<std::size_t, 4> output_shape() const;
    /// The elements that an output buffer must have.
    [[nodiscard]] std::size_t output_size() const;

    /// The scratch memory that a run uses, which cubind provides.
    [[nodiscard]] std::size_t workspace_bytes() const;

    /// These queue the work. They throw `BufferLength`, or `Unsupported` if the output overlaps another buffer.
    /// In a graph the convolution is one child graph, and a capture gives no node for it.
    GraphNode run(MemoryRef<const float> input, MemoryRef<const float> weights, MemoryRef<float> output,
                  const Queue& queue = nullptr) const {
        return run_fused(input, weights, {}, output, queue);
    }
    GraphNode run_fused(MemoryRef<const float> input, MemoryRef<const float> weights, const Epilogue& epilogue,
                        MemoryRef<float> output, const Queue& queue = nullptr) const;

private:
    friend detail::Access;
    explicit ConvolutionPlan(detail::Ref<detail::ConvolutionState> state) noexcept : state_(std::move(state)) {}

    detail::Ref<detail::ConvolutionState> state_;
};

} // namespace libraries
} // namespace cubind
