#pragma once

#include <cubind/memory_ref.hpp>

namespace cubind::detail {

/// One end of a copy, with its element type erased.
struct Region {
    std::uintptr_t address = 0;
    std::size_t count = 0;
    std::size_t element_size = 1;
    Allocation* owner = nullptr;
    bool on_host = false;

    [[nodiscard]] std::size_t bytes() const noexcept { return count * element_size; }
};

template <class Range>
using IfOnHost = If<!is_on_device<Range> && compiles<HostElement, Range>>;

template <class Container, IfOnDevice<Container> = 0>
DeviceElement<Container>* element_pointer(Container& container);

template <class Range, IfOnHost<Range> = 0>
HostElement<Range>* element_pointer(Range& range);

/// The element type of device memory or of a contiguous host range.
template <class Container>
using Element = std::remove_pointer_t<decltype(element_pointer(std::declval<Container&>()))>;

template <class From, class To>
using IfElementsFit = If<std::is_same_v<std::remove_cv_t<Element<From>>, std::remove_volatile_t<Element<To>>>>;

/// Compilers show this name in their messages.
template <class From, class To>
inline constexpr bool is_copyable_to = compiles<IfElementsFit, From, To> && (is_on_device<From> || is_on_device<To>);

template <class From, class To>
using IfCopyable = If<is_copyable_to<From, To>>;

template <class Container, IfOnDevice<Container> = 0>
Region region(Container& container) {
    const MemoryRef<Element<Container>> memory = container;
    return {memory.address(), memory.size(), sizeof(Stored<Element<Container>>), memory.owner(), false};
}

template <class Range, IfOnHost<Range> = 0>
Region region(Range& range) {
    const HostSpan<Element<Range>> span(range);
    Region result{reinterpret_cast<std::uintptr_t>(span.data()), span.size(), sizeof(Element<Range>), nullptr, true};
    if constexpr (compiles<PinnedOwnerOf, Range>) {
        result.owner = range.pinned_owner();
    }
    return result;
}

} // namespace cubind::detail
