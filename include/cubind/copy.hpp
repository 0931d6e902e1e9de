#pragma once

#include <cubind/detail/region.hpp>
#include <cubind/queue.hpp>

#include <vector>

namespace cubind {
namespace detail {

/// These finish before they return.
void copy(const Region& destination, const Region& source);
void fill_zero(const Region& destination);
void fill(const Region& destination, const void* value);

GraphNode copy(const Region& destination, const Region& source, const Queue& queue);
/// `value` is one element.
GraphNode fill(const Region& destination, const void* value, const Queue& queue);
/// `value` must repeat every 1, 2 or 4 bytes, or be null for zeros.
GraphNode fill_by_memset(const Region& destination, const void* value, const Queue& queue);

/// Copies in the order of the stream, or else of the default one, and waits for the copy.
void download(void* destination, const Region& source, const StreamRef* stream);

template <class Destination>
using IfFillable = If<!std::is_const_v<DeviceElement<Destination>>>;

template <class T>
std::vector<T> to_vector(const Region& source, const StreamRef* stream) {
    // std::vector<bool> has no contiguous storage to copy into.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> host(source.count);
    download(host.data(), source, stream);
    if constexpr (std::is_same_v<T, bool>) {
        return std::vector<bool>(host.begin(), host.end());
    } else {
        return host;
    }
}

} // namespace detail

/// Copies device memory to or from device memory or a contiguous host range, after the earlier work on either end,
/// whatever its stream, and after that of the default stream. It has finished when it returns. Throws `BufferLength`
/// unless the lengths are equal, and `Unsupported` if the two overlap in part.
template <class Destination, class Source, detail::IfCopyable<Source, Destination> = 0>
void copy(Destination&& destination, Source&& source) {
    detail::copy(detail::region(destination), detail::region(source));
}

/// Queues the copy. Page-locked memory must live until the stream has run it; other host memory is done with on return.
/// In a capture the graph takes its own copy of a pageable source, and a host destination must be page-locked.
/// With other host memory, a download waits for its stream, and so does an upload of more than 1 MiB.
template <class Destination, class Source, detail::IfCopyable<Source, Destination> = 0>
GraphNode copy(Destination&& destination, Source&& source, const Queue& queue) {
    return detail::copy(detail::region(destination), detail::region(source), queue);
}

/// Sets every byte to zero, after the same work as a copy with no stream. It has finished when it returns.
template <class Destination, detail::IfFillable<Destination> = 0>
void fill_zero(Destination&& destination) {
    detail::fill_zero(detail::region(destination));
}

/// Queues the fill.
template <class Destination, detail::IfFillable<Destination> = 0>
GraphNode fill_zero(Destination&& destination, const Queue& queue) {
    return detail::fill_by_memset(detail::region(destination), nullptr, queue);
}

/// Sets every element to the bytes of `value`, after the same work as a copy with no stream. It has finished when it
/// returns.
template <class Destination, detail::IfFillable<Destination> = 0>
void fill(Destination&& destination, const detail::DeviceElement<Destination>& value) {
    detail::fill(detail::region(destination), __builtin_addressof(value));
}

/// Queues the fill, and is done with `value` on return. It is a memset for aligned elements of 1, 2 or 4 bytes, and
/// otherwise a kernel. Its node can be updated to any other value. An element of more than 4,000 bytes takes a launch
/// for each 4,000, which `{exec, node}` cannot hold.
template <class Destination, detail::IfFillable<Destination> = 0>
GraphNode fill(Destination&& destination, const detail::DeviceElement<Destination>& value, const Queue& queue) {
    return detail::fill(detail::region(destination), __builtin_addressof(value), queue);
}

/// Downloads after the same work as a copy with no stream.
template <class Source, detail::IfOnDevice<Source> = 0>
[[nodiscard]] auto to_vector(Source&& source) {
    return detail::to_vector<std::remove_cv_t<detail::Element<Source>>>(detail::region(source), nullptr);
}

/// Downloads after the stream's earlier work, and waits for it. Throws `CaptureViolation` in a capture.
template <class Source, detail::IfOnDevice<Source> = 0>
[[nodiscard]] auto to_vector(Source&& source, StreamRef stream) {
    return detail::to_vector<std::remove_cv_t<detail::Element<Source>>>(detail::region(source), &stream);
}

} // namespace cubind
