#include "launch/load_image.hpp"

#include "check/checks.hpp"
#include "module/image_choice.hpp"

namespace cubind::detail {
namespace {

Ref<ModuleState> load_image(Device& device, const bindings::Interface& interface, const bindings::Image& image) {
    const ArtifactKind kind = image.kind == bindings::ImageKind::Cubin ? ArtifactKind::Cubin : ArtifactKind::PtxJit;
    auto module = make_ref<ModuleState>(device, std::string(interface.name),
                                        Artifact{kind, image.architecture, tier_of(image.architecture), image.sha256},
                                        std::string_view(image.data, image.size));
    if (const std::string_view plan = module->bind(interface, image.symbols, image.facts); !plan.empty()) {
        attach_checks(*module, interface.kernels, plan);
    }
    return module;
}

} // namespace

Ref<ModuleState> load_first_accepted(Device& device, const bindings::Interface& interface,
                                     std::span<const bindings::Image* const> images) {
    try {
        return load_image(device, interface, *images.front());
    } catch (const Error& refusal) {
        if (refusal.code() != ErrorCode::LoadFailed || images.size() == 1) {
            throw;
        }
        try {
            return load_first_accepted(device, interface, images.subspan(1));
        } catch (const Error& next) {
            throw Error(next.code(), concat(refusal.what(), "\nThe next image fared no better: ", next.what()),
                        refusal.native_code());
        }
    }
}

} // namespace cubind::detail
