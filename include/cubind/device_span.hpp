#pragma once

// Kernels include this file too, so it keeps to C++14 and includes nothing that NVRTC lacks.

#ifdef __CUDACC__
#define CUBIND_HOST_DEVICE __host__ __device__
#else
#define CUBIND_HOST_DEVICE
#endif

namespace cubind {
namespace detail {

using Size = decltype(sizeof(0));

template <class T, class U>
struct IfConstOf {};
template <class T>
struct IfConstOf<T, const T> {
    using Type = void;
};

#ifndef __CUDACC_RTC__
[[noreturn]] void throw_out_of_bounds(Size offset, Size count, Size size);
/// Throws `InvalidArgument` unless the bytes are aligned for, and a whole number of, such elements.
void check_elements(Size address, Size bytes, Size element_size, Size alignment);
#endif

/// The count from `offset` to the end. An offset past the end is left for `check_bounds` to refuse.
CUBIND_HOST_DEVICE constexpr Size rest_of(Size size, Size offset) noexcept {
    return offset < size ? size - offset : 0;
}

CUBIND_HOST_DEVICE inline void check_bounds(Size offset, Size count, Size size) {
    if (offset > size || count > size - offset) {
#ifdef __CUDA_ARCH__
        __trap();
#else
        throw_out_of_bounds(offset, count, size);
#endif
    }
}

} // namespace detail

/// Borrowed device memory: a pointer and a count of elements. It keeps nothing alive, and can be a kernel parameter.
template <class T>
class DeviceSpan {
public:
    DeviceSpan() = default;
    /// `size` counts elements. Nothing checks that `data` is device memory.
    CUBIND_HOST_DEVICE constexpr DeviceSpan(T* data, detail::Size size) noexcept : data_(data), size_(size) {}

    /// Adds const. It is a template because nvcc warns of a conversion to the class's own type.
    template <class U, class = typename detail::IfConstOf<T, U>::Type>
    CUBIND_HOST_DEVICE constexpr operator DeviceSpan<U>() const noexcept {
        return {data_, size_};
    }

    /// The device address, and the extent in elements and in bytes.
    CUBIND_HOST_DEVICE constexpr T* data() const noexcept { return data_; }
    CUBIND_HOST_DEVICE constexpr detail::Size size() const noexcept { return size_; }
    CUBIND_HOST_DEVICE constexpr detail::Size size_bytes() const noexcept { return size_ * sizeof(T); }
    CUBIND_HOST_DEVICE constexpr bool empty() const noexcept { return size_ == 0; }

    /// A range past the end throws `OutOfBounds` on the host and traps in a kernel.
    CUBIND_HOST_DEVICE DeviceSpan subspan(detail::Size offset, detail::Size count) const {
        detail::check_bounds(offset, count, size_);
        return {data_ + offset, count};
    }
    /// From `offset` to the end.
    CUBIND_HOST_DEVICE DeviceSpan subspan(detail::Size offset) const {
        return subspan(offset, detail::rest_of(size_, offset));
    }

    /// The same bytes as elements of `U`, which must keep any const. Unless they are aligned for `U` and a whole number
    /// of them, it throws `InvalidArgument` on the host and traps in a kernel.
    template <class U>
    CUBIND_HOST_DEVICE DeviceSpan<U> as() const {
        const auto address = reinterpret_cast<detail::Size>(data_);
#ifdef __CUDA_ARCH__
        if (address % alignof(U) != 0 || size_bytes() % sizeof(U) != 0) {
            __trap();
        }
#else
        detail::check_elements(address, size_bytes(), sizeof(U), alignof(U));
#endif
        return {reinterpret_cast<U*>(data_), size_bytes() / sizeof(U)};
    }

#ifdef __CUDACC__
    /// For kernels only. The index is not checked.
    __device__ T& operator[](detail::Size index) const { return data_[index]; }
#endif

private:
    T* data_ = nullptr;
    detail::Size size_ = 0;
};

} // namespace cubind

#undef CUBIND_HOST_DEVICE
