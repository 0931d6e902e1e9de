#pragma once

#include <cubind/memory_ref.hpp>

#include <utility>

namespace cubind {

/// Says that work shares some memory on purpose, as a producer and a consumer that signal through flags do. While it
/// lives, `CUBIND_DEBUG=races` and the `FakeDevice` report no race on that memory, in any thread. Work that is queued
/// or recorded meanwhile stays exempt afterwards. Kernels that use only atomics on a buffer do not need it.
class AllowRaces {
public:
    /// Allows nothing.
    AllowRaces() noexcept = default;
    /// The memory is not kept alive.
    explicit AllowRaces(MemoryRef<const void> memory) : id_(add(memory.address(), memory.size_bytes())) {}
    /// `count` is in elements, or in bytes for a `void*`.
    template <class T>
    AllowRaces(T* start, std::size_t count)
        : id_(add(reinterpret_cast<std::uintptr_t>(start),
                  count * sizeof(std::conditional_t<std::is_void_v<T>, char, T>))) {}

    AllowRaces(AllowRaces&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
    AllowRaces& operator=(AllowRaces&& other) noexcept {
        remove(std::exchange(id_, std::exchange(other.id_, 0)));
        return *this;
    }
    ~AllowRaces() { remove(id_); }

private:
    static std::uint64_t add(std::uintptr_t start, std::size_t bytes);
    static void remove(std::uint64_t id) noexcept;

    std::uint64_t id_ = 0;
};

} // namespace cubind
