#include "memory/allocate.hpp"

#include "work/inside_callback.hpp"
#include "work/memory_order.hpp"
#include "work/native_stream.hpp"

namespace cubind::detail {
namespace {

/// Memory that other devices may come to use.
class SharedAllocation : public Allocation {
public:
    using Allocation::Allocation;

    bool share_with(Device& other) override {
        // Every device can reach pinned and managed memory. The events of tracked memory are of its own device.
        return kind == MemoryKind::Pinned || kind == MemoryKind::Managed || (!is_tracked() && other.has_peer(device()));
    }

protected:
    /// Calls `free_it`, with the context current, once no device is running work that may use the memory.
    template <class Free>
    void when_unused(const Free& free_it) noexcept {
        const ContextGuard guard(device(), std::nothrow);
        if (!guard) {
            announce_free(); // A reset of the device has freed it.
            return;
        }
        wait_until_unused(*this);
        forget_addresses(*this);
        announce_free();
        free_it().ignore();
    }
};

struct DeviceAllocation final : SharedAllocation {
    DeviceAllocation(ContextState& its_context, MemoryKind its_kind, std::size_t bytes)
        : SharedAllocation(its_context, its_kind) {
        CUdeviceptr address = 0;
        check(kind == MemoryKind::Managed ? driver().mem_alloc_managed(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                                          : driver().mem_alloc(&address, bytes),
              "allocate ", bytes, " bytes on device ", device().ordinal());
        set_memory(reinterpret_cast<void*>(address), bytes);
    }

    ~DeviceAllocation() override {
        when_unused([&] { return driver_in_use().mem_free(reinterpret_cast<CUdeviceptr>(data)); });
    }
};

struct PinnedAllocation final : SharedAllocation {
    PinnedAllocation(ContextState& its_context, std::size_t bytes) : SharedAllocation(its_context, MemoryKind::Pinned) {
        check(driver().mem_host_alloc(&data, bytes, CU_MEMHOSTALLOC_PORTABLE), "pin ", bytes, " bytes of host memory");
        set_memory(data, bytes);
    }

    ~PinnedAllocation() override {
        when_unused([&] { return driver_in_use().mem_free_host(data); });
    }
};

class StreamOrderedAllocation final : public Allocation {
public:
    StreamOrderedAllocation(ContextState& its_context, std::size_t bytes, const StreamRef& stream)
        : Allocation(its_context, MemoryKind::StreamOrdered), stream_owner_(Access::owner(stream)) {
        freeing_stream = stream_on(device(), stream);
        if (freeing_stream == CU_STREAM_PER_THREAD) {
            fail(ErrorCode::Unsupported, "cannot allocate in the order of the per-thread stream, which is another "
                                         "stream on the thread that frees; use one from create_stream()");
        }
        // The driver would make a graph node of it, and the memory would exist only while that graph runs.
        InsideCallback::refuse("allocate in stream order");
        if (capture_info(freeing_stream).status != CU_STREAM_CAPTURE_STATUS_NONE) {
            fail(ErrorCode::CaptureViolation, "cannot allocate in the order of a stream that is being captured; "
                                              "do it outside the capture");
        }
        CUdeviceptr address = 0;
        check(driver().mem_alloc_async(&address, bytes, freeing_stream), "allocate ", bytes, " bytes on device ",
              device().ordinal());
        set_memory(reinterpret_cast<void*>(address), bytes);
        note_queued(device(), freeing_stream, Use{.owner = this});
    }

    ~StreamOrderedAllocation() override {
        announce_free();
        const auto address = reinterpret_cast<CUdeviceptr>(data);
        const ContextGuard guard(device(), std::nothrow);
        if (guard && !is_capturing(freeing_stream)) {
            follow_earlier_work(*this);
            forget_addresses(*this);
            driver_in_use().mem_free_async(address, freeing_stream).ignore();
        } else if (guard && wait_beside_captures()) {
            device().pending.wait();
            driver_in_use().mem_free(address).ignore();
        }
    }

private:
    Ref<Object> stream_owner_;
};

} // namespace

Ref<Allocation> allocate(ContextState& context, MemoryKind kind, std::size_t bytes, const StreamRef& stream) {
    if (bytes == 0) {
        return make_ref<Allocation>(context, kind);
    }
    const ContextGuard guard(*context.device);
    if (kind == MemoryKind::Pinned) {
        return Ref<Allocation>(new PinnedAllocation(context, bytes));
    }
    if (kind == MemoryKind::StreamOrdered) {
        return Ref<Allocation>(new StreamOrderedAllocation(context, bytes, stream));
    }
    return Ref<Allocation>(new DeviceAllocation(context, kind, bytes));
}

bool host_must_wait_for(const Allocation& managed) {
    return managed.device().attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0;
}

void wait_for_host_access(Allocation* managed) noexcept {
    // Waiting there would be for the host function itself.
    if (this_thread().in_host_function) {
        return;
    }
    wait_until_idle(managed->device());
    if (managed->has_other_users()) {
        for (const Allocation::User* user : managed->users()) {
            wait_until_idle(*user->device);
        }
    }
}

void check_untracked(const Allocation* owner) {
    if (owner != nullptr && owner->is_tracked()) {
        fail(ErrorCode::TrackedPointer, "work on a bare pointer to tracked memory would not be ordered; take the "
                                        "pointer from read(stream) or write(stream), or call disable_tracking()");
    }
}

void check_elements(std::uintptr_t address, std::size_t bytes, std::size_t element_size, std::size_t alignment) {
    if (bytes % element_size != 0) {
        fail(ErrorCode::InvalidArgument, bytes, " bytes are not a whole number of ", element_size, "-byte elements");
    }
    if (address % alignment != 0) {
        fail(ErrorCode::InvalidArgument, "this memory is not aligned to the ", alignment, " bytes its elements need");
    }
}

void throw_out_of_bounds(Size offset, Size count, Size size) {
    fail(ErrorCode::OutOfBounds, "cannot take ", count, " elements at offset ", offset, " from memory that has ", size);
}

} // namespace cubind::detail
