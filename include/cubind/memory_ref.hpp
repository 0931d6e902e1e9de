#pragma once

#include <cubind/detail/forward.hpp>
#include <cubind/device_span.hpp>
#include <cubind/host_span.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cubind {

/// Specialise this to pass a container of device memory wherever a `MemoryRef` is taken. Give it a static
/// `view(container)` that returns a `DeviceSpan` or `MemoryRef`, of const elements for a const container.
template <class Container>
struct MemoryTraits {};

template <class T>
class MemoryRef;

/// cubind's own views pass as they are.
template <class T>
struct MemoryTraits<DeviceSpan<T>> {
    static DeviceSpan<T> view(DeviceSpan<T> span) noexcept { return span; }
};

template <class T>
struct MemoryTraits<MemoryRef<T>> {
    static MemoryRef<T> view(const MemoryRef<T>& memory) noexcept { return memory; }
};

namespace detail {

class Argument;

/// Throws `TrackedPointer` if the allocation is being tracked.
void check_untracked(const Allocation* owner);

template <class Container>
using View = decltype(MemoryTraits<Bare<Container>>::view(std::declval<Container&>()));

template <class Container>
using DeviceElement = std::remove_pointer_t<decltype(std::declval<View<Container>>().data())>;

template <class Container>
inline constexpr bool is_on_device = compiles<View, Container>;

template <class Container>
using IfOnDevice = If<is_on_device<Container>>;

/// Compiles for page-locked host memory.
template <class Container>
using PinnedOwnerOf = decltype(std::declval<Container&>().pinned_owner());

/// What has no destructor frees nothing.
template <class Container>
inline constexpr bool is_view = std::is_trivially_destructible_v<Bare<Container>>;

/// 0 for a type that is only declared, or is no object's.
template <class T, class = void>
inline constexpr std::size_t size_if_known = 0;
template <class T>
inline constexpr std::size_t size_if_known<T, std::enable_if_t<std::is_object_v<T>, decltype(void(sizeof(T)))>> =
    sizeof(T);

template <class T>
using Stored = std::conditional_t<std::is_void_v<T>, char, T>;

} // namespace detail

/// Device memory as the argument of one call. Unlike a `DeviceSpan` it knows its owner, so a graph can keep the buffer
/// alive and tracked memory can order itself. `MemoryRef<void>` counts bytes.
template <class T>
class MemoryRef {
public:
    /// No memory: the kernel gets a null pointer.
    MemoryRef() = default;
    MemoryRef(std::nullptr_t) noexcept {}

    /// From another view.
    template <class Container, detail::If<detail::is_element_of<detail::DeviceElement<Container>, T>> = 0,
              detail::If<detail::is_view<Container>> = 0>
    MemoryRef(Container&& container) { // NOLINT(bugprone-forwarding-reference-overload): constrained
        assign(MemoryTraits<detail::Bare<Container>>::view(container));
    }

    /// From an owner, which must outlive it.
    template <class Container, detail::If<detail::is_element_of<detail::DeviceElement<Container>, T>> = 0,
              detail::If<!detail::is_view<Container>> = 0>
    MemoryRef(Container&& container CUBIND_LIFETIME_BOUND) { // NOLINT(bugprone-forwarding-reference-overload)
        assign(MemoryTraits<detail::Bare<Container>>::view(container));
    }

    /// Throws `TrackedPointer` for tracked memory; see `StreamAccess`.
    [[nodiscard]] T* data() const {
        detail::check_untracked(owner_);
        return data_;
    }

    /// For alignment and overlap checks. Work that reaches tracked memory through this number is not ordered.
    [[nodiscard]] std::uintptr_t address() const noexcept { return reinterpret_cast<std::uintptr_t>(data_); }

    /// The extent in elements and in bytes.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t size_bytes() const noexcept { return size_ * sizeof(detail::Stored<T>); }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

    /// A part with the same owner. Throws `OutOfBounds`.
    [[nodiscard]] MemoryRef slice(std::size_t offset, std::size_t count) const {
        detail::check_bounds(offset, count, size_);
        return {reinterpret_cast<T*>(address() + offset * sizeof(detail::Stored<T>)), count, owner_};
    }
    /// From `offset` to the end.
    [[nodiscard]] MemoryRef slice(std::size_t offset) const { return slice(offset, detail::rest_of(size_, offset)); }

    /// The same bytes as elements of `U`, for a type that is chosen at run time. Throws `InvalidArgument` unless they
    /// are aligned for `U` and a whole number of them.
    template <class U, detail::If<std::is_const_v<U> || !std::is_const_v<T>> = 0>
    [[nodiscard]] MemoryRef<U> as() const {
        detail::check_elements(address(), size_bytes(), sizeof(U), alignof(U));
        return {reinterpret_cast<U*>(data_), size_bytes() / sizeof(U), owner_};
    }

    /// For cubind's own owners of memory.
    MemoryRef(T* data, std::size_t size, detail::Allocation* owner) noexcept
        : data_(data), size_(size), owner_(owner) {}
    [[nodiscard]] detail::Allocation* owner() const noexcept { return owner_; }

private:
    template <class>
    friend class MemoryRef;
    friend detail::Argument;

    template <class U>
    void assign(DeviceSpan<U> span) noexcept {
        assign(MemoryRef<U>(span.data(), span.size(), nullptr));
    }

    template <class U>
    void assign(const MemoryRef<U>& memory) noexcept {
        data_ = memory.data_;
        owner_ = memory.owner_;
        if constexpr (std::is_void_v<T>) {
            size_ = memory.size_bytes();
        } else {
            size_ = memory.size_;
        }
    }

    T* data_ = nullptr;
    std::size_t size_ = 0;
    detail::Allocation* owner_ = nullptr;
};

} // namespace cubind
