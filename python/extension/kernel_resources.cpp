#include "kernel_resources.hpp"

#include "arrays.hpp"
#include "context/context_state.hpp"
#include "module.hpp"
#include "module/module_state.hpp"

#include <cubind/function.hpp>

namespace cubind::python {
namespace {

Function function_on(int device, Module& module, std::size_t index) {
    const RawModule& loaded = module.on(context_on(device)).raw();
    return detail::Access::make<Function>(loaded, detail::Access::state(loaded).bound_kernel(index));
}

} // namespace

void define_kernel_resources(nb::module_& core) {
    core.def("attributes", [](int device, Module& module, std::size_t index) {
        const FunctionAttributes found = function_on(device, module, index).attributes();
        return nb::make_tuple(found.registers, found.max_threads_per_block, found.static_shared_bytes,
                              found.local_bytes);
    });
    core.def("occupancy", [](int device, Module& module, std::size_t index, unsigned threads, std::size_t bytes) {
        const unsigned blocks = function_on(device, module, index).blocks_per_multiprocessor(threads, bytes);
        const Context& context = context_on(device);
        return nb::make_tuple(
            blocks, context.device().multiprocessors,
            detail::Access::state(context).device->attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR));
    });
}

} // namespace cubind::python
