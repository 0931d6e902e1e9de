#pragma once

// The parameter types of a generated `Kernels` class that stand for memory. Each borrows its argument for one call.

#include <cubind/detail/argument.hpp>

namespace cubind::detail {

template <class Container, IfOnDevice<Container> = 0>
MemoryRef<DeviceElement<Container>> reachable_memory(Container& container) {
    return container;
}

/// Kernels reach page-locked host memory at its host address.
template <class Container, If<!is_on_device<Container>> = 0, class = PinnedOwnerOf<Container>>
auto reachable_memory(Container& container) {
    return MemoryRef<std::remove_pointer_t<decltype(container.data())>>(container.data(), container.size(),
                                                                        container.pinned_owner());
}

template <class Container>
using ReachableElement = DeviceElement<decltype(detail::reachable_memory(std::declval<Container&>()))>;

template <class Container, class T>
using IfMemoryOf = If<is_element_of<ReachableElement<Container>, T>>;

/// A span is left out, so that it picks the overload that takes one.
template <class Container, class T>
using IfBufferOfExactly =
    If<std::is_same_v<ReachableElement<Container>, T> && !std::is_same_v<Bare<Container>, DeviceSpan<T>>>;

template <class Given, class T>
inline constexpr bool is_memory_of = compiles<IfMemoryOf, Given, T> || std::is_null_pointer_v<Bare<Given>>;

/// A raw pointer converts as in C++, except that an array of a derived class is no array of its base.
template <class Given, class T, class Plain = Bare<Given>>
inline constexpr bool points_to = is_memory_of<Given, T>;
template <class Given, class T, class Pointee>
inline constexpr bool points_to<Given, T, Pointee*> =
    std::is_convertible_v<Pointee*, T*> && (!std::is_class_v<T> || is_element_of<Pointee, T>);

/// What a pointer or span parameter keeps. It is no template, so that each element type adds little to compile.
class MemoryParameter : CheckedParameter {
protected:
    template <class Given>
    void assign(Given& given) {
        if constexpr (std::is_pointer_v<Given>) {
            use_.start = span_[0] = reinterpret_cast<std::uintptr_t>(given);
            use_.extent = given != nullptr ? Use::unbounded : 0;
        } else if constexpr (!std::is_null_pointer_v<Given>) {
            const auto memory = detail::reachable_memory(given);
            span_[0] = memory.address();
            span_[1] = memory.size();
            use_ = use_of(memory);
        }
    }

    /// Whether it is written goes by the kernel's parameter, not by what was given for it.
    [[nodiscard]] Argument as_argument(std::size_t size, bool writes) const noexcept {
        return {span_, size, Use{use_.owner, use_.start, use_.extent, writes}};
    }

private:
    /// The bytes of a `DeviceSpan`. The first word alone is a pointer.
    std::uintptr_t span_[2]{};
    Use use_{};
};

} // namespace cubind::detail

namespace cubind::bindings {

/// A `T*` parameter. It takes whatever converts to a `MemoryRef<T>`, `PinnedMemory`, a raw pointer or `nullptr`, but
/// not a host array.
template <class T>
class Pointer : detail::MemoryParameter {
public:
    template <class Given>
    static constexpr bool is_exactly =
        std::is_same_v<detail::Bare<Given>, T*> || detail::compiles<detail::IfBufferOfExactly, Given, T>;

    template <class Given, detail::If<detail::points_to<Given, T>> = 0>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): constrained
    Pointer(Given&& given) {
        assign(given);
    }

    [[nodiscard]] detail::Argument argument() const noexcept { return as_argument(sizeof(T*), !std::is_const_v<T>); }
};

/// A `DeviceSpan<T>` parameter. It takes the same, except for a raw pointer, which has no length.
template <class T>
class Span : detail::MemoryParameter {
public:
    template <class Given>
    static constexpr bool is_exactly = std::is_same_v<detail::Bare<Given>, DeviceSpan<T>>;

    template <class Given, detail::If<detail::is_memory_of<Given, T>> = 0>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): constrained
    Span(Given&& given) {
        assign(given);
    }

    [[nodiscard]] detail::Argument argument() const noexcept {
        return as_argument(sizeof(DeviceSpan<T>), !std::is_const_v<T>);
    }
};

/// A struct parameter. As in `<<<>>>`, a copy constructor of its own runs once on the host, and the kernel gets the
/// bytes of that copy.
template <class T>
using Value = std::conditional_t<std::is_trivially_copy_constructible_v<T>, const T&, T>;

/// What the driver's handles stand for. Their C types do not say: a texture's and a surface's are the same integer.
enum class HandleKind { Texture, Surface, TensorMap };

/// A `cudaTextureObject_t`, `cudaSurfaceObject_t` or `CUtensorMap` parameter. It takes that type, or an object that
/// owns such a handle. The owner's class has a `static constexpr HandleKind handle_kind`, and an `argument()` that
/// gives the handle's bytes with what a graph must keep alive.
template <class Native, HandleKind kind>
class Handle : detail::CheckedParameter {
public:
    template <class Given, detail::If<std::is_same_v<Given, Native>> = 0>
    Handle(const Given& native) noexcept
        : argument_(&native, sizeof native, {nullptr, 0, detail::Use::unbounded, kind != HandleKind::Texture}) {}

    template <class Owner, detail::If<Owner::handle_kind == kind> = 0>
    Handle(const Owner& owner) : argument_(owner.argument()) {}

    [[nodiscard]] detail::Argument argument() const noexcept { return argument_; }

private:
    detail::Argument argument_;
};

} // namespace cubind::bindings
