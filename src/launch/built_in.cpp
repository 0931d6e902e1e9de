#include "launch/built_in.hpp"

#include "launch/load_image.hpp"
#include "module/image_choice.hpp"

namespace cubind::detail {

Kernel& built_in_kernel(ContextState& context, BuiltIn which) {
    static_assert(sizeof(Patch) == 24 && sizeof(PatchBatch) == 4080 && FillPart::small_size == 88 &&
                      sizeof(FillPart) == 4024,
                  "built_in.ptx spells these out");
    static constexpr std::array patch_parameters{ParameterInfo{.name = "patches", .size = sizeof(PatchBatch)}};
    static constexpr std::array condition_parameters{
        ParameterInfo{.name = "handle", .size = sizeof(CUgraphConditionalHandle), .id = type_id<std::uint64_t>},
        ParameterInfo{.name = "flag", .size = sizeof(const int*), .id = type_id<const int*>}};
    static constexpr ParameterInfo destination{.name = "destination", .size = sizeof(void*), .id = type_id<void*>};
    static constexpr std::array small_parameters{destination,
                                                 ParameterInfo{.name = "value", .size = FillPart::small_size}};
    static constexpr std::array large_parameters{destination, ParameterInfo{.name = "value", .size = sizeof(FillPart)}};
    static constexpr std::array kernels{
        KernelInfo{.name = "patch_nodes", .parameters = patch_parameters},
        KernelInfo{.name = "set_condition", .parameters = condition_parameters},
        KernelInfo{.name = "fill", .parameters = small_parameters, .may_follow_pointers = false},
        KernelInfo{.name = "fill_large", .parameters = large_parameters, .may_follow_pointers = false}};
    static constexpr bindings::Interface interface{"cubind", kernels, {}};
    static constexpr const char* symbols =
        "cubind_patch_nodes\ncubind_set_condition\ncubind_fill_small\ncubind_fill_large";
    static constexpr bindings::KernelFacts no_variables{.uses_variables = false};
    static constexpr std::array facts{bindings::KernelFacts{}, bindings::KernelFacts{}, no_variables, no_variables};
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
