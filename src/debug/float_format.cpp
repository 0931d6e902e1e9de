#include "debug/float_format.hpp"

#include "core/text.hpp"

namespace cubind::detail {
namespace {

struct FloatFormat {
    DType dtype;
    /// The largest magnitude that is finite. Infinity is the next, if there is one, and all that are larger are NaN.
    std::uint64_t largest;
    bool has_infinity;
    /// CUDA's, PyTorch's and CUTLASS's, without their namespaces.
    std::string_view names;
};

constexpr std::array formats{
    FloatFormat{DType::F8E4M3, 0x7e, false, "__nv_fp8_e4m3 __nv_fp8x2_e4m3 __nv_fp8x4_e4m3 Float8_e4m3fn float_e4m3_t"},
    FloatFormat{DType::F8E5M2, 0x7b, true, "__nv_fp8_e5m2 __nv_fp8x2_e5m2 __nv_fp8x4_e5m2 Float8_e5m2 float_e5m2_t"},
    FloatFormat{DType::BF16, 0x7f7f, true, "__nv_bfloat16 __nv_bfloat162 BFloat16 bfloat16_t"},
    FloatFormat{DType::F16, 0x7bff, true, "__half __half2 _Float16 Half half_t"},
    FloatFormat{DType::F32, 0x7f7f'ffff, true, "float float1 float2 float3 float4"},
    FloatFormat{DType::F64, 0x7fef'ffff'ffff'ffff, true,
                "double double1 double2 double3 double4 double4_16a double4_32a"}};

} // namespace

std::optional<DType> floats_of(std::string_view type) {
    const std::size_t bracket = type.find('<');
    if (const std::string_view outer = type.substr(0, bracket);
        type.ends_with('>') && (outer.ends_with("DeviceSpan") || outer.ends_with("complex"))) {
        return floats_of(trim(type.substr(bracket + 1, type.size() - bracket - 2)));
    }
    type.remove_prefix(type.starts_with("const ") ? 6 : 0);
    type.remove_prefix(type.rfind(':') + 1);
    const auto* format =
        std::ranges::find_if(formats, [&](const FloatFormat& each) { return contains(split(each.names, " "), type); });
    return format != formats.end() ? std::optional(format->dtype) : std::nullopt;
}

std::optional<ScanRange> scan_for(Sought sought, DType floats) {
    const auto* format = std::ranges::find(formats, floats, &FloatFormat::dtype);
    if (format == formats.end() || (sought == Sought::Infinity && !format->has_infinity)) {
        return std::nullopt;
    }
    const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(floats) - 1);
    const std::uint64_t in_each_element = UINT64_MAX / (2 * sign - 1);
    const auto to_carry_above = [&](std::uint64_t magnitude) { return (sign - 1 - magnitude) * in_each_element; };
    const std::uint64_t below_nan = format->largest + (format->has_infinity ? 1 : 0);
    return ScanRange{.sign_bits = sign * in_each_element,
                     .add_low = to_carry_above(sought == Sought::Nan ? below_nan : format->largest),
                     .add_high = sought == Sought::Nan ? 0 : to_carry_above(below_nan)};
}

} // namespace cubind::detail
