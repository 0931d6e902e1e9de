#include "src/device_code.hpp"
#include "src/planner.hpp"

#include <cubind/kernels/module.hpp>

namespace cubind::kernels {

using detail::bytes_of;

void detail::check_dtype(const Scalar& value, DType buffer) {
    if (value.dtype() != buffer) {
        refuse(ErrorCode::ArgumentMismatch,
               {"const_set was given a value of type ", value.dtype(), " for a buffer of ", buffer,
                "; convert the value, or pass buffer.ref().as<std::byte>() to write its bits"});
    }
}

struct Module::State : detail::DeviceCode {
    using DeviceCode::DeviceCode;

    detail::Planner planner{abilities()};
};

Module Module::create(const Context& context) {
    try {
        return Module(std::make_shared<const State>(context));
    } catch (const Error& error) {
        if (error.code() != ErrorCode::LoadFailed && error.code() != ErrorCode::NoCompatibleImage) {
            throw;
        }
        throw Error(error.code(),
                    error.what() + std::string("\nThe architectures of cubind::kernels are set by "
                                               "CUBIND_KERNELS_ARCHITECTURES when cubind is built"),
                    error.native_code());
    }
}

void Module::preload() const {
    state_->preload();
}

GraphNode Module::const_set(const Queue& queue, MemoryRef<void> out, const Layout& layout, const Scalar& value) const {
    return state_->fill(queue, detail::plan_fill(value.dtype(), layout, bytes_of(out)), out, value);
}

GraphNode Module::matmul(const Queue& queue, DType dtype, DType result, MemoryRef<const void> lhs,
                         MemoryRef<const void> rhs, MemoryRef<void> out, const ProductLayout& layout,
                         const ProductOptions<>& options) const {
    const auto [plan, choice] =
        state_->planner.plan({dtype, result}, layout, bytes_of(lhs), bytes_of(rhs), bytes_of(out), options);
    return state_->multiply(queue, plan, choice, {lhs, rhs, out, options});
}

GraphNode Module::dot(const Queue& queue, DType dtype, MemoryRef<const void> lhs, MemoryRef<const void> rhs,
                      MemoryRef<void> out, const ProductLayout& layout) const {
    if (layout.lhs.shape.size() != 2 || layout.rhs.shape.size() != 2) {
        detail::refuse(ErrorCode::InvalidArgument, {"dot takes two matrices, and was given shapes ", layout.lhs.shape,
                                                    " and ", layout.rhs.shape, "; matmul takes batches"});
    }
    return matmul(queue, dtype, lhs, rhs, out, layout);
}

} // namespace cubind::kernels
