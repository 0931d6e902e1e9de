#pragma once

#include <cubind/detail/buffer.hpp>

#include <cstring>

namespace cubind {

/// A part of `PinnedMemory`, which must outlive it. Unlike a `std::span`, it lets a graph keep the whole alive.
template <class T>
class PinnedSlice {
public:
    /// It is a contiguous host range.
    [[nodiscard]] T* data() const noexcept { return values_.data(); }
    [[nodiscard]] std::size_t size() const noexcept { return values_.size(); }
    [[nodiscard]] bool empty() const noexcept { return values_.empty(); }
    [[nodiscard]] T* begin() const noexcept { return data(); }
    [[nodiscard]] T* end() const noexcept { return data() + size(); }
    T& operator[](std::size_t index) const noexcept { return values_[index]; }

    /// Throws `OutOfBounds`.
    [[nodiscard]] PinnedSlice slice(std::size_t offset, std::size_t count) const {
        detail::check_bounds(offset, count, size());
        return {values_.subspan(offset, count), owner_};
    }
    /// From `offset` to the end.
    [[nodiscard]] PinnedSlice slice(std::size_t offset) const { return slice(offset, detail::rest_of(size(), offset)); }

    /// For `PinnedMemory` and for copies.
    PinnedSlice(HostSpan<T> values, detail::Allocation* owner) noexcept : values_(values), owner_(owner) {}
    [[nodiscard]] detail::Allocation* pinned_owner() const noexcept { return owner_; }

private:
    HostSpan<T> values_;
    detail::Allocation* owner_;
};

/// Owns page-locked host memory, which a stream copies without blocking the host. A graph that copies to or from it
/// keeps it alive, and uses its contents at each launch.
template <class T>
class PinnedMemory {
    static_assert(!std::is_const_v<T> && std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                  "pinned memory holds mutable values that can be copied as bytes");

public:
    using value_type = T;

    /// These allocate `count` elements, and throw `OutOfMemory`. Allocating is slow, so keep the memory.
    [[nodiscard]] static PinnedMemory uninitialized(const Context& context, std::size_t count) {
        PinnedMemory memory;
        memory.buffer_ = detail::Buffer(context, detail::MemoryKind::Pinned, count, sizeof(T));
        return memory;
    }

    [[nodiscard]] static PinnedMemory zeroes(const Context& context, std::size_t count) {
        PinnedMemory memory = uninitialized(context, count);
        if (count != 0) {
            std::memset(memory.buffer_.data(), 0, count * sizeof(T));
        }
        return memory;
    }

    /// It is a contiguous host range. Wait for a queued copy before touching what that copy uses.
    [[nodiscard]] T* data() noexcept CUBIND_LIFETIME_BOUND { return static_cast<T*>(buffer_.data()); }
    [[nodiscard]] const T* data() const noexcept CUBIND_LIFETIME_BOUND { return static_cast<const T*>(buffer_.data()); }
    [[nodiscard]] std::size_t size() const noexcept { return buffer_.size(); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    [[nodiscard]] T* begin() noexcept { return data(); }
    [[nodiscard]] T* end() noexcept { return data() + size(); }
    [[nodiscard]] const T* begin() const noexcept { return data(); }
    [[nodiscard]] const T* end() const noexcept { return data() + size(); }
    T& operator[](std::size_t index) noexcept { return data()[index]; }
    const T& operator[](std::size_t index) const noexcept { return data()[index]; }

    /// A part that copies and graphs treat as they do the whole. Throws `OutOfBounds`.
    [[nodiscard]] PinnedSlice<T> slice(std::size_t offset, std::size_t count) CUBIND_LIFETIME_BOUND {
        return PinnedSlice<T>({data(), size()}, pinned_owner()).slice(offset, count);
    }
    [[nodiscard]] PinnedSlice<const T> slice(std::size_t offset, std::size_t count) const CUBIND_LIFETIME_BOUND {
        return PinnedSlice<const T>({data(), size()}, pinned_owner()).slice(offset, count);
    }
    /// From `offset` to the end.
    [[nodiscard]] PinnedSlice<T> slice(std::size_t offset) CUBIND_LIFETIME_BOUND {
        return slice(0, size()).slice(offset);
    }
    [[nodiscard]] PinnedSlice<const T> slice(std::size_t offset) const CUBIND_LIFETIME_BOUND {
        return slice(0, size()).slice(offset);
    }

    /// How copies tell this range from pageable memory.
    [[nodiscard]] detail::Allocation* pinned_owner() const noexcept { return buffer_.owner(); }

private:
    detail::Buffer buffer_;
};

} // namespace cubind
