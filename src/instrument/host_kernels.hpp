#pragma once

// The kernels of object files whose device code the CUDA runtime loads. A program names such a kernel by the address
// of its host function. At its first launch in a context, it becomes a `Kernel` of a module that borrows the runtime's
// `CUmodule`, so there is one copy of the code and of each variable.

#include "module/module_state.hpp"

#include <functional>

namespace cubind::detail {

/// A driver function that is needed only beside the CUDA runtime, and so is not in `Driver` or in the stand-in.
template <class Pointer>
[[nodiscard]] Entry<Pointer> runtime_only_entry(const char* name, int version) {
    return {reinterpret_cast<Pointer>(driver_function(name, version)), name};
}

/// What an object file registers along with each of its kernels. `generator/instrument/registration.cpp` writes it.
struct CarriedCode {
    /// As in `common/object_notes.hpp`.
    const char* notes;
    std::size_t size;
    /// Null unless it is the object of a `HOST_CODE` module. Its notes then have only the kernels with no bindings.
    RawModule (*bindings)(const Context& context);
};

/// One kernel in one context.
struct HostKernel {
    Kernel* kernel = nullptr;
    /// What the CUDA runtime would launch.
    CUfunction plain = nullptr;
    /// Its code may recurse, so a launch first makes room on the stack.
    bool recurses = false;
};

/// The kernel behind a host function or a `cudaKernel_t`, in the CUDA runtime's current context. It is empty if the
/// call is to be left to the runtime: its object was not instrumented, or the runtime cannot load it.
[[nodiscard]] HostKernel find_host_kernel(const void* function);

/// What the first object that registered this host function carries, or null.
[[nodiscard]] const CarriedCode* code_of(const void* function);

/// From now on, `handle` stands for the host function too.
void add_handle(const void* handle, const void* function);

/// The host function of the kernel that has this instrumented copy, or null.
[[nodiscard]] const void* host_function_of(CUfunction copy);

/// The module that stands for one object's part of `native`. `make` is called if there is none yet, and may give null.
[[nodiscard]] Ref<ModuleState> borrowed_module(Device& device, CUmodule native, const void* object,
                                               const std::function<Ref<ModuleState>()>& make);

/// The devices that have such modules.
[[nodiscard]] std::vector<Ref<Device>> devices_in_use();

/// Before a reset of the device, or after one that was not seen.
void forget_device(const Device& device);

} // namespace cubind::detail
