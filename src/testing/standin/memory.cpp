#include "standin/memory.hpp"

#include "standin/capture.hpp"
#include "standin/entry.hpp"
#include "standin/graphs.hpp"
#include "standin/resources.hpp"
#include "standin/streams.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace cubind::standin {
namespace {

constexpr int private_pages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
/// So that a pointer to the end of one allocation is never in the next.
constexpr std::size_t spare_bytes = 1;

void check_range(std::uintptr_t address, std::size_t size) {
    require(address != 0);
    if (const Allocation* allocation = allocation_at(address)) {
        if (allocation->freed) {
            misuse("memory that was freed", CUDA_ERROR_INVALID_VALUE);
        }
        require(size <= allocation->address() + allocation->size - address);
    }
}

Allocation& allocation_to_free(std::uintptr_t address, bool pinned) {
    Allocation* allocation = allocation_at(address);
    if (allocation == nullptr || allocation->freed || allocation->address() != address ||
        allocation->is_pinned != pinned || allocation->is_variable) {
        misuse("memory that this function cannot free", CUDA_ERROR_INVALID_VALUE);
    }
    return *allocation;
}

void free_after_running_work(std::uintptr_t address, bool pinned) {
    Allocation& allocation = allocation_to_free(address, pinned);
    if (!allocation.is_pooled) {
        if (world().machine.frees_wait) {
            wait_for_device(allocation.device);
        }
    } else if (!covers(world().finished, world().queued[allocation.device])) {
        misuse("stream-ordered memory, for which it does not wait for running work", CUDA_ERROR_INVALID_VALUE);
    }
    allocation.free();
}

void submit_unless_empty(CUstream handle, const Transfer& transfer) {
    Stream& stream = stream_of(handle);
    if (transfer.size != 0) {
        submit(stream, make_operation(transfer));
    }
}

/// Null unless the stream is being captured.
Node* capture_memory_node(CUstream handle, CUgraphNodeType type) {
    Stream& stream = stream_of(handle);
    if (!stream.capture) {
        return nullptr;
    }
    Node& node = add_node(find<Graph>(stream.capture->graph), stream.frontier, type);
    stream.frontier = {node.handle<CUgraphNode>()};
    return &node;
}

} // namespace

