#include "launch/built_in.hpp"

#include "launch/load_image.hpp"
#include "module/image_choice.hpp"

namespace cubind::detail {

Kernel& built_in_kernel(ContextState& context, BuiltIn which) {
    static_assert(sizeof(Patch) == 24 && sizeof(PatchBatch) == 4080, "built_in.ptx spells these out");
    static constexpr std::array patch_parameters{ParameterInfo{.name = "patches", .size = sizeof(PatchBatch)}};
    static constexpr std::array condition_parameters{
        ParameterInfo{.name = "handle", .size = sizeof(CUgraphConditionalHandle), .id = type_id<std::uint64_t>},
        ParameterInfo{.name = "flag", .size = sizeof(const int*), .id = type_id<const int*>}};
    static constexpr std::array kernels{KernelInfo{.name = "patch_nodes", .parameters = patch_parameters},
                                        KernelInfo{.name = "set_condition", .parameters = condition_parameters}};
    static constexpr bindings::Interface interface{"cubind", kernels, {}};
    static constexpr const char* symbols = "cubind_patch_nodes\ncubind_set_condition";
    static constexpr auto images = std::to_array<bindings::Image>({
#include <built_in_images.inc>
    });

    const auto module = context.cached<ModuleState>("built-in", [&] {
        Device& device = *context.device;
        return load_first_accepted(device, interface,
                                   fitting_images(interface.name, images, device.info().capability, {}, {}));
    });
    return module->bound_kernel(static_cast<std::size_t>(which));
}

} // namespace cubind::detail
