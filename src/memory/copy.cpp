#include "memory/copy.hpp"

#include "work/submit.hpp"
#include "work/tracking.hpp"

#include <cubind/copy.hpp>

#include <array>

namespace cubind::detail {
namespace {

/// Past this, an upload from pageable memory is waited for, which costs less than a snapshot of it.
constexpr std::size_t largest_snapshot = std::size_t{1} << 20U;

/// Our own copy of a host source, whose caller may change or free it as soon as the call returns.
struct HostSnapshot : Object {
    explicit HostSnapshot(const Region& source)
        : bytes(reinterpret_cast<const char*>(source.address), source.bytes()) {}

    /// Leaves out the padding, which may be far larger than the rows, and which other threads may be writing.
    HostSnapshot(const Region& source, const RowLayout& rows) {
        bytes.reserve(rows.row_bytes * rows.height * rows.depth);
        for (std::size_t z = 0; z < rows.depth; ++z) {
            for (std::size_t y = 0; y < rows.height; ++y) {
                const std::uintptr_t row = source.address + (z * rows.from.slice_rows + y) * rows.from.pitch;
                bytes.append(reinterpret_cast<const char*>(row), rows.row_bytes);
            }
        }
    }

    std::string bytes;
};

bool is_unowned_host(const Region& region) {
    return region.on_host && region.owner == nullptr;
}

/// Whether the memory's owner says which device its work is for. Managed memory serves any.
bool has_home(const Region& memory) {
    return memory.owner != nullptr && memory.owner->kind != MemoryKind::Managed;
}

/// The context that makes a copy: that of its end on a device, and of one with a home if there is a choice.
Context context_between(const Region& destination, const Region& source, const Queue& queue) {
    return context_of(destination.on_host || (!has_home(destination) && !source.on_host) ? source : destination, queue);
}

/// One copy that has passed its checks.
class Copy {
public:
    Copy(Context context, const Region& destination, const Region& source, const RowLayout* rows = nullptr)
        : destination_(destination), source_(source), bytes_(source.bytes()), context_(std::move(context)),
          device_(*Access::state(context_).device) {
        if (rows != nullptr) {
            rows_ = *rows;
            is_pitched_ = true;
            bytes_ = rows->row_bytes * rows->height * rows->depth;
        }
    }

    GraphNode give_to(const Queue& queue) {
        if (is_recorded(queue, device_)) {
            return record(queue);
        }
        queue_on(Access::stream(queue));
        return {};
    }

    void run_now() {
        const ContextGuard guard(device_);
        find_pageable_end();
        work().check_devices(device_);
        drain_before_download(CU_STREAM_LEGACY);
        run_in_order(nullptr, work());
        finish(device_, CU_STREAM_LEGACY);
        if (destination_.on_host) {
            device_.reports.throw_any();
        }
    }

private:
    void queue_on(const StreamRef& stream) {
        CUstream native = stream_on(device_, stream);
        const ContextGuard guard(device_);
        if (is_unowned_host(destination_) || is_unowned_host(source_)) {
            refuse_in_foreign_capture(native, "copy host memory that the graph would not keep alive");
        }
        drain_before_download(native);
        // When it returns, the driver need not have read pageable memory, nor written it.
        find_pageable_end();
        if (has_pageable_end_ && source_.on_host && bytes_ <= largest_snapshot) {
            take_snapshot();
        }
        submit(stream, work());
        if (has_pageable_end_ && !(snapshot_ && device_.pending.add_checkpoint(native, Ref<Object>(snapshot_.get())))) {
            finish(device_, native);
        }
    }

    /// The source, if neither end is on the host.
    [[nodiscard]] Region& host_end() noexcept { return destination_.on_host ? destination_ : source_; }

    void find_pageable_end() {
        has_pageable_end_ = is_unowned_host(host_end()) && residence_of(host_end()) == Residence::Pageable;
    }

    /// A pageable end is a snapshot, or is done with when the call returns, so no other work is ordered by it.
    [[nodiscard]] Use use_of_end(const Region& end, bool writes) const {
        return has_pageable_end_ && end.on_host ? Use{} : use_of(end, writes);
    }

    /// Makes the copy safe to repeat at every launch of a graph. Host memory that is not pageable is used when the
    /// graph runs, as it is when a stream does, and the graph keeps it alive if it is cubind's.
    GraphNode record(const Queue& queue) {
        find_pageable_end();
        if (has_pageable_end_ && destination_.on_host) {
            fail(ErrorCode::CaptureViolation, "a graph cannot copy to host memory that it does not keep alive; copy to "
                                              "PinnedMemory, or download after the launch");
        }
        Ref<Allocation> owner;
        if (has_pageable_end_) {
            take_snapshot();
        } else if (Region& end = host_end(); is_unowned_host(end)) {
            owner = allocation_in({end.address, end.address});
            end.owner = owner.get();
        }
        is_recorded_ = true;
        return submit(queue, work());
    }

