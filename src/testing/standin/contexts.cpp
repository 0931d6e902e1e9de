#include "standin/capture.hpp"
#include "standin/entry.hpp"
#include "standin/launches.hpp"
#include "standin/resources.hpp"

#include <cstdio>

namespace cubind::standin {
namespace {

int device_attribute(CUdevice_attribute which, int capability) {
    if (which >= CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X && which <= CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z) {
        return static_cast<int>(largest_block.at(which - CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X));
    }
    if (which >= CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X && which <= CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z) {
        return static_cast<int>(largest_grid.at(which - CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X));
    }
    if (const std::optional<int> value = resource_attribute(which)) {
        return *value;
    }
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return capability % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return 2 * most_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return most_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return static_cast<int>(most_shared_bytes(capability));
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return world().machine.reaches_pageable_memory ? 1 : 0;
    default:
        misuse("an attribute that the stand-in lacks", CUDA_ERROR_NOT_SUPPORTED);
    }
}

std::size_t& limit_of(CUlimit which) {
    if (which != CU_LIMIT_STACK_SIZE && which != CU_LIMIT_MALLOC_HEAP_SIZE) {
        misuse("a limit that the stand-in lacks", CUDA_ERROR_NOT_SUPPORTED);
    }
    Device& device = device_at(current_device());
    return which == CU_LIMIT_STACK_SIZE ? device.stack_limit : device.heap_limit;
}

} // namespace

STANDIN_ENTRY(cuInit, 2000, BeforeInit, unsigned flags) {
    require(flags == 0);
    require(!world().devices.empty(), CUDA_ERROR_NO_DEVICE);
    world().initialised = true;
}

STANDIN_ENTRY(cuDriverGetVersion, 2020, BeforeInit, int* version) {
    *version = world().machine.driver_version;
}

STANDIN_ENTRY(cuDeviceGetCount, 2000, None, int* count) {
    *count = static_cast<int>(world().devices.size());
}

STANDIN_ENTRY(cuDeviceGet, 2000, None, CUdevice* device, int ordinal) {
    static_cast<void>(device_at(ordinal));
    *device = ordinal;
}

STANDIN_ENTRY(cuDeviceGetName, 2000, None, char* name, int size, CUdevice device) {
    std::snprintf(name, static_cast<std::size_t>(size), "Stand-in sm_%d", device_at(device).capability);
}

STANDIN_ENTRY(cuDeviceGetAttribute, 2000, None, int* value, CUdevice_attribute which, CUdevice device) {
    *value = device_attribute(which, device_at(device).capability);
}

STANDIN_ENTRY(cuDevicePrimaryCtxRetain, 7000, None, CUcontext* context, CUdevice device) {
    ++device_at(device).retains;
    device_at(device).is_reset = false;
    *context = context_of(device);
}

STANDIN_ENTRY(cuDevicePrimaryCtxRelease, 11000, Releases, CUdevice device) {
    if (device_at(device).retains == 0) {
        misuse("a context that is not retained", CUDA_ERROR_INVALID_CONTEXT);
    }
    --device_at(device).retains;
}

STANDIN_ENTRY(cuCtxGetCurrent, 4000, None, CUcontext* context) {
    const ThreadState& thread = this_thread();
    *context = thread.depth != 0 ? context_of(thread.contexts.at(thread.depth - 1)) : nullptr;
}

STANDIN_ENTRY(cuCtxPushCurrent, 4000, None, CUcontext context) {
    for (int ordinal = 0; static_cast<std::size_t>(ordinal) < world().devices.size(); ++ordinal) {
        if (context == context_of(ordinal) && device_at(ordinal).retains != 0) {
            this_thread().contexts.at(this_thread().depth++) = ordinal;
            return;
        }
    }
    misuse("a context that is not retained", CUDA_ERROR_INVALID_CONTEXT);
}

STANDIN_ENTRY(cuCtxPopCurrent, 4000, Releases, CUcontext* context) {
    ThreadState& thread = this_thread();
    if (thread.depth == 0) {
        misuse("no context to pop", CUDA_ERROR_INVALID_CONTEXT);
    }
    *context = context_of(thread.contexts.at(--thread.depth));
}

STANDIN_ENTRY(cuCtxGetId, 12000, None, CUcontext context, unsigned long long* id) {
    const Device& device = device_at(
        static_cast<int>(reinterpret_cast<std::uintptr_t>(context) - reinterpret_cast<std::uintptr_t>(context_of(0))));
    require(!device.is_reset, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    *id = device.resets;
}

STANDIN_ENTRY(cuCtxGetDevice, 2000, NeedsContext, CUdevice* device) {
    *device = current_device();
}

STANDIN_ENTRY(cuCtxGetLimit, 3010, NeedsContext, std::size_t* bytes, CUlimit which) {
    *bytes = limit_of(which);
}

STANDIN_ENTRY(cuCtxSetLimit, 3010, NeedsContext | Unsafe, CUlimit which, std::size_t bytes) {
    require(which != CU_LIMIT_STACK_SIZE || bytes < std::size_t{512} << 10U);
    limit_of(which) = bytes;
}

STANDIN_ENTRY(cuCtxSynchronize, 2000, NeedsContext) {
    spoil_captures_on(current_device());
    wait_for_device(current_device());
}

} // namespace cubind::standin
