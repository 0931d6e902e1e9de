// The recorder. The runtime gets its driver functions from here, and each one calls the real function and notes what
// came of it. Every call is listed. A function that makes, releases, queues or waits also has an overload below:
// `after` runs once the real function has succeeded, and `around` calls it itself.

#include "core/race_hints.hpp"
#include "driver/entries.hpp"
#include "hooks.hpp"
#include "record.hpp"

#include <algorithm>
#include <utility>

namespace cubind::test::driver {
namespace {

/// Held from the start of a piece of work to its end, so that the kernels' reports are its own.
std::mutex device_mutex;

template <std::size_t size>
struct Name {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): the type of a string literal
    constexpr Name(const char (&given)[size]) : text(std::to_array(given)) {}

    std::array<char, size> text;
};

template <Name>
struct Call {};

template <class Handle>
std::uintptr_t number_of(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<std::uintptr_t>(handle);
    } else {
        return handle;
    }
}

// Objects.

#define RECORD_OBJECT(kind, create, destroy)                 \
    void after(Call<#create>, const auto* handle, auto...) { \
        LockedRecord()->made(kind, number_of(*handle));      \
    }                                                        \
    void after(Call<#destroy>, auto handle) {                \
        LockedRecord()->released(kind, number_of(handle));   \
    }
RECORD_OBJECT("stream", cuStreamCreateWithPriority, cuStreamDestroy)
RECORD_OBJECT("graph", cuGraphCreate, cuGraphDestroy)
RECORD_OBJECT("memory", cuArray3DCreate, cuArrayDestroy)
RECORD_OBJECT("texture", cuTexObjectCreate, cuTexObjectDestroy)
RECORD_OBJECT("surface", cuSurfObjectCreate, cuSurfObjectDestroy)
#undef RECORD_OBJECT

void after(Call<"cuDevicePrimaryCtxRetain">, auto...) {
    LockedRecord()->made("context", 0);
}

CUresult around(Call<"cuDevicePrimaryCtxRelease">, auto real, CUdevice device) {
    LockedRecord()->released("context", 0);
    return real(device);
}

void after(Call<"cuCtxPushCurrent">, CUcontext) {
    LockedRecord()->made("pushed context", 0);
}

void after(Call<"cuCtxPopCurrent">, CUcontext*) {
    LockedRecord()->released("pushed context", 0);
}

void after(Call<"cuStreamBeginCapture">, CUstream stream, auto) {
    LockedRecord()->made("capture", number_of(stream));
}

CUresult around(Call<"cuStreamEndCapture">, auto real, CUstream stream, CUgraph* graph) {
    const bool was_capturing = is_capturing(stream);
    const CUresult result = real(stream, graph);
    if (was_capturing && !is_capturing(stream)) {
        LockedRecord()->released("capture", number_of(stream));
    }
    if (result == CUDA_SUCCESS) {
        LockedRecord()->made("graph", number_of(*graph));
    }
    return result;
}

// Memory.

template <class Address>
CUresult allocate(Address* address, std::size_t size, bool is_pooled, const auto& real) {
    for (;;) {
        if (const CUresult result = real(); result != CUDA_SUCCESS) {
            return result;
        }
        const LockedRecord record;
        if (record->overlapping(number_of(*address), size) == nullptr) {
            record->allocations[number_of(*address)] = {.size = size, .is_pooled = is_pooled};
            record->made("memory", number_of(*address));
            return CUDA_SUCCESS;
        }
        record->held.emplace_back(number_of(*address), std::is_pointer_v<Address>);
    }
}

void note_free(std::uintptr_t address, bool waits) {
    const LockedRecord record;
    record->released("memory", address);
    Allocation& allocation = record->allocations[address];
    allocation.is_freed = true;
    if (waits && record->frees_wait && !allocation.is_pooled) {
        record->wait_for_device();
    }
}

CUresult around(Call<"cuMemAlloc">, auto real, CUdeviceptr* address, std::size_t size) {
    return allocate(address, size, false, [&] { return real(address, size); });
}

CUresult around(Call<"cuMemAllocAsync">, auto real, CUdeviceptr* address, std::size_t size, CUstream stream) {
    const auto call = [&] { return real(address, size, stream); };
    return is_capturing(stream) ? call() : allocate(address, size, true, call);
}

