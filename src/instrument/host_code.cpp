// The bindings of a `HOST_CODE` module borrow the code that the CUDA runtime has loaded for its host code.

#include "instrument/host_kernels.hpp"
#include "instrument/noted_module.hpp"
#include "module/image_choice.hpp"

#include <cuda_runtime_api.h>

namespace cubind::bindings {

RawModule load_from_host_code(const Context& context, const Interface& interface, const Code& code,
                              const LoadOptions& options) {
    using namespace detail;
    const ContextState& state = Access::state(context);
    Device& device = *state.device;
    const GeneratedCode generated{interface, {code.images, code.image_count}};
    // First, since this says better than the CUDA runtime why no image fits.
    const std::vector<const Image*> allowed =
        fitting_images(interface.name, generated.images, device.info().capability, state.profile, options.architecture);

    const ContextGuard guard(device);
    const auto* anchor = reinterpret_cast<const void*>(code.host_code->anchor);
    const CarriedCode* carried = code_of(anchor);
    if (carried == nullptr) {
        fail(ErrorCode::LoadFailed, "cannot load ", interface.name,
             " yet: its host code has not started. Load it from main(), and not for a static variable");
    }
    CUfunction function = nullptr;
    if (const cudaError_t status = cudaGetFuncBySymbol(&function, anchor); status != cudaSuccess) {
        throw Error(ErrorCode::LoadFailed,
                    concat("the CUDA runtime cannot load ", interface.name, ": ", cudaGetErrorString(status)), status);
    }
    CUmodule native = nullptr;
    check(runtime_only_entry<PFN_cuFuncGetModule_v11000>("cuFuncGetModule", 11000)(&native, function),
          "find the code of ", interface.name);
    Ref<ModuleState> module = borrowed_module(device, native, carried, [&] {
        return load_noted_module(device, native, {carried->notes, carried->size}, &generated);
    });
    if (!module) {
        fail(ErrorCode::LoadFailed, "the CUDA runtime has loaded other code than the images of ", interface.name);
    }
    const auto is_loaded = [&](const Image* image) { return image->sha256 == module->artifact().sha256; };
    if (std::ranges::none_of(allowed, is_loaded)) {
        fail(ErrorCode::Unsupported, "cannot choose an image of ", interface.name,
             " by a profile or an option, since it has HOST_CODE: the CUDA runtime has loaded the one for ",
             module->architecture());
    }
    return Access::make<RawModule>(context, std::move(module));
}

} // namespace cubind::bindings
