#pragma once

#include <cubind/context.hpp>
#include <cubind/copy.hpp>

namespace cubind {
namespace detail {

GraphNode copy_peer(const Region& destination, const Region& source, const Queue& queue);

} // namespace detail

/// Whether the hardware lets the device of `context` reach the memory of `peer` directly. A device reaches its own.
[[nodiscard]] bool can_access_peer(const Context& context, const Context& peer);

/// Lets kernels and copies of `context` take the `DeviceMemory` of `peer`, for as long as both devices are in use. It
/// works one way, and may be repeated. Throws `Unsupported` unless `can_access_peer`.
void enable_peer_access(const Context& context, const Context& peer);

/// Copies between the memory of any two devices, as work of the queue's device. Without peer access the driver goes
/// through the host, which a graph cannot do: there, and for tracked memory of another device, it throws
/// `ContextMismatch`.
template <class Destination, class Source, detail::IfOnDevice<Destination> = 0, detail::IfOnDevice<Source> = 0,
          detail::IfCopyable<Source, Destination> = 0>
GraphNode copy_peer(Destination&& destination, Source&& source, const Queue& queue) {
    return detail::copy_peer(detail::region(destination), detail::region(source), queue);
}

} // namespace cubind