    void take_snapshot() {
        snapshot_ = is_pitched_ ? make_ref<HostSnapshot>(source_, rows_) : make_ref<HostSnapshot>(source_);
        source_ = {reinterpret_cast<std::uintptr_t>(snapshot_->bytes.data()), bytes_, 1, nullptr, true};
        rows_.from = {rows_.row_bytes, rows_.height, 0, 0, 0};
    }

    /// What an update of the copy's node cannot change: the kinds of memory and the devices that they are on, and for a
    /// pitched copy anything at all.
    [[nodiscard]] std::uint64_t fixed_traits() const {
        const auto far_device = [&](const Region& end) -> std::uint64_t {
            const bool is_far = end.owner != nullptr && !end.on_host && &end.owner->device() != &device_;
            return is_far ? static_cast<unsigned>(end.owner->device().ordinal()) + 1 : 0;
        };
        std::uint64_t fixed = far_device(destination_) << 16U | far_device(source_);
        if (is_pitched_) {
            const struct {
                std::uintptr_t to, from;
                RowLayout rows;
            } all{destination_.address, source_.address, rows_};
            fixed = std::hash<std::string_view>()({reinterpret_cast<const char*>(&all), sizeof all});
        }
        return fixed << 4U |
               copy_route(residence_of(destination_), snapshot_ ? Residence::Pageable : residence_of(source_));
    }

    /// A download to pageable memory blocks until its stream has drained. Waiting for that first keeps the wait out of
    /// the tracking lock, which other threads' launches need.
    void drain_before_download(CUstream stream) const {
        if (const std::array read{use_of(source_, false)}; is_unowned_host(destination_) && is_tracked(read[0])) {
            in_tracked_order(stream, read, [] {});
            finish(device_, stream);
        }
    }

    Work work() {
        arguments_.emplace(
            std::array<Argument, 4>{{{&destination_.address, sizeof(void*), use_of_end(destination_, true)},
                                     {&source_.address, sizeof(void*), use_of_end(source_, false)},
                                     bytes_,
                                     rows_}});
        const auto arguments = std::span(*arguments_).first(is_pitched_ ? 4 : 3);
        // A plain copy on a stream needs no traits, and is spared the questions to the driver.
        return {copy_operation(), device_,     arguments,
                snapshot_.get(),  no_geometry, is_recorded_ || is_pitched_ ? fixed_traits() : 0};
    }

    Region destination_;
    Region source_;
    std::size_t bytes_;
    Context context_;
    Device& device_;
    RowLayout rows_{};
    bool is_pitched_ = false;
    bool is_recorded_ = false;
    bool has_pageable_end_ = false;
    Ref<HostSnapshot> snapshot_;
    std::optional<std::array<Argument, 4>> arguments_;
};

/// Calls `use` with the work of a fill.
template <class UseWork>
auto with_fill(const Region& destination, const FillPattern& pattern, const Queue& queue, const UseWork& use) {
    const Context context = context_of(destination, queue);
    const std::size_t bytes = destination.bytes();
    const std::array<Argument, 3> arguments{
        {{&destination.address, sizeof(void*), use_of(destination, true)}, pattern, bytes}};
    return use(Work{fill_operation(), *Access::state(context).device, arguments, nullptr, no_geometry, pattern.width});
}

/// The narrowest of the driver's widths at which the value repeats.
FillPattern pattern_of(const char* value, std::size_t size) {
    for (FillPattern pattern : {FillPattern{0, 1}, FillPattern{0, 2}, FillPattern{0, 4}}) {
        if (size % pattern.width == 0 && std::memcmp(value, value + pattern.width, size - pattern.width) == 0) {
            std::memcpy(&pattern.value, value, pattern.width);
            return pattern;
        }
    }
    fail(ErrorCode::Unsupported, "a memset node writes a pattern of 1, 2 or 4 bytes, and this ", size,
         "-byte value is none; use cubind::fill, which takes any value");
}

} // namespace

void finish(Device& device, CUstream stream) {
    const ContextGuard guard(device);
    check(device.pending.synchronize(stream), "finish a copy or a fill on device ", device.ordinal());
}

Context context_of(const Region& memory, const Queue& queue) {
    if (ContextState* context = detail::context_of(queue); context != nullptr && !has_home(memory)) {
        return context->handle();
    }
    if (memory.owner != nullptr) {
        return memory.owner->context->handle();
    }
    int ordinal = 0;
    check(driver().pointer_get_attribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, memory.address),
          "find the device of borrowed memory");
    return Context::create(ordinal);
}

