#include "context/library.hpp"
#include "libraries/cudnn.hpp"
#include "libraries/operands.hpp"
#include "libraries/workspace.hpp"
#include "work/submit.hpp"

namespace cubind {
namespace detail {

struct ConvolutionState : Object {
    ConvolutionState(ContextState& its_context, const ConvolutionGeometry& its_geometry)
        : context(&its_context), geometry(its_geometry), convolver(plan_convolution(its_context, its_geometry)) {}

    Ref<ContextState> context;
    ConvolutionGeometry geometry;
    Ref<Convolver> convolver;
};

namespace {

std::size_t size_of(const Shape& shape) {
    return shape[0] * shape[1] * shape[2] * shape[3];
}

void check_positive(const OperandChecks& checks, const std::string& name, std::size_t value) {
    checks.dimension(name, value);
    if (value == 0) {
        checks.refuse(ErrorCode::Unsupported, name, " is 0, and must be at least 1");
    }
}

std::size_t output_extent(const OperandChecks& checks, const libraries::Convolution& wanted, std::string_view name,
                          std::size_t libraries::Size2d::* axis) {
    check_positive(checks, concat("input.", name), wanted.input.*axis);
    check_positive(checks, concat("filter.", name), wanted.filter.*axis);
    check_positive(checks, concat("stride.", name), wanted.stride.*axis);
    check_positive(checks, concat("dilation.", name), wanted.dilation.*axis);
    checks.dimension(concat("padding.", name), wanted.padding.*axis);

    const std::size_t padded = wanted.input.*axis + 2 * wanted.padding.*axis;
    const std::size_t reach = (wanted.filter.*axis - 1) * wanted.dilation.*axis + 1;
    checks.dimension(concat("the padded input's ", name), padded);
    if (reach > padded) {
        checks.refuse(ErrorCode::Unsupported, "the dilated filter's ", name, " is ", reach,
                      ", and the padded input's only ", padded);
    }
    return (padded - reach) / wanted.stride.*axis + 1;
}

/// cuDNN's strides are `int`, so a whole tensor must be indexed by one.
Shape checked_shape(const OperandChecks& checks, std::string_view name, const Shape& shape) {
    std::size_t size = 1;
    for (const std::size_t extent : shape) {
        size *= extent;
        checks.dimension(concat("the size of ", name, ", or of a part of it,"), size);
    }
    return shape;
}

ConvolutionGeometry geometry_of(const OperandChecks& checks, const libraries::Convolution& wanted) {
    check_positive(checks, "batch", wanted.batch);
    check_positive(checks, "input_channels", wanted.input_channels);
    check_positive(checks, "output_channels", wanted.output_channels);
    const std::size_t height = output_extent(checks, wanted, "height", &libraries::Size2d::height);
    const std::size_t width = output_extent(checks, wanted, "width", &libraries::Size2d::width);
    return {wanted,
            checked_shape(checks, "the input",
                          {wanted.batch, wanted.input_channels, wanted.input.height, wanted.input.width}),
            checked_shape(checks, "the weights",
                          {wanted.output_channels, wanted.input_channels, wanted.filter.height, wanted.filter.width}),
            checked_shape(checks, "the output", {wanted.batch, wanted.output_channels, height, width})};
}

} // namespace
} // namespace detail

namespace libraries {

ConvolutionPlan ConvolutionPlan::create(const Context& context, const Convolution& convolution) {
    detail::ContextState& state = detail::Access::state(context);
    detail::check_allowed(state.profile, Library::Cudnn);
    const detail::OperandChecks checks(*state.device, "plan a convolution");
    return ConvolutionPlan(detail::make_ref<detail::ConvolutionState>(state, detail::geometry_of(checks, convolution)));
}

std::array<std::size_t, 4> ConvolutionPlan::output_shape() const {
    return detail::Access::state(*this).geometry.output;
}

std::size_t ConvolutionPlan::output_size() const {
    return detail::size_of(output_shape());
}

std::size_t ConvolutionPlan::workspace_bytes() const {
    return detail::Access::state(*this).convolver->workspace_bytes();
}

GraphNode ConvolutionPlan::run_fused(MemoryRef<const float> input, MemoryRef<const float> weights,
                                     const Epilogue& epilogue, MemoryRef<float> output, const Queue& queue) const {
    detail::ConvolutionState& state = detail::Access::state(*this);
    state.convolver->check_thread();

    const detail::OperandChecks checks(*state.context->device, "run a convolution");
    const auto checked = [&](std::string_view name, MemoryRef<const float> memory, std::size_t expected) {
        checks.buffer(name, memory, expected);
        checks.apart(name, memory, output);
        return detail::pointer_of(memory);
    };
    const auto& [bias, residual, activation] = epilogue;
    checks.activation(activation, Activation::Relu);
    checks.buffer("the output", output, output_size());
    detail::ConvolutionOperands operands{
        .input = checked("the input", input, detail::size_of(state.geometry.input)),
        .weights = checked("the filter", weights, detail::size_of(state.geometry.weights)),
        .bias = bias.empty() ? nullptr : checked("the bias", bias, state.geometry.output[1]),
        .residual = nullptr,
        .activation = activation,
        .output = detail::pointer_of(output)};
    if (!residual.empty()) {
        const bool in_place = residual.address() == output.address() && residual.size() == output.size();
        operands.residual = in_place ? operands.output : checked("the residual", residual, output.size());
    }
    checks.queue(queue);

    const auto key = detail::key_of(Library::Cudnn, &state, operands.input, operands.weights, operands.bias,
                                    operands.residual, operands.activation, operands.output);
    // By value, since a `Replay` may call it after this function has returned.
    const auto queue_on = [plan = &state, operands](CUstream stream) {
        const detail::Workspace workspace(*plan->context, stream, plan->convolver->workspace_bytes());
        plan->convolver->run(operands, workspace.data(), stream);
    };
    detail::ForeignOperation operation("call ConvolutionPlan::run", {key.data(), key.size()}, queue_on);
    operation.allow_deferring(queue_on);
    operation.result_type = DType::F32;
    const std::array<detail::Argument, 5> uses{input, weights, bias, residual, output};
    // A graph keeps the plan, since cuDNN may have built the captured kernels for it alone.
    return detail::submit(queue, {operation, *state.context->device, uses, &state});
}

} // namespace libraries
} // namespace cubind
