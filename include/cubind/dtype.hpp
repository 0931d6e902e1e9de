#pragma once

#include <cubind/detail/standard.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// From cuda_fp8.h, cuda_bf16.h and cuda_fp16.h, which only code that uses these types need include.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_bfloat16;
struct __half;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cubind {

/// An element type that is chosen at run time.
enum class DType { F8E4M3, F8E5M2, BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Bool };

/// In bytes. This and `name_of` throw `InvalidArgument` for a value that is no `DType`.
[[nodiscard]] std::size_t size_of(DType dtype);

/// Such as "f8e4m3", "bf16" or "u8".
[[nodiscard]] std::string_view name_of(DType dtype);

namespace detail {

template <class T, class... Types>
constexpr int index_among() {
    int index = 0;
    return ((++index, std::is_same_v<T, Types>) || ...) ? index - 1 : -1;
}

/// A type's place in `DType`, or -1. Plain `char` has none, since its sign is the compiler's choice.
template <class T>
constexpr int dtype_index() {
    using Fixed = std::conditional_t<std::is_same_v<T, long long>, std::int64_t,
                                     std::conditional_t<std::is_same_v<T, unsigned long long>, std::uint64_t, T>>;
    return index_among<Fixed, __nv_fp8_e4m3, __nv_fp8_e5m2, __nv_bfloat16, __half, float, double, std::int8_t,
                       std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                       std::uint64_t, bool>();
}

} // namespace detail

/// The types that a `DType` can stand for.
template <class T>
CUBIND_CONCEPT HasDType = detail::dtype_index<T>() >= 0;

/// `DType::F16` for `__half`, and so on.
template <class T, detail::If<HasDType<T>> = 0>
inline constexpr DType dtype_of = static_cast<DType>(detail::dtype_index<T>());

} // namespace cubind