Use use_of(const Region& region, bool writes) {
    return {region.owner, region.address, region.bytes(), writes};
}

Residence residence_of(const Region& region) {
    if (region.owner == nullptr) {
        return detail::residence_of(region.address);
    }
    const MemoryKind kind = region.owner->kind;
    return kind == MemoryKind::Pinned ? Residence::PageLocked
                                      : (kind == MemoryKind::Managed ? Residence::Managed : Residence::Device);
}

GraphNode submit_nothing(const Queue& queue) {
    const Sink* sink = Access::sink(queue);
    return sink != nullptr ? submit(queue, no_work(*sink->context().device)) : GraphNode();
}

bool has_effect(const Region& destination, const Region& source) {
    if (destination.bytes() != source.bytes()) {
        throw LengthError("cannot copy: the source", destination.count, source.count);
    }
    const std::uintptr_t distance =
        std::max(destination.address, source.address) - std::min(destination.address, source.address);
    if (distance != 0 && distance < source.bytes()) {
        fail(ErrorCode::Unsupported, "cannot copy: the source and the destination share ", source.bytes() - distance,
             " bytes, which the driver would copy in no fixed order; copy through another buffer");
    }
    return source.bytes() != 0 && distance != 0;
}

void copy_now(const Region& destination, const Region& source) {
    if (has_effect(destination, source)) {
        Copy(context_between(destination, source, nullptr), destination, source).run_now();
    }
}

void fill_zero_now(const Region& destination) {
    if (destination.bytes() != 0) {
        with_fill(destination, {}, nullptr, [](const Work& work) {
            const ContextGuard guard(work.device);
            run_in_order(nullptr, work);
            finish(work.device, CU_STREAM_LEGACY);
        });
    }
}

void copy(const Region& destination, const Region& source) {
    InsideCallback::refuse("make a blocking copy");
    copy_now(destination, source);
}

void fill_zero(const Region& destination) {
    InsideCallback::refuse("make a blocking fill");
    fill_zero_now(destination);
}

GraphNode copy(const Region& destination, const Region& source, const Queue& queue) {
    if (!has_effect(destination, source)) {
        return submit_nothing(queue);
    }
    return copy_on(context_between(destination, source, queue), destination, source, queue);
}

GraphNode copy_on(const Context& context, const Region& destination, const Region& source, const Queue& queue) {
    return Copy(context, destination, source).give_to(queue);
}

GraphNode copy_rows(const Region& destination, const Region& source, const RowLayout& rows, const Queue* queue) {
    const Context context = context_between(destination, source, queue != nullptr ? *queue : Queue(nullptr));
    // One row of plain memory is a plain copy, whose length has no limit.
    const bool is_plain = rows.height == 1 && rows.depth == 1 && rows.to.pitch != 0 && rows.from.pitch != 0;
    const auto most = static_cast<std::size_t>(Access::state(context).device->attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH));
    if (const std::size_t pitch = std::max(rows.to.pitch, rows.from.pitch); !is_plain && pitch > most) {
        fail(ErrorCode::InvalidArgument, "cannot copy: a pitch is ", pitch, " bytes, and device ",
             context.device().ordinal, " allows ", most);
    }
    Copy one(context, destination, source, is_plain ? nullptr : &rows);
    if (queue != nullptr) {
        return one.give_to(*queue);
    }
    one.run_now();
    return {};
}

GraphNode fill_by_memset(const Region& destination, const void* value, const Queue& queue) {
    const auto* bytes = static_cast<const char*>(value);
    return fill_with_pattern(destination,
                             bytes != nullptr ? pattern_of(bytes, destination.element_size) : FillPattern{}, queue);
}

GraphNode fill_with_pattern(const Region& destination, const FillPattern& pattern, const Queue& queue) {
    if (destination.bytes() == 0) {
        return submit_nothing(queue);
    }
    return with_fill(destination, pattern, queue, [&](const Work& work) { return submit(queue, work); });
}

void download(void* destination, const Region& source, const StreamRef* stream) {
    const Region host{reinterpret_cast<std::uintptr_t>(destination), source.count, source.element_size, nullptr, true};
    if (stream == nullptr) {
        copy(host, source);
        return;
    }
    copy(host, source, *stream);
    finish_download(source, *stream);
}

void finish_download(const Region& source, const StreamRef& stream) {
    if (source.bytes() != 0) {
        const Context context = context_of(source, stream);
        Device& device = *Access::state(context).device;
        finish(device, stream_on(device, stream));
        device.reports.throw_any();
    }
}

} // namespace cubind::detail
