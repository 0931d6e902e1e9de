#pragma once

// Any C++14 file may include this, and a program that does not link cubind still builds.

#include <cstddef>
#include <string>
#include <type_traits>

extern "C" {
/// The runtime defines these two. Without it they are null.
__attribute__((weak, visibility("default"))) void*
cubind_add_bounds(const volatile void* start, std::size_t bytes, std::size_t element_size, const char* name) noexcept;
__attribute__((weak, visibility("default"))) void cubind_remove_bounds(void* added) noexcept;
}

namespace cubind {

/// While it lives, a part of a pool is an object of its own. In a checked kernel, a raw pointer into that part may then
/// reach only that part, and reports use its name:
///
///     const cubind::Bounds weights(pool + offset, count, "wte");
///
/// A pointer is held to the innermost `Bounds` around it, so a kernel that walks the whole pool from the start of its
/// first part needs a `DeviceSpan`, or a time when that part has no `Bounds`. A launch, or a graph's node, takes the
/// ranges of its parameters when it is made, and keeps them. Any thread may make or drop one, but one that is made
/// inside a host function bounds nothing.
class Bounds {
public:
    /// Bounds nothing.
    Bounds() noexcept = default;

    /// `count` is in elements, or in bytes for a `void*`. The name is copied. An empty part bounds nothing.
    template <class T>
    Bounds(T* start, std::size_t count, const char* name = "") noexcept {
        constexpr std::size_t size = sizeof(std::conditional_t<std::is_void<T>::value, char, T>); // NOLINT: C++14
        if (cubind_add_bounds != nullptr) {
            added_ = cubind_add_bounds(start, count * size, size, name);
        }
    }
    template <class T>
    Bounds(T* start, std::size_t count, const std::string& name) noexcept : Bounds(start, count, name.c_str()) {}

    Bounds(Bounds&& other) noexcept : added_(other.added_) { other.added_ = nullptr; }
    Bounds& operator=(Bounds&& other) noexcept {
        if (&other != this) {
            remove();
            added_ = other.added_;
            other.added_ = nullptr;
        }
        return *this;
    }
    ~Bounds() { remove(); }

private:
    void remove() noexcept {
        if (added_ != nullptr) {
            cubind_remove_bounds(added_);
        }
    }

    void* added_ = nullptr;
};

} // namespace cubind
