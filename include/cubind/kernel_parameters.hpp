#pragma once

#include <cubind/detail/argument.hpp>
#include <cubind/detail/ref.hpp>
#include <cubind/detail/type_id.hpp>
#include <cubind/memory_ref.hpp>

#include <vector>

namespace cubind {

/// Arguments for a kernel that is chosen at run time. It copies values, and keeps owned buffers alive. Nothing is
/// converted: a `float` parameter needs a `float`. A buffer counts as written if the kernel's parameter is not const.
class KernelParameters {
public:
    KernelParameters() = default;

    /// Adds each in turn, so that `{input, output, 2.5F}` is an argument list.
    template <class First, class... Rest, detail::If<!std::is_same_v<detail::Bare<First>, KernelParameters>> = 0>
    KernelParameters(First&& first, Rest&&... rest) { // NOLINT(bugprone-forwarding-reference-overload): constrained
        add(first);
        (add(rest), ...);
    }

    /// Takes a value, a device pointer, a texture, surface or tensor map, or anything that converts to a `MemoryRef`.
    /// A `DeviceSpan` serves a pointer parameter as well as a span one.
    template <class T>
    KernelParameters& add(T&& value) {
        using Plain = detail::Bare<T>;
        if constexpr (detail::is_on_device<T>) {
            using Element = detail::DeviceElement<T>;
            const MemoryRef<Element> memory = value;
            const std::uintptr_t span[] = {memory.address(), memory.size()};
            return append(span, sizeof span,
                          Types{detail::type_id<Element*>, detail::type_id<DeviceSpan<Element>>.name,
                                detail::type_id<DeviceSpan<const Element>>.name},
                          detail::use_of(memory));
        } else if constexpr (detail::compiles<HandleKindOf, Plain>) {
            const detail::Argument handle = value.argument();
            using Native = detail::Bare<decltype(value.native_handle())>;
            return append(handle.address, handle.size, Types{{detail::type_id<Native>.name, false, !handle.writes}},
                          handle);
        } else {
            static_assert(std::is_trivially_destructible_v<Plain> && !std::is_array_v<Plain>,
                          "a kernel takes device memory, or a value that can be copied as bytes");
            return append(__builtin_addressof(value), sizeof(Plain), Types{detail::type_id<Plain>},
                          detail::Argument(value));
        }
    }

    /// An argument of which only the size is checked.
    KernelParameters& add_bytes(const void* bytes, std::size_t size) { return append(bytes, size, {}, {}); }

    /// The count of arguments so far.
    [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }

private:
    friend Function;

    template <class Owner>
    using HandleKindOf = decltype(Owner::handle_kind);

    struct Types {
        detail::TypeId id{};
        /// For memory, the span types that it can also stand for.
        std::string_view span{};
        std::string_view const_span{};
    };

    struct Entry {
        std::size_t offset;
        std::size_t size;
        Types types;
        detail::Ref<detail::Allocation> owner;
        std::uintptr_t start;
        std::size_t extent;
    };

    KernelParameters& append(const void* bytes, std::size_t size, const Types& types, const detail::Use& use);

    std::vector<Entry> entries_;
    std::vector<unsigned char> bytes_;
};

} // namespace cubind
