#pragma once

#include <cubind/copy.hpp>
#include <cubind/detail/buffer.hpp>

#include <initializer_list>

namespace cubind {

/// The methods of `DeviceMemory`, `TrackedMemory` and `ManagedMemory`. A `site` is a `Context`, and then the
/// memory is ready when the call returns, or a stream, and then it is ready for that stream's later work.
/// Name one of those three in your code, since this class's own name and template arguments may change.
template <class Owner, class T, detail::MemoryKind kind>
class OwnedMemory { // NOLINT(bugprone-crtp-constructor-accessibility): its owners are aggregates, built with {}
    static_assert(!std::is_const_v<T> && std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                  "device memory holds mutable values that can be copied as bytes");

public:
    using value_type = T;

    /// These allocate `count` elements, and throw `OutOfMemory`.
    [[nodiscard]] static Owner uninitialized(const detail::AllocationSite& site, std::size_t count) {
        return adopt(detail::Buffer(site, kind, count, sizeof(T)));
    }
    [[nodiscard]] static Owner zeroes(const detail::AllocationSite& site, std::size_t count) {
        return adopt(detail::Buffer::zeroes(site, kind, count, sizeof(T)));
    }

    /// A copy of a contiguous host range or of other device memory.
    template <class Source, detail::IfCopyable<Source, DeviceSpan<T>> = 0>
    [[nodiscard]] static Owner from(const detail::AllocationSite& site, Source&& source) {
        return adopt(detail::Buffer::from(site, kind, detail::region(source)));
    }
    [[nodiscard]] static Owner from(const detail::AllocationSite& site, std::initializer_list<T> values) {
        return from(site, HostSpan<const T>(values.begin(), values.size()));
    }

    /// The context that it was allocated on, which it keeps alive.
    [[nodiscard]] Context context() const { return buffer_.context(); }
    /// The extent in elements and in bytes.
    [[nodiscard]] std::size_t size() const noexcept { return buffer_.size(); }
    [[nodiscard]] std::size_t size_bytes() const noexcept { return size() * sizeof(T); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    /// The whole, as a call takes it. Calls convert by themselves; this is for `ref().as<U>()`.
    [[nodiscard]] MemoryRef<T> ref() noexcept CUBIND_LIFETIME_BOUND { return {pointer(), size(), buffer_.owner()}; }
    [[nodiscard]] MemoryRef<const T> ref() const noexcept CUBIND_LIFETIME_BOUND {
        return {pointer(), size(), buffer_.owner()};
    }

    /// A part that graphs keep alive and tracking follows, as they do the whole. Throws `OutOfBounds`.
    [[nodiscard]] MemoryRef<T> slice(std::size_t offset, std::size_t count) CUBIND_LIFETIME_BOUND {
        return ref().slice(offset, count);
    }
    [[nodiscard]] MemoryRef<const T> slice(std::size_t offset, std::size_t count) const CUBIND_LIFETIME_BOUND {
        return ref().slice(offset, count);
    }

    /// From `offset` to the end.
    [[nodiscard]] MemoryRef<T> slice(std::size_t offset) CUBIND_LIFETIME_BOUND { return ref().slice(offset); }
    [[nodiscard]] MemoryRef<const T> slice(std::size_t offset) const CUBIND_LIFETIME_BOUND {
        return ref().slice(offset);
    }

    /// These are `cubind::copy` and `cubind::to_vector`.
    template <class Source, detail::IfOnHost<Source> = 0>
    void copy_from_host(Source&& source) {
        cubind::copy(ref(), source);
    }
    template <class Source, detail::IfOnHost<Source> = 0>
    GraphNode copy_from_host(Source&& source, const Queue& queue) {
        return cubind::copy(ref(), source, queue);
    }
    template <class Destination, detail::IfOnHost<Destination> = 0>
    void copy_to_host(Destination&& destination) const {
        cubind::copy(destination, ref());
    }
    template <class Destination, detail::IfOnHost<Destination> = 0>
    GraphNode copy_to_host(Destination&& destination, const Queue& queue) const {
        return cubind::copy(destination, ref(), queue);
    }
    [[nodiscard]] std::vector<T> to_vector() const { return cubind::to_vector(ref()); }
    [[nodiscard]] std::vector<T> to_vector(StreamRef stream) const { return cubind::to_vector(ref(), stream); }

    /// These are `cubind::fill` and `cubind::fill_zero`.
    void fill(const T& value) { cubind::fill(ref(), value); }
    GraphNode fill(const T& value, const Queue& queue) { return cubind::fill(ref(), value, queue); }
    void fill_zero() { cubind::fill_zero(ref()); }
    GraphNode fill_zero(const Queue& queue) { return cubind::fill_zero(ref(), queue); }

protected:
    [[nodiscard]] T* pointer() const noexcept { return static_cast<T*>(buffer_.data()); }
    [[nodiscard]] T* host_pointer() const noexcept { return static_cast<T*>(buffer_.host_data()); }

    static Owner adopt(detail::Buffer buffer) {
        Owner owner;
        owner.buffer_ = std::move(buffer);
        return owner;
    }

private:
    detail::Buffer buffer_;
};

} // namespace cubind
