#pragma once

#include <cubind/memory_ref.hpp>

namespace cubind::detail {

/// What a piece of work does with one range of memory.
struct Use {
    /// The extent behind a raw pointer, from which the work may reach anywhere.
    static constexpr std::size_t unbounded = ~std::size_t{0};

    /// Null for borrowed memory.
    Allocation* owner = nullptr;
    std::uintptr_t start = 0;
    /// In bytes.
    std::size_t extent = 0;
    bool writes = false;
};

template <class T>
[[nodiscard]] Use use_of(const MemoryRef<T>& memory) noexcept {
    Use use{memory.owner(), memory.address(), memory.empty() ? 0 : Use::unbounded, !std::is_const_v<T>};
    // A kernel may take a pointer to a type that the host has only declared.
    if constexpr (size_if_known<Stored<T>> != 0) {
        use.extent = memory.size_bytes();
    }
    return use;
}

/// One argument of a piece of work, and the memory that it stands for, if any. It points at the caller's value, so it
/// lives only as long as the call.
class Argument : public Use {
public:
    template <class T>
    Argument(const T& value) noexcept : address(__builtin_addressof(value)), size(sizeof(T)) {
        if constexpr (std::is_pointer_v<T>) {
            start = reinterpret_cast<std::uintptr_t>(value);
            extent = start != 0 ? unbounded : 0;
            writes = !std::is_const_v<std::remove_pointer_t<T>>;
        }
    }

    template <class T>
    Argument(const MemoryRef<T>& memory) noexcept : Argument(&memory.data_, sizeof(void*), use_of(memory)) {}

    template <class T>
    Argument(const DeviceSpan<T>& span) noexcept : Argument(&span, sizeof span, use_of(MemoryRef<T>(span))) {}

    Argument(const void* bytes, std::size_t byte_count, const Use& use) noexcept
        : Use(use), address(bytes), size(byte_count) {}

    /// Of the value itself, on the host.
    const void* address;
    std::size_t size;
};

/// The base of the parameter types of `Kernels`, each of which has an `argument()`.
struct CheckedParameter {};

} // namespace cubind::detail
