#pragma once

// The source of a `HOST_CODE` module may include its own bindings. There, the methods of `Kernels` also take the
// source's own structs and enums in place of their mirrors.
//
// The bindings may come before those types are declared, and so cannot name them. So a method takes any type that
// looks right, and the generator says after the source's last line which types are the right ones. Compilers
// instantiate the bodies of functions only after that line.

#include <cubind/bindings/kernels.hpp>

namespace cubind::detail {

/// Whether `Own` is `Mirror` with another struct or enum behind the same pointers and arrays.
template <class Own, class Mirror>
constexpr bool looks_like() {
    if constexpr (std::is_const_v<Own> && !std::is_const_v<Mirror>) {
        return false;
    } else if constexpr (std::is_pointer_v<Own> && std::is_pointer_v<Mirror>) {
        return looks_like<std::remove_pointer_t<Own>, std::remove_pointer_t<Mirror>>();
    } else if constexpr (std::is_array_v<Own> && std::is_array_v<Mirror>) {
        return std::extent_v<Own> == std::extent_v<Mirror> &&
               looks_like<std::remove_extent_t<Own>, std::remove_extent_t<Mirror>>();
    } else if constexpr (std::is_enum_v<Own> || std::is_class_v<Own> || std::is_union_v<Own>) {
        return std::is_enum_v<Own> == std::is_enum_v<Mirror> && std::is_class_v<Own> == std::is_class_v<Mirror> &&
               std::is_union_v<Own> == std::is_union_v<Mirror> && !std::is_same_v<Bare<Own>, Bare<Mirror>> &&
               size_if_known<Own> == size_if_known<Mirror>;
    } else {
        return false;
    }
}

/// The generator specialises this after the source.
template <class Own, class Mirror>
struct IsSourceOf : std::false_type {};

template <class Own, class Mirror>
void check_is_source_of() noexcept {
    if constexpr (std::is_pointer_v<Own>) {
        check_is_source_of<std::remove_pointer_t<Own>, std::remove_pointer_t<Mirror>>();
    } else if constexpr (std::is_array_v<Own>) {
        check_is_source_of<std::remove_extent_t<Own>, std::remove_extent_t<Mirror>>();
    } else {
#ifndef __CUDA_ARCH__ // Only the host's pass is told.
        static_assert(IsSourceOf<Bare<Own>, Bare<Mirror>>::value, "this argument's type is not the kernel parameter's");
#endif
    }
}

/// A struct or enum parameter.
template <class Mirror>
class OwnValue : CheckedParameter {
public:
    OwnValue(const Mirror& value) noexcept { __builtin_memcpy(bytes_, __builtin_addressof(value), sizeof bytes_); }

    /// By value, so that a copy constructor runs once, as in `<<<>>>`.
    template <class Own, If<looks_like<Own, Mirror>()> = 0>
    OwnValue(Own value) noexcept { // NOLINT(performance-unnecessary-value-param)
        check_is_source_of<Own, Mirror>();
        __builtin_memcpy(bytes_, __builtin_addressof(value), sizeof bytes_);
    }

    [[nodiscard]] Argument argument() const noexcept { return {bytes_, sizeof bytes_, Use{}}; }

private:
    alignas(Mirror) unsigned char bytes_[sizeof(Mirror)];
};

/// A pointer or span parameter. `Memory` is `bindings::Pointer` or `bindings::Span`.
template <template <class> class Memory, class Mirror>
class OwnMemory : MemoryParameter {
public:
    template <class Given>
    static constexpr bool is_exactly = Memory<Mirror>::template is_exactly<Given>;

    template <class Given, If<std::is_convertible_v<Given&, Memory<Mirror>>> = 0>
    OwnMemory(Given&& given) { // NOLINT(bugprone-forwarding-reference-overload): constrained
        assign(given);
    }

    template <class Given, class Own = std::remove_pointer_t<decltype(detail::pointee_of(std::declval<Given&>()))>,
              If<looks_like<Own, Mirror>() && std::is_convertible_v<Given&, Memory<Own>>> = 0>
    OwnMemory(Given&& given) { // NOLINT(bugprone-forwarding-reference-overload): constrained
        check_is_source_of<Own, Mirror>();
        assign(given);
    }

    [[nodiscard]] Argument argument() const noexcept {
        constexpr bool is_span = std::is_same_v<Memory<Mirror>, bindings::Span<Mirror>>;
        return as_argument(is_span ? sizeof(DeviceSpan<Mirror>) : sizeof(Mirror*), !std::is_const_v<Mirror>);
    }
};

template <class Parameter>
struct OrOwn : Identity<Parameter> {};
template <class T>
struct OrOwn<const T&> : std::conditional<std::is_pointer_v<T>, const T&, OwnValue<T>> {};
template <class T>
struct OrOwn<bindings::Pointer<T>> : Identity<OwnMemory<bindings::Pointer, T>> {};
template <class T>
struct OrOwn<bindings::Span<T>> : Identity<OwnMemory<bindings::Span, T>> {};

} // namespace cubind::detail

namespace cubind::bindings {

/// Takes what `Parameter` takes, and the same with the source's own type in place of a mirror.
template <class Parameter>
using OrOwn = typename detail::OrOwn<Parameter>::type;

} // namespace cubind::bindings
