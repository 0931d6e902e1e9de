#pragma once

#include "src/tensor_maps.hpp"

#include <cubind_hopper.hpp>
#include <cubind_portable.hpp>

namespace cubind::kernels::detail {

/// The buffers that a product was planned for.
struct ProductBuffers {
    MemoryRef<const void> lhs;
    MemoryRef<const void> rhs;
    MemoryRef<void> out;
    const ProductOptions<>& options;
};

/// The modules that suit one context, and the launch of a plan with them.
class DeviceCode {
public:
    explicit DeviceCode(const Context& context);

    [[nodiscard]] const Abilities& abilities() const noexcept { return abilities_; }
    void preload() const;

    GraphNode fill(const Queue& queue, const FillPlan& plan, const MemoryRef<void>& out, const Scalar& value) const;
    GraphNode multiply(const Queue& queue, const ProductPlan& plan, const Choice& choice,
                       const ProductBuffers& buffers) const;

private:
    struct Launch;
    GraphNode launch_product(const Queue& queue, const ProductPlan& plan, const Choice& choice,
                             const Launch& launch) const;
    GraphNode launch_portable(const Queue& queue, DType dtype, Path path, const Launch& launch) const;

    portable::Kernels portable_;
    std::optional<hopper::Kernels> hopper_;
    Abilities abilities_;
    TensorMaps maps_;
};

} // namespace cubind::kernels::detail
