#include "memory/copy.hpp"
#include "work/inside_callback.hpp"
#include "work/submit.hpp"

#include <cubind/managed_memory.hpp>

namespace cubind::detail {

void prefetch(const Region& memory, bool to_host, const StreamRef& stream) {
    if (memory.bytes() == 0) {
        return;
    }
    const Context context = Access::native(stream) != nullptr ? stream.context() : context_of(memory, stream);
    Device& device = *Access::state(context).device;
    CUstream native = stream_on(device, stream);
    const ContextGuard guard(device);
    InsideCallback::refuse_overtaking(native);
    if (capture_info(native).status != CU_STREAM_CAPTURE_STATUS_NONE) {
        fail(ErrorCode::CaptureViolation, "cannot prefetch as part of a graph; do it before the graph's launch");
    }
    if (residence_of(memory) != Residence::Managed) {
        fail(ErrorCode::InvalidArgument, "cannot prefetch memory that is not managed; allocate it as ManagedMemory");
    }
    if (device.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0) {
        fail(ErrorCode::Unsupported, "cannot prefetch: device ", device.ordinal(),
             " has no demand paging, and moves all managed memory at each launch");
    }
    check(
        driver().mem_prefetch_async(memory.address, memory.bytes(), to_host ? CU_DEVICE_CPU : device.ordinal(), native),
        "prefetch ", memory.bytes(), " bytes");
    note_queued(device, native, use_of(memory, false));
}

} // namespace cubind::detail