CUresult around(Call<"cuMemAllocManaged">, auto real, CUdeviceptr* address, std::size_t size, unsigned flags) {
    return allocate(address, size, false, [&] { return real(address, size, flags); });
}

CUresult around(Call<"cuMemHostAlloc">, auto real, void** address, std::size_t size, unsigned flags) {
    return allocate(address, size, false, [&] { return real(address, size, flags); });
}

void after(Call<"cuMemFree">, CUdeviceptr address) {
    note_free(address, true);
}

void after(Call<"cuMemFreeHost">, void* address) {
    note_free(number_of(address), true);
}

void after(Call<"cuMemFreeAsync">, CUdeviceptr address, CUstream stream) {
    if (!is_capturing(stream)) {
        note_free(address, false);
    }
}

// Modules.

void after(Call<"cuModuleLoadDataEx">, const CUmodule* module, auto...) {
    const Relaxed relaxed;
    const LockedRecord record;
    record->made("module", number_of(*module));
    CUdeviceptr variable = 0;
    std::size_t size = 0;
    if (REAL(cuModuleGetGlobal, 3020)(&variable, &size, *module, "launch_log") != CUDA_SUCCESS) {
        return;
    }
    if (record->log == nullptr) {
        void* pinned = nullptr;
        REAL(cuMemHostAlloc, 2020)(&pinned, sizeof(LaunchLog), 0);
        record->log = static_cast<LaunchLog*>(pinned);
        record->log->count = 0;
    }
    REAL(cuMemcpyAsync, 4000)(variable, number_of(&record->log), size, CU_STREAM_LEGACY);
    REAL(cuStreamSynchronize, 2000)(CU_STREAM_LEGACY);
    record->reporting_modules.insert(*module);
}

void after(Call<"cuModuleUnload">, CUmodule module) {
    const LockedRecord record;
    record->released("module", number_of(module));
    record->reporting_modules.erase(module);
    record->wait_for_device();
}

void after(Call<"cuModuleGetFunction">, const CUfunction* function, CUmodule module, const char*) {
    const LockedRecord record;
    record->reporting_kernels.erase(*function);
    if (record->reporting_modules.contains(module)) {
        record->reporting_kernels.insert(*function);
    }
}

// Work. Each piece is waited for at once, unknown to the runtime. A fault is left for the runtime's next call.

CUresult run(CUstream stream, const auto& real, const auto& note) {
    if (is_capturing(stream)) {
        return real();
    }
    const std::lock_guard lock(device_mutex);
    const CUresult result = real();
    if (result == CUDA_SUCCESS) {
        const Relaxed relaxed;
        REAL(cuStreamSynchronize, 2000)(stream);
        note();
    }
    return result;
}

CUresult run_as(Work::Kind kind, std::uintptr_t source, CUstream stream, const auto& real) {
    return run(stream, real, [&] {
        LockedRecord()->queue(stream, Work{.kind = kind, .source = reinterpret_cast<const void*>(source)});
    });
}

void note_launch(const CUlaunchConfig& config, CUfunction function, void** arguments) {
    Work launch =
        launch_of({function, config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX, config.blockDimY,
                   config.blockDimZ, config.sharedMemBytes, arguments, nullptr, nullptr, nullptr});
    for (unsigned i = 0; i < config.numAttrs; ++i) {
        set_option(launch, config.attrs[i].id, config.attrs[i].value);
    }
    const LockedRecord record;
    for (const LoggedLaunch& logged : record->take_reports()) {
        take_report(launch, logged);
    }
    record->queue(config.hStream, std::move(launch));
}

CUresult around(Call<"cuLaunchKernel">, auto real, CUfunction function, unsigned grid_x, unsigned grid_y,
                unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream, void** arguments,
                void** extra) {
    return run(
        stream, [&] { return real(function, grid_x, grid_y, grid_z, x, y, z, shared, stream, arguments, extra); },
        [&] { note_launch({grid_x, grid_y, grid_z, x, y, z, shared, stream, nullptr, 0}, function, arguments); });
}