Allocation::Allocation(int its_device, std::size_t its_size, bool pinned)
    : device(its_device), size(its_size),
      data(mmap(nullptr, size + spare_bytes, PROT_READ | PROT_WRITE, private_pages, -1, 0)), is_pinned(pinned) {
    require(data != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    // Only the start, so that a huge buffer that no test reads costs nothing.
    std::memset(data, 0xCD, std::min<std::size_t>(size, 1U << 20U));
    device_at(device).used_bytes += is_pinned ? 0 : size;
}

Allocation::~Allocation() {
    munmap(data, size + spare_bytes);
}

void Allocation::free() {
    data = mmap(data, size + spare_bytes, PROT_NONE, private_pages | MAP_FIXED, -1, 0);
    device_at(device).used_bytes -= is_pinned ? 0 : size;
    freed = true;
}

Allocation& allocate(std::size_t size, bool pinned) {
    const int device = current_device();
    require(size != 0);
    require(pinned || size <= world().machine.memory_bytes - device_at(device).used_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    const auto allocation = std::make_shared<Allocation>(device, size, pinned);
    world().allocations.emplace(allocation->address(), allocation);
    return *allocation;
}

Allocation* allocation_at(std::uintptr_t address) {
    const auto above = world().allocations.upper_bound(address);
    if (above == world().allocations.begin()) {
        return nullptr;
    }
    Allocation& below = *std::prev(above)->second;
    return address - below.address() < below.size ? &below : nullptr;
}

unsigned memory_type_at(std::uintptr_t address) {
    const Allocation* allocation = allocation_at(address);
    return allocation == nullptr ? 0 : (allocation->is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
}

Transfer transfer_of(const CUDA_MEMCPY3D& copy) {
    require(copy.Height != 0 && copy.Depth != 0);
    const auto place = [&](CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch, std::size_t rows,
                           Transfer::Steps& steps) {
        const std::uintptr_t address = type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(host) : device;
        if (type != (memory_type_at(address) == CU_MEMORYTYPE_DEVICE ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST)) {
            misuse("a type that is not that of the memory", CUDA_ERROR_INVALID_VALUE);
        }
        require((copy.Height * copy.Depth == 1 || pitch >= copy.WidthInBytes) &&
                (copy.Depth == 1 || rows >= copy.Height));
        steps = {pitch, pitch * rows};
        return address;
    };
    Transfer rows{.size = copy.WidthInBytes, .height = copy.Height, .depth = copy.Depth};
    rows.destination =
        copy.dstMemoryType == CU_MEMORYTYPE_ARRAY
            ? place_in_array(copy.dstArray, {copy.dstXInBytes, copy.dstY, copy.dstZ}, copy, rows.to)
            : place(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstPitch, copy.dstHeight, rows.to);
    rows.source =
        copy.srcMemoryType == CU_MEMORYTYPE_ARRAY
            ? place_in_array(copy.srcArray, {copy.srcXInBytes, copy.srcY, copy.srcZ}, copy, rows.from)
            : place(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcPitch, copy.srcHeight, rows.from);
    return rows;
}

Transfer transfer_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
    const unsigned width = fill.elementSize;
    require(fill.height == 1 && (width == 1 || width == 2 || width == 4));
    return {.destination = fill.dst, .size = fill.width * width, .pattern = fill.value, .pattern_size = width};
}

void Transfer::check() const {
    require(size != 0);
    const auto span = [&](const Steps& steps) { return (depth - 1) * steps.slice + (height - 1) * steps.row + size; };
    check_range(destination, span(to));
    if (pattern_size == 0) {
        check_range(source, span(from));
    } else {
        require(allocation_at(destination) != nullptr && destination % pattern_size == 0);
    }
}

void Transfer::run() const {
    check();
    auto* first = reinterpret_cast<std::byte*>(destination);
    if (pattern_size == 0) {
        for (std::size_t row = 0; row < height * depth; ++row) {
            const auto offset = [&](const Steps& steps) {
                return row / height * steps.slice + row % height * steps.row;
            };
            std::memmove(first + offset(to), reinterpret_cast<const void*>(source + offset(from)), size);
        }
        return;
    }
    std::memcpy(first, &pattern, pattern_size);
    for (std::size_t done = pattern_size; done < size; done *= 2) {
        std::memcpy(first + done, first, std::min(done, size - done));
    }
}

STANDIN_ENTRY(cuMemGetInfo, 3020, NeedsContext, std::size_t* free, std::size_t* total) {
    *total = world().machine.memory_bytes;
    *free = *total - device_at(current_device()).used_bytes;
}

STANDIN_ENTRY(cuMemAlloc, 3020, NeedsContext | Unsafe, CUdeviceptr* address, std::size_t size) {
    *address = allocate(size).address();
}

STANDIN_ENTRY(cuMemFree, 3020, Unsafe | Releases, CUdeviceptr address) {
    free_after_running_work(address, false);
}

STANDIN_ENTRY(cuMemAllocAsync, 11020, NeedsContext, CUdeviceptr* address, std::size_t size, CUstream stream) {
    require(stream_of(stream).device == current_device(), CUDA_ERROR_INVALID_CONTEXT);
    Allocation& allocation = allocate(size);
    allocation.is_pooled = true;
    *address = allocation.address();
    if (Node* node = capture_memory_node(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC)) {
        node->allocation.dptr = *address;
        node->allocation.bytesize = size;
        // Like a module's variable, it is the driver's to release.
        allocation.is_variable = true;
    }
}

STANDIN_ENTRY(cuMemFreeAsync, 11020, Releases, CUdeviceptr address, CUstream stream) {
    if (capture_memory_node(stream, CU_GRAPH_NODE_TYPE_MEM_FREE) == nullptr) {
        allocation_to_free(address, false).free();
    }
}

STANDIN_ENTRY(cuMemHostAlloc, 2020, NeedsContext | Unsafe, void** data, std::size_t size, unsigned) {
    *data = allocate(size, true).data;
}

STANDIN_ENTRY(cuMemFreeHost, 2000, Unsafe | Releases, void* data) {
    free_after_running_work(reinterpret_cast<std::uintptr_t>(data), true);
}

STANDIN_ENTRY(cuMemcpyAsync, 4000, None, CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
    for (const Allocation* end : {allocation_at(to), allocation_at(from)}) {
        if (end != nullptr && end->is_pooled && end->device != stream_of(stream).device) {
            misuse("a pool's memory of another device, which takes cuMemcpyPeerAsync", CUDA_ERROR_INVALID_VALUE);
        }
    }
    submit_unless_empty(stream, {.destination = to, .source = from, .size = size, .is_untyped = true});
}

STANDIN_ENTRY(cuMemcpyPeerAsync, 4000, NeedsContext, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
              CUcontext from_context, std::size_t size, CUstream stream) {
    for (const auto& [end, context] : {std::pair(allocation_at(to), to_context), {allocation_at(from), from_context}}) {
        require(end != nullptr && context_of(end->device) == context);
    }
    require(!stream_of(stream).capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    submit(stream_of(stream), make_operation({.destination = to, .source = from, .size = size}));
}

STANDIN_ENTRY(cuMemsetD8Async, 3020, None, CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
    submit_unless_empty(stream, {.destination = to, .size = size, .pattern = value, .pattern_size = 1});
}

STANDIN_ENTRY(cuMemsetD16Async, 3020, None, CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream) {
    submit_unless_empty(stream, {.destination = to, .size = 2 * count, .pattern = value, .pattern_size = 2});
}

STANDIN_ENTRY(cuMemsetD32Async, 3020, None, CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
    submit_unless_empty(stream, {.destination = to, .size = 4 * count, .pattern = value, .pattern_size = 4});
}

STANDIN_ENTRY(cuPointerGetAttribute, 4000, None, void* value, CUpointer_attribute which, CUdeviceptr address) {
    if (which != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        misuse("an attribute that the stand-in lacks", CUDA_ERROR_NOT_SUPPORTED);
    }
    const Allocation* allocation = allocation_at(address);
    require(allocation != nullptr && !allocation->freed);
    *static_cast<int*>(value) = allocation->device;
}

STANDIN_ENTRY(cuPointerGetAttributes, 7000, None, unsigned count, CUpointer_attribute* which, void** values,
              CUdeviceptr address) {
    for (unsigned i = 0; i < count; ++i) {
        const Allocation* known = is_allocated(reinterpret_cast<void*>(address)) ? allocation_at(address) : nullptr;
        switch (which[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *static_cast<unsigned*>(values[i]) = known != nullptr ? memory_type_at(address) : 0;
            break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED:
            *static_cast<unsigned*>(values[i]) = known != nullptr && known->is_managed ? 1 : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            *static_cast<CUdeviceptr*>(values[i]) = known != nullptr ? known->address() : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            *static_cast<std::size_t*>(values[i]) = known != nullptr ? known->size : 0;
            break;
        case CU_POINTER_ATTRIBUTE_CONTEXT: // Callers only ask whether there is one.
            *static_cast<const void**>(values[i]) = known;
            break;
        case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
            *static_cast<const void**>(values[i]) = nullptr;
            break;
        default:
            misuse("an attribute that the stand-in lacks", CUDA_ERROR_NOT_SUPPORTED);
        }
    }
}

} // namespace cubind::standin
