#pragma once

#include "work/allocation.hpp"

#include <cubind/dtype.hpp>
#include <cubind/libraries/activation.hpp>
#include <cubind/memory_ref.hpp>

#include <algorithm>
#include <array>

namespace cubind::detail {

/// The checks of one library call, whose errors all begin "cannot <action>".
class OperandChecks {
public:
    OperandChecks(const Device& device, std::string_view action) noexcept : device_(device), action_(action) {}

    template <class... Parts>
    [[noreturn]] void refuse(ErrorCode code, const Parts&... reason) const {
        fail(code, "cannot ", action_, ": ", reason...);
    }

    /// Throws `DimensionOverflow` unless the libraries' `int` holds the value.
    void dimension(std::string_view name, std::size_t value) const;

    /// Throws `Unsupported` for one that is listed after `last`.
    void activation(libraries::Activation given, libraries::Activation last) const;

    /// Throws unless the buffer is aligned, on the device, and has exactly `expected` elements.
    void buffer(std::string_view name, MemoryRef<const void> memory, std::size_t expected,
                DType dtype = DType::F32) const;

    /// Throws `Unsupported` if the two share any memory.
    void apart(std::string_view name, MemoryRef<const void> memory, MemoryRef<const void> output) const;

    /// Throws `ContextMismatch` for a stream of another device, even a foreign one.
    void queue(const Queue& queue) const;

private:
    const Device& device_;
    std::string_view action_;
};

/// The bytes of some values, as a `ForeignOperation`'s key. None may have padding.
template <class... Values>
[[nodiscard]] std::array<char, (sizeof(Values) + ...)> key_of(const Values&... values) noexcept {
    static_assert((std::is_scalar_v<Values> && ...));
    std::array<char, (sizeof(Values) + ...)> key{};
    char* next = key.data();
    ((next = std::copy_n(reinterpret_cast<const char*>(&values), sizeof(Values), next)), ...);
    return key;
}

/// For work under `submit`, which is what orders tracked memory.
template <class T>
[[nodiscard]] T* pointer_of(const MemoryRef<T>& memory) noexcept {
    return reinterpret_cast<T*>(memory.address());
}

} // namespace cubind::detail