CUresult around(Call<"cuLaunchKernelEx">, auto real, const CUlaunchConfig* config, CUfunction function,
                void** arguments, void** extra) {
    return run(
        config->hStream, [&] { return real(config, function, arguments, extra); },
        [&] { note_launch(*config, function, arguments); });
}

CUresult around(Call<"cuMemcpyAsync">, auto real, CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
    return run_as(Work::Kind::Copy, from, stream, [&] { return real(to, from, size, stream); });
}

CUresult around(Call<"cuMemcpyPeerAsync">, auto real, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                CUcontext from_context, std::size_t size, CUstream stream) {
    return run_as(Work::Kind::Copy, from, stream,
                  [&] { return real(to, to_context, from, from_context, size, stream); });
}

CUresult around(Call<"cuMemcpy3DAsync">, auto real, const CUDA_MEMCPY3D* copy, CUstream stream) {
    const bool is_upload = copy->srcMemoryType == CU_MEMORYTYPE_HOST;
    return run_as(Work::Kind::Copy, is_upload ? number_of(copy->srcHost) : copy->srcDevice, stream,
                  [&] { return real(copy, stream); });
}

CUresult around(Call<"cuMemsetD8Async">, auto real, CUdeviceptr to, unsigned char value, std::size_t size,
                CUstream stream) {
    return run_as(Work::Kind::Fill, 0, stream, [&] { return real(to, value, size, stream); });
}

CUresult around(Call<"cuMemsetD16Async">, auto real, CUdeviceptr to, unsigned short value, std::size_t count,
                CUstream stream) {
    return run_as(Work::Kind::Fill, 0, stream, [&] { return real(to, value, count, stream); });
}

CUresult around(Call<"cuMemsetD32Async">, auto real, CUdeviceptr to, unsigned value, std::size_t count,
                CUstream stream) {
    return run_as(Work::Kind::Fill, 0, stream, [&] { return real(to, value, count, stream); });
}

CUresult around(Call<"cuLaunchHostFunc">, auto real, CUstream stream, CUhostFn function, void* data) {
    return run_as(Work::Kind::HostFunction, 0, stream, [&] { return real(stream, function, data); });
}

// Executables.

