#include "standin/streams.hpp"

#include "standin/capture.hpp"
#include "standin/entry.hpp"
#include "standin/graphs.hpp"
#include "standin/launches.hpp"
#include "standin/scan.hpp"

#include <algorithm>

namespace cubind::standin {
namespace {

struct Event : Object, Position {
    bool timed = false;
    /// A millisecond passes for each piece of work.
    std::optional<std::size_t> recorded_at;
};

const Clock& clock_of(CUstream stream) {
    refuse_if_captured(stream_of(stream));
    return stream_of(stream).clock;
}

const Clock& clock_of(CUevent event) {
    refuse_if_captured(find<Event>(event), CUDA_ERROR_CAPTURED_EVENT);
    return find<Event>(event).clock;
}

void run_on_host(const Work& launch, CUfunction function) {
    std::string reason = "the substitute for " + launch.kernel + " threw";
    try {
        if (world().observer != nullptr) {
            world().observer->on_kernel(launch, function);
        } else if (world().machine.run_kernel != nullptr) {
            world().machine.run_kernel(launch);
        }
        return;
    } catch (const std::exception& error) {
        reason = error.what();
    } catch (...) { // NOLINT(bugprone-empty-catch): a test framework's own exception has no message
    }
    lose_context(launch.device, reason);
}

/// The second argument is the runtime's `FillPart`.
void run_fill_kernel(const Work& launch) {
    struct {
        std::uint64_t rows, stride;
        std::uint32_t columns, unit;
    } part{};
    std::memcpy(&part, launch.arguments[1].data(), sizeof part);
    auto* const first = launch.argument<std::byte*>(0);
    const std::size_t bytes = std::size_t{part.columns} * part.unit;
    const Allocation* allocation = allocation_at(launch.argument<std::uintptr_t>(0));
    if (allocation == nullptr ||
        allocation_at(launch.argument<std::uintptr_t>(0) + (part.rows - 1) * part.stride + bytes - 1) != allocation) {
        lose_context(launch.device, "a fill reaches outside device memory");
        return;
    }
    for (std::size_t row = 0; row < part.rows; ++row) {
        std::memcpy(first + row * part.stride, &launch.arguments[1][sizeof part], bytes);
    }
}

void record(CUevent handle, const Stream& stream) {
    auto& event = find<Event>(handle);
    require(event.device == stream.device, CUDA_ERROR_INVALID_HANDLE);
    static_cast<Position&>(event) = stream;
    event.recorded_at = world().work_count;
}

} // namespace

Operation make_operation(const Transfer& transfer) {
    transfer.check();
    return {.work = {.kind = transfer.pattern_size == 0 ? Work::Kind::Copy : Work::Kind::Fill,
                     .source = reinterpret_cast<const void*>(transfer.source)},
            .transfer = transfer};
}

Stream& stream_of(CUstream handle) {
    if (handle != nullptr && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        return find<Stream>(handle);
    }
    CUstream& implicit = device_at(current_device()).default_stream;
    if (implicit == nullptr) {
        implicit = create<Stream>("", current_device()).handle<CUstream>();
    }
    return find<Stream>(implicit);
}

void submit(Stream& stream, const Operation& operation) {
    if (stream.capture) {
        capture_operation(stream, operation);
    } else {
        enqueue(stream, operation);
    }
}

void enqueue(Stream& stream, const Operation& operation) {
    if (device_at(stream.device).faulted) {
        return; // The rest of a graph.
    }
    if (operation.work.kind == Work::Kind::EventRecord) {
        record(operation.event, stream);
        return;
    }
    if (operation.work.kind == Work::Kind::Kernel) {
        check_alive(operation);
    } else if (operation.work.kind == Work::Kind::HostFunction) {
        operation.host_call.fn(operation.host_call.userData);
    } else {
        operation.transfer.run();
    }
    Work queued = operation.work;
    queued.device = stream.device;
    queued.stream = stream.kind.empty() ? nullptr : stream.handle<CUstream>();
    queued.number = ++world().work_count;
    queued.stream_id = stream.id;
    // A long test would otherwise copy a clock of every stream for every piece of work.
    if (!world().machine.finishes_at_once || queued.kernel.starts_with("cubind_")) {
        queued.after = stream.clock;
        merge(queued.after, world().finished);
    }
    stream.clock[stream.id] = world().queued[stream.device][stream.id] = queued.number;
    if (queued.kernel == "cubind_patch_nodes") {
        run_patch_kernel(queued);
    } else if (queued.kernel == "cubind_set_condition") {
        run_condition_kernel(queued);
    } else if (queued.kernel.starts_with("cubind_fill_")) {
        run_fill_kernel(queued);
    } else if (queued.kernel == "cubind_fake_gemm") {
        queued.argument<void (*)(const void*)>(0)(queued.arguments[1].data());
    } else if (queued.kernel == "cubind_scan") {
        run_scan_kernel(queued);
    }
    if (world().machine.finishes_at_once) {
        world().finished[stream.id] = queued.number;
    }
    if (queued.kind == Work::Kind::Kernel) {
        run_on_host(queued, operation.function);
    }
    if (world().observer == nullptr) {
        world().work.push_back(std::move(queued));
    }
}

void merge(Clock& into, const Clock& other) {
    for (const auto& [stream, number] : other) {
        std::size_t& known = into[stream];
        known = std::max(known, number);
    }
}

bool covers(const Clock& clock, const Clock& other) {
    return std::all_of(other.begin(), other.end(), [&](const auto& entry) {
        const auto found = clock.find(entry.first);
        return found != clock.end() && found->second >= entry.second;
    });
}

void wait_for_device(int device) {
    merge(world().finished, world().queued[device]);
}

STANDIN_ENTRY(cuStreamCreateWithPriority, 5050, NeedsContext, CUstream* stream, unsigned flags, int) {
    if (flags != CU_STREAM_NON_BLOCKING) {
        misuse("the stand-in has no blocking streams", CUDA_ERROR_NOT_SUPPORTED);
    }
    *stream = create<Stream>("stream", current_device()).handle<CUstream>();
}

STANDIN_ENTRY(cuStreamDestroy, 4000, Releases, CUstream handle) {
    const Stream& stream = find<Stream>(handle);
    if (stream.capture) {
        misuse("a stream that is being captured", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    destroy(stream);
}

STANDIN_ENTRY(cuStreamSynchronize, 2000, Unsafe, CUstream stream) {
    merge(world().finished, clock_of(stream));
}

STANDIN_ENTRY(cuStreamQuery, 2000, Unsafe, CUstream stream) {
    require(covers(world().finished, clock_of(stream)), CUDA_ERROR_NOT_READY);
}

STANDIN_ENTRY(cuStreamGetId, 12000, None, CUstream stream, unsigned long long* id) {
    *id = stream_of(stream).id;
}

STANDIN_ENTRY(cuStreamGetFlags, 5050, None, CUstream stream, unsigned* flags) {
    *flags = stream_of(stream).kind.empty() ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
}

STANDIN_ENTRY(cuStreamGetCtx, 9020, None, CUstream stream, CUcontext* context) {
    *context = context_of(stream_of(stream).device);
}

STANDIN_ENTRY(cuStreamWaitEvent, 3020, None, CUstream stream_handle, CUevent event_handle, unsigned) {
    Stream& stream = stream_of(stream_handle);
    const Event& event = find<Event>(event_handle);
    if (event.capture) {
        join_capture(stream, event);
    } else if (event.recorded_at) {
        refuse_if_captured(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
        merge(stream.clock, event.clock);
    }
}

STANDIN_ENTRY(cuEventCreate, 2000, NeedsContext, CUevent* handle, unsigned flags) {
    auto& event = create<Event>("event", current_device());
    event.timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    *handle = event.handle<CUevent>();
}

STANDIN_ENTRY(cuEventDestroy, 4000, Releases, CUevent event) {
    destroy(find<Event>(event));
}

STANDIN_ENTRY(cuEventRecord, 2000, None, CUevent event_handle, CUstream stream_handle) {
    record(event_handle, stream_of(stream_handle));
}

STANDIN_ENTRY(cuEventQuery, 2000, Unsafe, CUevent event) {
    require(covers(world().finished, clock_of(event)), CUDA_ERROR_NOT_READY);
}

STANDIN_ENTRY(cuEventSynchronize, 2000, Unsafe, CUevent event) {
    merge(world().finished, clock_of(event));
}

STANDIN_ENTRY(cuEventElapsedTime, 2000, None, float* milliseconds, CUevent start, CUevent end) {
    const auto time_of = [](CUevent handle) {
        const Event& event = find<Event>(handle);
        require(event.timed && event.recorded_at, CUDA_ERROR_INVALID_HANDLE);
        require(covers(world().finished, clock_of(handle)), CUDA_ERROR_NOT_READY);
        return static_cast<float>(event.recorded_at.value_or(0));
    };
    *milliseconds = time_of(end) - time_of(start);
}

} // namespace cubind::standin
