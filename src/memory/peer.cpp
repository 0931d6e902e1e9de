#include "memory/copy.hpp"
#include "work/submit.hpp"

#include <cubind/peer.hpp>

#include <array>

namespace cubind {
namespace detail {
namespace {

/// Whether work of `device` can take the memory as it is. Throws `ContextMismatch` if it cannot, and has to.
bool is_in_reach(Device& device, const Region& memory, bool is_for_graph) {
    Allocation* owner = memory.owner;
    if (owner == nullptr) {
        // Borrowed memory of another device may be a pool's, which peer access does not open.
        return is_for_graph || residence_of(memory) != Residence::Device ||
               context_of(memory, nullptr).device().ordinal == device.ordinal();
    }
    if (&owner->device() == &device || owner->share_with(device)) {
        return true;
    }
    if (owner->is_tracked() || is_for_graph) {
        fail(ErrorCode::ContextMismatch, "cannot copy memory of device ", owner->device().ordinal(), " on device ",
             device.ordinal(), ": ",
             owner->is_tracked() ? "tracked memory is ordered only on its own device; copy it on a stream of that one"
                                 : "a graph needs enable_peer_access for that, and memory that is not stream-ordered");
    }
    return false;
}

/// Names each end's context to the driver, which then needs no peer access. The device's context must be current.
void copy_between_contexts(Device& device, const Region& destination, const Region& source, const StreamRef& stream) {
    const Context to = context_of(destination, nullptr);
    const Context from = context_of(source, nullptr);
    const std::string action =
        concat("copy ", source.bytes(), " bytes from device ", from.device().ordinal, " to ", to.device().ordinal);
    const auto queue_on = [&](CUstream on) {
        check(driver().memcpy_peer_async(destination.address, Access::state(to).device->context(), source.address,
                                         Access::state(from).device->context(), source.bytes(), on),
              action);
    };
    ForeignOperation operation(action, {}, queue_on);
    const std::array<Argument, 2> ends{{{&destination.address, sizeof(void*), use_of(destination, true)},
                                        {&source.address, sizeof(void*), use_of(source, false)}}};
    run_in_order(stream, {operation, device, ends});
    // An owner looks for its bare addresses only on the devices that it knows of.
    for (const Region& end : {destination, source}) {
        if (const Ref<Allocation> owner = allocation_in({end.address, end.address})) {
            note_queued(device, stream_on(device, stream), Use{.owner = owner.get()});
        }
    }
}

} // namespace

GraphNode copy_peer(const Region& destination, const Region& source, const Queue& queue) {
    if (!has_effect(destination, source)) {
        return submit_nothing(queue);
    }
    const bool is_null_stream = Access::sink(queue) == nullptr && Access::native(Access::stream(queue)) == nullptr;
    const Context context = is_null_stream ? context_of(destination, queue) : context_for(queue);
    Device& device = *Access::state(context).device;
    const ContextGuard guard(device);
    const bool is_for_graph = is_recorded(queue, device) || is_capturing(stream_on(device, Access::stream(queue)));
    const bool reaches_destination = is_in_reach(device, destination, is_for_graph);
    if (is_in_reach(device, source, is_for_graph) && reaches_destination) {
        return copy_on(context, destination, source, queue);
    }
    copy_between_contexts(device, destination, source, Access::stream(queue));
    return {};
}

} // namespace detail

bool can_access_peer(const Context& context, const Context& peer) {
    int can = 1;
    if (context != peer) {
        detail::check(detail::driver().device_can_access_peer(&can, context.device().ordinal, peer.device().ordinal),
                      "ask whether device ", context.device().ordinal, " can reach device ", peer.device().ordinal);
    }
    return can != 0;
}

void enable_peer_access(const Context& context, const Context& peer) {
    using namespace detail;
    if (context == peer) {
        return;
    }
    Device& device = *Access::state(context).device;
    const Device& other = *Access::state(peer).device;
    if (!can_access_peer(context, peer)) {
        fail(ErrorCode::Unsupported, "device ", device.ordinal(), " cannot reach the memory of device ",
             other.ordinal(), " on this machine; copy_peer works without that");
    }
    const ContextGuard guard(device);
    // Other code, such as NCCL, may have done it first.
    if (const Status status = driver().ctx_enable_peer_access(other.context(), 0);
        status.result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
        check(status, "let device ", device.ordinal(), " reach the memory of device ", other.ordinal());
    }
    device.add_peer(other);
}

} // namespace cubind
