#pragma once

// How generated bindings ask the host compiler about a field's type without naming it. Users keep bindings in their
// repositories, so nothing here may change in a way that stops them compiling.

#include <cubind/detail/standard.hpp>

#include <cstddef>
#include <type_traits>

namespace cubind::bindings {

/// Stands for a struct or enum in an outline, as in `Layout<16, 8>* [2]`.
template <std::size_t Size, std::size_t Alignment>
struct Layout {
    static constexpr std::size_t size = Size;
    static constexpr std::size_t alignment = Alignment;
};

} // namespace cubind::bindings

namespace cubind::detail {

template <class T>
struct Unrestricted : Identity<T> {};
template <class T>
struct Unrestricted<T* __restrict__> : Identity<T*> {};

template <class T>
using Unqualified = typename Unrestricted<std::remove_cv_t<T>>::type;

template <class T, class = void>
inline constexpr bool has_size = false;
template <class T>
inline constexpr bool has_size<T, std::enable_if_t<std::is_object_v<T>, decltype(void(sizeof(T)))>> = true;

/// Whether a pointer to `Host` says nothing of what the kernel finds there.
template <class Host, class Outline>
constexpr bool is_opaque_pointee() {
    if constexpr (std::is_void_v<Outline>) {
        return true; // Without asking for a size, which would instantiate a template.
    } else if constexpr (std::is_class_v<Outline> && has_size<Host>) {
        // The mark of members that only the host has, such as a `std::vector`.
        return sizeof(Host) > Outline::size && !std::is_trivially_destructible_v<Host>;
    } else {
        return !has_size<Host> && !(std::is_array_v<Host> && std::extent_v<Host> == 0);
    }
}

template <class Host, class Outline>
constexpr bool fits_outline() {
    if constexpr (std::is_pointer_v<Outline> && std::is_pointer_v<Host>) {
        using Pointee = Unqualified<std::remove_pointer_t<Host>>;
        if constexpr (is_opaque_pointee<Pointee, std::remove_pointer_t<Outline>>()) {
            return true;
        } else {
            return fits_outline<Pointee, std::remove_pointer_t<Outline>>();
        }
    } else if constexpr (std::is_array_v<Outline> && std::is_array_v<Host>) {
        return std::extent_v<Host> == std::extent_v<Outline> &&
               fits_outline<Unqualified<std::remove_extent_t<Host>>, std::remove_extent_t<Outline>>();
    } else if constexpr (std::is_pointer_v<Outline> || std::is_array_v<Outline>) {
        return false;
    } else if constexpr (std::is_class_v<Outline>) {
        return sizeof(Host) == Outline::size && alignof(Host) == Outline::alignment;
    } else {
        return sizeof(Host) == sizeof(Outline) && alignof(Host) == alignof(Outline) &&
               (!std::is_arithmetic_v<Host> || std::is_floating_point_v<Host> == std::is_floating_point_v<Outline>);
    }
}

template <class T, std::size_t Size>
constexpr auto innermost() {
    if constexpr (std::is_pointer_v<T>) {
        return innermost<Unqualified<std::remove_pointer_t<T>>, Size>();
    } else if constexpr (std::is_array_v<T>) {
        return innermost<Unqualified<std::remove_extent_t<T>>, Size>();
    } else if constexpr (has_size<T>) {
        return std::conditional<sizeof(T) == Size, T, void>();
    } else {
        return Identity<void>();
    }
}

} // namespace cubind::detail

namespace cubind::bindings {

/// Whether the host's type `T` has the field or enumerator whose type `Member<T>` is.
template <template <class...> class Member, class T>
inline constexpr bool has = detail::compiles<Member, T>;

/// Whether a field's type has the pointers, extents, sizes and alignments of `Outline`. A pointer fits if it is opaque
/// on either side.
template <class Field, class Outline>
inline constexpr bool fits = detail::fits_outline<detail::Unqualified<Field>, Outline>();

/// The type behind a field's pointers and arrays, or `void` unless the host has one of that size there.
template <class Field, std::size_t Size>
using Innermost = typename decltype(detail::innermost<detail::Unqualified<Field>, Size>())::type;

} // namespace cubind::bindings
