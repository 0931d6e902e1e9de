#pragma once

// A mirror has none of its source's constructors, and C++ would take `Scale(4)` or `Scale{4}` as a value for its first
// field. So the mirror of a type with constructors starts with an empty part that no value converts to. It stays an
// aggregate, and `Scale{.factor = 4}` passes over that part. Compilers show these names in their messages.

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)

namespace cubind::bindings {

/// The first member of a struct, or its first base if it has others.
template <class Mirror>
struct name_the_fields_or_use_HOST_HEADERS {
    name_the_fields_or_use_HOST_HEADERS() = default;
    template <class Argument>
    name_the_fields_or_use_HOST_HEADERS(const Argument&) = delete;
    /// Without an explicit constructor, this struct would itself be an aggregate in C++17.
    explicit name_the_fields_or_use_HOST_HEADERS(std::nullptr_t) = delete;
};

/// The first member of a union. It is as large as the union, so that `{}` still zeroes all of that.
template <class Mirror, std::size_t Size>
struct name_a_member_or_use_HOST_HEADERS : name_the_fields_or_use_HOST_HEADERS<Mirror> {
    unsigned char bytes[Size];
};

} // namespace cubind::bindings

// NOLINTEND(readability-identifier-naming)