void after(Call<"cuGraphInstantiateWithFlags">, const CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
    const LockedRecord record;
    record->made("executable", number_of(*exec));
    record->executables[*exec] = {nodes_of(graph), (flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0};
}

void after(Call<"cuGraphExecDestroy">, CUgraphExec exec) {
    LockedRecord()->released("executable", number_of(exec));
}

void after(Call<"cuGraphExecUpdate">, CUgraphExec exec, CUgraph graph, auto) {
    const LockedRecord record;
    std::vector<Node> next = nodes_of(graph);
    // Later calls still name the nodes of the first graph.
    std::vector<Node>& nodes = record->executables[exec].nodes;
    for (std::size_t i = 0; i < std::min(nodes.size(), next.size()); ++i) {
        next[i].handle = nodes[i].handle;
    }
    nodes = std::move(next);
}

void change_node(CUgraphExec exec, CUgraphNode handle, const auto& change) {
    const LockedRecord record;
    std::vector<Node>& nodes = record->executables[exec].nodes;
    if (const auto node = std::ranges::find(nodes, handle, &Node::handle); node != nodes.end()) {
        change(*node);
    }
}

void after(Call<"cuGraphExecKernelNodeSetParams">, CUgraphExec exec, CUgraphNode handle,
           const CUDA_KERNEL_NODE_PARAMS* parameters) {
    change_node(exec, handle, [&](Node& node) {
        const Work old = std::exchange(node.work, launch_of(*parameters));
        node.function = parameters->func;
        node.work.cluster = old.cluster;
        node.work.cooperative = old.cooperative;
        node.work.dependent_launch = old.dependent_launch;
        node.work.priority = old.priority;
    });
}

void after(Call<"cuGraphExecEventRecordNodeSetEvent">, CUgraphExec exec, CUgraphNode handle, CUevent event) {
    change_node(exec, handle, [&](Node& node) { node.event = event; });
}

void after(Call<"cuGraphNodeSetEnabled">, CUgraphExec exec, CUgraphNode handle, unsigned is_enabled) {
    change_node(exec, handle, [&](Node& node) { node.is_enabled = is_enabled != 0; });
}

CUresult around(Call<"cuGraphLaunch">, auto real, CUgraphExec exec, CUstream stream) {
    return run(
        stream, [&] { return real(exec, stream); },
        [&] {
            const LockedRecord record;
            record->queue(stream, record->executables[exec]);
        });
}

// Events and waits.

void after(Call<"cuEventCreate">, const CUevent* event, unsigned) {
    const LockedRecord record;
    record->made("event", number_of(*event));
    record->events.erase(*event);
}

void after(Call<"cuEventDestroy">, CUevent event) {
    LockedRecord()->released("event", number_of(event));
}

void after(Call<"cuEventRecord">, CUevent event, CUstream stream) {
    const LockedRecord record;
    record->events[event] = is_capturing(stream) ? Clock() : record->streams[id_of(stream)];
}

void after(Call<"cuStreamWaitEvent">, CUstream stream, CUevent event, unsigned) {
    if (!is_capturing(stream)) {
        const LockedRecord record;
        merge(record->streams[id_of(stream)], record->events[event]);
    }
}

void after(Call<"cuStreamSynchronize">, CUstream stream) {
    const LockedRecord record;
    record->wait_for(record->streams[id_of(stream)]);
}

void after(Call<"cuEventSynchronize">, CUevent event) {
    const LockedRecord record;
    record->wait_for(record->events[event]);
}

void after(Call<"cuCtxSynchronize">) {
    LockedRecord()->wait_for_device();
}

CUresult around(Call<"cuStreamQuery">, auto real, CUstream stream) {
    const CUresult result = real(stream);
    const LockedRecord record;
    return result != CUDA_SUCCESS || record->is_over(record->streams[id_of(stream)]) ? result : CUDA_ERROR_NOT_READY;
}

CUresult around(Call<"cuEventQuery">, auto real, CUevent event) {
    const CUresult result = real(event);
    const LockedRecord record;
    return result != CUDA_SUCCESS || record->is_over(record->events[event]) ? result : CUDA_ERROR_NOT_READY;
}

// The functions that the runtime is given.

/// Returns the failure that was planned for the call, if any.
CUresult note_call(const char* name) {
    const LockedRecord record;
    record->calls.emplace_back(name);
    const auto planned = record->failures.extract(name);
    return planned ? static_cast<CUresult>(planned.mapped()) : CUDA_SUCCESS;
}

template <Name name, int version, class... Parameters>
CUresult recorded(Parameters... arguments) {
    static const auto real = reinterpret_cast<CUresult (*)(Parameters...)>(real_function(name.text.data(), version));
    if constexpr (std::is_same_v<Call<name>, Call<"cuDevicePrimaryCtxRetain">>) {
        // Never released, since making the context takes longer than most tests.
        [[maybe_unused]] static const CUresult kept = real(arguments...);
    }
    if (!is_recording()) {
        return real(arguments...);
    }
    // CUBIND_DEBUG=races would see the calls that the recorder adds, and call the driver from inside them.
    const detail::OwnCalls own;
    in_call = true;
    CUresult result = note_call(name.text.data());
    if constexpr (requires { around(Call<name>{}, real, arguments...); }) {
        result = result != CUDA_SUCCESS ? result : around(Call<name>{}, real, arguments...);
    } else {
        result = result != CUDA_SUCCESS ? result : real(arguments...);
    }
    if constexpr (requires { after(Call<name>{}, arguments...); }) {
        if (result == CUDA_SUCCESS) {
            after(Call<name>{}, arguments...);
        }
    }
    in_call = false;
    return result;
}

} // namespace

void* recorded_function(std::string_view wanted, int wanted_version, void* real) {
#define RECORD_ENTRY(member, name, version)                                                              \
    if (wanted == #name && wanted_version == (version)) {                                                \
        return reinterpret_cast<void*>(static_cast<PFN_##name##_v##version>(&recorded<#name, version>)); \
    }
    CUBIND_DRIVER_ENTRIES(RECORD_ENTRY)
#undef RECORD_ENTRY
    return real;
}

} // namespace cubind::test::driver
