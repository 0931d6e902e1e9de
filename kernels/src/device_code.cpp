#include "src/device_code.hpp"

#include <cubind/dispatch.hpp>
#include <cubind/profile.hpp>

namespace cubind::kernels::detail {
namespace {

/// A launch is given only what it uses of a buffer, so that it is not ordered against work on the rest.
template <class Element, class Void>
MemoryRef<Element> part_of(const MemoryRef<Void>& memory, Bytes part) {
    return memory.slice(part.address - memory.address(), part.size).template as<Element>();
}

std::uint64_t repeated(const Scalar& value) {
    std::uint64_t pattern = value.bits();
    for (std::size_t bits = size_of(value.dtype()) * 8; bits < 64; bits *= 2) {
        pattern |= pattern << bits;
    }
    return pattern;
}

/// Signed integers use the unsigned kernels, which give the same bits.
DType without_sign(DType dtype) {
    constexpr int distance = static_cast<int>(DType::U8) - static_cast<int>(DType::I8);
    return dtype >= DType::I8 && dtype < DType::U8 ? static_cast<DType>(static_cast<int>(dtype) + distance) : dtype;
}

auto any_number(DType dtype) {
    return one_of<__nv_fp8_e4m3, __nv_fp8_e5m2, __nv_bfloat16, __half, float, double, std::uint8_t, std::uint16_t,
                  std::uint32_t, std::uint64_t>(without_sign(dtype));
}

} // namespace

DeviceCode::DeviceCode(const Context& context) : portable_(portable::Kernels::create(context)) {
    constexpr int hopper_tier = 90;
    const DeviceInfo& device = context.device();
    if (device.capability == hopper_tier && context.profile().tier_limit.value_or(hopper_tier) >= hopper_tier) {
        hopper_ = hopper::Kernels::create(context);
    }
    abilities_ = {static_cast<std::size_t>(device.multiprocessors), device.max_shared_bytes,
                  portable_.module().raw().artifact().tier, hopper_.has_value()};
}

void DeviceCode::preload() const {
    portable_.preload();
    if (hopper_) {
        hopper_->preload();
    }
}

GraphNode DeviceCode::fill(const Queue& queue, const FillPlan& plan, const MemoryRef<void>& out,
                           const Scalar& value) const {
    const std::size_t width = size_of(value.dtype());
    const LaunchConfig config = fill_config(plan, width);
    const MemoryRef<Byte> part = out.slice(plan.reach.first * width, plan.reach.count * width).as<Byte>();
    if (plan.is_contiguous()) {
        return portable_.fill_contiguous(queue, config, part, part.size_bytes(), repeated(value));
    }
    return portable_.fill_strided(queue, config, part, plan.elements, width, value.bits());
}

/// What every kernel of a product is given.
struct DeviceCode::Launch {
    LaunchConfig config;
    MemoryRef<const Byte> lhs;
    MemoryRef<const Byte> rhs;
    MemoryRef<const Byte> bias;
    MemoryRef<Byte> out;
    Product product;
};

GraphNode DeviceCode::multiply(const Queue& queue, const ProductPlan& plan, const Choice& choice,
                               const ProductBuffers& buffers) const {
    const ProductOptions<>& options = buffers.options;
    Launch launch{choice.config,
                  part_of<const Byte>(buffers.lhs, plan.lhs),
                  part_of<const Byte>(buffers.rhs, plan.rhs),
                  options.bias.value_or(nullptr).as<const Byte>(),
                  part_of<Byte>(buffers.out, plan.out),
                  plan.product};
    launch.product.splits = choice.splits;
    // Code for older devices does not wait for the kernel ahead.
    const bool can_depend = abilities_.tier >= 90;
    launch.config.dependent_launch = can_depend && choice.can_depend() && options.dependent_launch;
    if (!choice.uses_workspace()) {
        return launch_product(queue, plan, choice, launch);
    }

    const MemoryRef<Byte> shares =
        options.workspace.slice(0, choice.splits * plan.results() * plan.sum_bytes()).as<Byte>();
    launch_product(queue, plan, choice,
                   {launch.config, launch.lhs, launch.rhs, nullptr, shares, into_workspace(launch.product)});
    LaunchConfig config = shares_config(plan, choice.splits);
    config.dependent_launch = can_depend;
    return dispatch(any_number(plan.dtype), [&]<class T>() {
        return portable_.add_shares<T>(queue, config, shares, launch.bias, launch.out, launch.product);
    });
}

GraphNode DeviceCode::launch_product(const Queue& queue, const ProductPlan& plan, const Choice& choice,
                                     const Launch& launch) const {
    if (!hopper_ || !choice.is_hopper()) {
        return launch_portable(queue, plan.dtype, choice.path, launch);
    }
    const EncodedMap lhs = maps_.of_operand(launch.lhs, plan.dtype, launch.product, &Product::lhs, choice);
    const EncodedMap rhs = maps_.of_operand(launch.rhs, plan.dtype, launch.product, &Product::rhs, choice);
    const std::optional<EncodedMap> out = maps_.of_result(launch.out, plan.dtype, launch.product, choice);
    HopperTiling tiling = choice.tiling;
    tiling.strips = out ? tiling.strips : 0;
    const auto run = [&]<class T, bool Widens>() {
        return hopper_->product_hopper<T, Widens>(queue, launch.config, launch.bias, launch.out, tiling, launch.product,
                                                  lhs, rhs, out ? *out : lhs);
    };
    const DType dtype = without_sign(plan.dtype);
    if (choice.path == Path::HopperWidening) {
        return dispatch(one_of<__nv_fp8_e4m3, __nv_fp8_e5m2, std::uint8_t>(dtype), one_of<true>(true), run);
    }
    return dispatch(one_of<__nv_fp8_e4m3, __nv_fp8_e5m2, __nv_bfloat16, __half, std::uint8_t>(dtype),
                    one_of<false>(false), run);
}

GraphNode DeviceCode::launch_portable(const Queue& queue, DType dtype, Path path, const Launch& launch) const {
    const LaunchConfig& config = launch.config;
    const auto tiled = [&]<class T, class Shape = GeneralShape>() {
        return portable_.product_tiled<T, Shape>(queue, config, launch.lhs, launch.rhs, launch.bias, launch.out,
                                                 launch.product);
    };
    switch (path) {
    case Path::Direct1:
    case Path::Direct4:
        return dispatch(any_number(dtype), one_of<1, 4>(path == Path::Direct1 ? 1 : 4), [&]<class T, int Side>() {
            return portable_.product_direct<T, Side>(queue, config, launch.lhs, launch.rhs, launch.bias, launch.out,
                                                     launch.product);
        });
    case Path::Thin:
        return dispatch(any_number(dtype), [&]<class T>() {
            return portable_.product_thin<T>(queue, config, launch.lhs, launch.rhs, launch.bias, launch.out,
                                             launch.product);
        });
    case Path::Mma128:
    case Path::Mma256:
        return dispatch(one_of<__nv_bfloat16, __half>(dtype), one_of<128, 256>(path == Path::Mma128 ? 128 : 256),
                        [&]<class T, int Columns>() {
                            return portable_.product_mma<T, Columns>(queue, config, launch.lhs, launch.rhs, launch.bias,
                                                                     launch.out, launch.product);
                        });
    case Path::F32Tiny:
        return tiled.operator()<float, TinyShape>();
    case Path::F32Short:
        return tiled.operator()<float, ShortShape>();
    case Path::F32Small:
        return tiled.operator()<float, SmallShape>();
    case Path::F32Medium:
        return tiled.operator()<float, MediumShape>();
    case Path::F32Large:
        return tiled.operator()<float, LargeShape>();
    case Path::F64Small:
        return tiled.operator()<double, SmallDoubleShape>();
    case Path::F64Large:
        return tiled.operator()<double, LargeDoubleShape>();
    default:
        return dispatch(any_number(dtype), tiled);
    }
}

} // namespace cubind::kernels::detail
