#pragma once

#include <cubind/detail/foreign_tensor.hpp>

#include <dlpack/dlpack.h>

#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the toolkit's names, without its headers
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cubind {

/// The dtype that a tensor of `T` has. Specialise it for a type of your own.
/// For example, `cubind::dlpack_type<float2> = {cubind::DlpackType::Complex, 64, 1}`.
template <class T>
inline constexpr DlpackType dlpack_type = {std::is_same_v<T, bool>       ? DlpackType::Bool
                                           : std::is_floating_point_v<T> ? DlpackType::Float
                                           : std::is_signed_v<T>         ? DlpackType::Int
                                                                         : DlpackType::UInt,
                                           std::is_arithmetic_v<T> ? sizeof(T) * 8 : 0};
template <>
inline constexpr DlpackType dlpack_type<__half> = {DlpackType::Float, 16};
template <>
inline constexpr DlpackType dlpack_type<__nv_bfloat16> = {DlpackType::Bfloat, 16};
template <>
inline constexpr DlpackType dlpack_type<__nv_fp8_e4m3> = {DlpackType::E4m3, 8};
template <>
inline constexpr DlpackType dlpack_type<__nv_fp8_e5m2> = {DlpackType::E5m2, 8};

/// Borrows a tensor's elements. Throws `ArgumentMismatch` for another dtype, `ContextMismatch` unless it is on the
/// context's device, and `Unsupported` unless it is contiguous in row-major order.
/// Managed memory passes on any device. It also throws `InvalidArgument` for a tensor that is malformed or misaligned,
/// and `DimensionOverflow` from 2^63 bytes.
template <class T>
[[nodiscard]] DeviceSpan<T> from_dlpack(const Context& context, const DLTensor& tensor) {
    constexpr DlpackType wanted = dlpack_type<std::remove_cv_t<T>>;
    static_assert(std::size_t{wanted.bits} * wanted.lanes == sizeof(T) * 8,
                  "specialise cubind::dlpack_type for this element type, with a dtype of its size");
    const detail::ForeignTensor foreign{tensor.data,
                                        tensor.byte_offset,
                                        static_cast<int>(tensor.device.device_type),
                                        tensor.device.device_id,
                                        {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes},
                                        tensor.ndim,
                                        tensor.shape,
                                        tensor.strides};
    const auto [data, count] = detail::checked_elements(context, foreign, wanted, alignof(T));
    return {static_cast<T*>(data), count};
}

/// The caller still owns the tensor, and calls its deleter.
template <class T>
[[nodiscard]] DeviceSpan<T> from_dlpack(const Context& context, const DLManagedTensor& tensor) {
    return from_dlpack<T>(context, tensor.dl_tensor);
}

#ifdef DLPACK_MAJOR_VERSION
/// Also throws `Unsupported` for another major version, and `InvalidArgument` for a mutable `T` if it is read-only.
template <class T>
[[nodiscard]] DeviceSpan<T> from_dlpack(const Context& context, const DLManagedTensorVersioned& tensor) {
    detail::check_tensor_version(tensor.version.major, DLPACK_MAJOR_VERSION);
    if (!std::is_const_v<T> && (tensor.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
        detail::throw_read_only_tensor();
    }
    return from_dlpack<T>(context, tensor.dl_tensor);
}
#endif

} // namespace cubind
