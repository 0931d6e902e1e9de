#pragma once

#include <cubind/dtype.hpp>

namespace cubind::kernels {

using cubind::DType;
using cubind::dtype_of;
using cubind::name_of;
using cubind::size_of;

/// The types that the shipped kernels work on.
template <class T>
CUBIND_CONCEPT Element = HasDType<T>;

/// The elements that have products.
template <class T>
CUBIND_CONCEPT Number = Element<T> && !std::is_same_v<T, bool>;

/// One element of any type.
class Scalar {
public:
    template <class T, cubind::detail::If<Element<T>> = 0>
    explicit Scalar(const T& value) : Scalar(from_bytes(dtype_of<T>, &value)) {}

    /// Reads `size_of(dtype)` bytes.
    [[nodiscard]] static Scalar from_bytes(DType dtype, const void* bytes);

    [[nodiscard]] DType dtype() const noexcept { return dtype_; }
    /// The element's bytes, in the low bits.
    [[nodiscard]] std::uint64_t bits() const noexcept { return bits_; }

private:
    Scalar(DType dtype, std::uint64_t bits) noexcept : dtype_(dtype), bits_(bits) {}

    DType dtype_;
    std::uint64_t bits_;
};

} // namespace cubind::kernels
