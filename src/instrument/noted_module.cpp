#include "instrument/noted_module.hpp"

#include "check/checks.hpp"
#include "common/object_notes.hpp"
#include "module/image_choice.hpp"

namespace cubind::detail {
namespace {

/// What generated bindings would hold. It is a base, so that it outlives the kernels that point into it.
struct NotedInterface {
    explicit NotedInterface(common::ImageNotes its_notes) : notes(std::move(its_notes)) {
        for (const common::KernelNotes& kernel : notes.kernels) {
            std::vector<ParameterInfo>& infos = parameters.emplace_back();
            for (const common::ParameterNotes& parameter : kernel.parameters) {
                std::vector<FieldInfo>& members = fields.emplace_back();
                for (const common::FieldNotes& field : parameter.fields) {
                    members.push_back({field.path, field.offset, field.element_size});
                }
                const TypeId id{parameter.type, parameter.is_pointer, parameter.is_const};
                infos.push_back({parameter.name, parameter.type, parameter.size, id, parameter.element_size, members});
            }
            kernels.push_back({names.emplace_back(short_name(kernel.symbol)), infos});
            facts.push_back(kernel.facts.view());
            symbols += kernel.symbol + "\n";
        }
    }

    /// The arguments of a template over a lambda or of Thrust's would fill the screen.
    static std::string short_name(std::string_view symbol) {
        constexpr std::size_t longest = 60;
        // With relocatable code, nvcc puts "__nv_static_<length>_<the object's id>_" before a static kernel's symbol.
        if (symbol.starts_with("__nv_static_") && symbol.find("__Z", 16) != std::string_view::npos) {
            symbol.remove_prefix(symbol.find("__Z", 16) + 1);
        }
        std::string name = source_name(symbol);
        return name.size() <= longest ? name : name.substr(0, name.find('<')) + "<...>";
    }

    common::ImageNotes notes;
    std::deque<std::string> names;
    std::deque<std::vector<FieldInfo>> fields;
    std::deque<std::vector<ParameterInfo>> parameters;
    std::vector<KernelInfo> kernels;
    std::vector<bindings::KernelFacts> facts;
    std::string symbols;
};

class NotedModule final : public NotedInterface, public ModuleState {
public:
    NotedModule(Device& device, CUmodule borrowed, common::ImageNotes image)
        : NotedInterface(std::move(image)),
          ModuleState(device, "", {ArtifactKind::Fatbin, std::to_string(notes.tier), notes.tier, ""}, borrowed) {
        bind({"", kernels, {}}, symbols, facts.data());
        attach_checks(*this, kernels, notes.plan);
    }

    NotedModule(Device& device, CUmodule borrowed, common::ImageNotes others, const bindings::Interface& interface,
                const bindings::Image& image)
        : NotedInterface(std::move(others)),
          ModuleState(device, std::string(interface.name),
                      {image.kind == bindings::ImageKind::Cubin ? ArtifactKind::Cubin : ArtifactKind::PtxJit,
                       image.architecture, notes.tier, image.sha256},
                      borrowed) {
        for (KernelInfo& kernel : kernels) {
            kernel.architectures = image.architecture;
        }
        kernels.insert(kernels.begin(), interface.kernels.begin(), interface.kernels.end());
        facts.insert(facts.begin(), image.facts, image.facts + interface.kernels.size());
        // An image lists its kernels' symbols, and then its variables'.
        std::string lines = image.symbols;
        std::size_t end = 0;
        for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
            end = lines.find('\n', end) + 1;
        }
        symbols = std::move(lines.insert(end, symbols));
        const std::string_view plan = bind({interface.name, kernels, interface.globals}, symbols, facts.data());
        if (!plan.empty()) {
            attach_checks(*this, kernels, plan);
        }
    }
};

} // namespace

Ref<ModuleState> load_noted_module(Device& device, CUmodule native, std::string_view notes,
                                   const GeneratedCode* generated) {
    std::optional<std::vector<common::ImageNotes>> images = common::read_notes(notes);
    if (!images) {
        fail(ErrorCode::LoadFailed, "another release of cubind compiled it; compile it again");
    }
    // The likeliest first, since compute-sanitizer shows each miss as an error.
    std::ranges::sort(*images, std::greater(), [&](const common::ImageNotes& image) {
        return image.tier <= device.info().capability ? image.tier : 0;
    });
    for (common::ImageNotes& image : *images) {
        if (CUfunction found = nullptr; driver().module_get_function(&found, native, image.signature.c_str()).ok()) {
            if (generated == nullptr) {
                return Ref<ModuleState>(new NotedModule(device, native, std::move(image)));
            }
            const std::string architecture = image.signature.substr(image.signature.rfind('_') + 1);
            const bindings::Image& loaded = *fitting_images(generated->interface.name, generated->images,
                                                            device.info().capability, {}, architecture)
                                                 .front();
            return Ref<ModuleState>(new NotedModule(device, native, std::move(image), generated->interface, loaded));
        }
    }
    return {};
}

bool has_recursion(const ModuleState& module) {
    const auto* noted = dynamic_cast<const NotedModule*>(&module);
    return noted != nullptr && noted->notes.recurses;
}

} // namespace cubind::detail
