#pragma once

#include <cubind/detail/argument.hpp>

#include <cstring>

namespace cubind::detail {

/// A pointer whose range the caller knows, though its `Argument` does not tell, as when it is inside a struct.
struct FieldUse {
    std::size_t parameter;
    std::size_t offset;
    Use use;
};

/// The word at an offset into an argument's value, such as a struct's pointer. It is 0 past the value's end.
[[nodiscard]] inline std::uintptr_t word_at(const Argument& argument, std::size_t offset) noexcept {
    std::uintptr_t word = 0;
    if (offset + sizeof word <= argument.size) {
        std::memcpy(&word, static_cast<const std::byte*>(argument.address) + offset, sizeof word);
    }
    return word;
}

} // namespace cubind::detail
