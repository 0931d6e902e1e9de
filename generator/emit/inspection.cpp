#include "emit/inspection.hpp"

#include "emit/emit.hpp"
#include "emit/methods.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cubind::generator {
namespace {

KernelResources resources_of(const std::vector<Image>& images, std::size_t kernel) {
    KernelResources found;
    for (const Image& image : images) {
        if (const auto entry = image.resources.find(image.symbols[kernel]); entry != image.resources.end()) {
            found.emplace_back(image.architecture.name, entry->second);
            if (kernel < image.facts.size() && image.facts[kernel].has_unbounded_stack) {
                found.back().second.stack_bytes.reset();
            }
        }
    }
    return found;
}

std::string describe_bounds(const LaunchBounds& bounds) {
    std::vector<std::string> parts;
    if (bounds.block[0] != 0) {
        parts.push_back(fmt::format("blocks of {}", fmt::join(bounds.block, " x ")));
    } else if (bounds.max_threads != 0) {
        parts.push_back(fmt::format("at most {} threads a block", bounds.max_threads));
    }
    if (bounds.min_blocks != 0) {
        parts.push_back(fmt::format("at least {} blocks a multiprocessor", bounds.min_blocks));
    }
    if (bounds.cluster[0] != 0) {
        parts.push_back(fmt::format("{}clusters of {}", bounds.block[0] != 0 ? "a grid that counts " : "",
                                    fmt::join(bounds.cluster, " x ")));
    }
    return parts.empty() ? "none" : join(parts, ", ");
}

std::string describe_bounds(const Kernel& kernel) {
    if (!bounds_vary(kernel)) {
        const LaunchBounds& bounds = kernel.bounds.front();
        return bounds == LaunchBounds{} ? "" : fmt::format("    launch bounds: {}\n", describe_bounds(bounds));
    }
    std::string text;
    for (std::size_t i = 0; i < kernel.bounds.size(); ++i) {
        text +=
            fmt::format("    launch bounds on {}: {}\n", kernel.architectures[i], describe_bounds(kernel.bounds[i]));
    }
    return text;
}

std::string describe_memory(const Interface& interface, const std::vector<Image>& images, std::size_t kernel) {
    const std::vector<std::string> parameters = parameter_names(interface.kernels[kernel]);
    std::string text;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (const std::optional<MemoryUse> use = memory_use(interface, images, kernel, i)) {
            constexpr std::array verbs{"not used", "read", "written"};
            const std::string_view length = use->is_length_checked ? ", length checked" : ", length not checked";
            text += fmt::format("    {}: {}{}\n", parameters[i], verbs.at(static_cast<std::size_t>(use->access)),
                                use->access == bindings::MemoryAccess::None ? "" : length);
        }
    }
    return text;
}

std::string describe_kernel(const Interface& interface, const std::vector<Image>& images, std::size_t index,
                            const HostNames& names) {
    const Kernel& kernel = interface.kernels[index];
    const KernelResources resources = resources_of(images, index);
    std::vector<std::string> parameters = parameter_names(kernel);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        parameters[i] = names.spell(kernel.parameters[i].type, parameters[i]);
    }
    std::string text = wrapped((kernel.instance ? kernel.source_name : kernel.name) + "(", parameters, ")");
    if (kernel.has_forms ? kernel.source_name != kernel.name && !kernel.instance : kernel.origin != kernel.name) {
        text += fmt::format("    from {}\n", kernel.source_name);
    }
    constexpr std::string_view row = "    {:<12}  {:>9}  {:>12}  {:>11}  {:>12}  {:>11}\n";
    text += describe_memory(interface, images, index) + describe_bounds(kernel);
    text += fmt::format(row, "architecture", "registers", "shared bytes", "stack bytes", "spill stores", "spill loads");
    for (const auto& [architecture, used] : resources) {
        text += fmt::format(row, architecture, used.registers, used.shared_bytes,
                            used.stack_bytes ? std::to_string(*used.stack_bytes) : "unbounded", used.spill_store_bytes,
                            used.spill_load_bytes);
    }
    for (const auto& [architecture, used] : resources) {
        if (used.accesses) {
            text += fmt::format("    accesses on {}: {} checked, {} untraced\n", architecture, used.accesses->traced,
                                used.accesses->untraced);
        }
    }
    return text;
}

} // namespace

std::string inspection_table(const Interface& interface, const std::vector<Image>& images) {
    const HostNames names(interface);
    std::string text = fmt::format("Module {}: {} kernel{}, for {}\n", interface.module, interface.kernels.size(),
                                   interface.kernels.size() == 1 ? "" : "s", join(interface.architectures, ", "));
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        text += "\n" + describe_kernel(interface, images, i, names);
    }
    text += interface.globals.empty() ? "" : "\nGlobals\n";
    for (const Global& global : interface.globals) {
        text += fmt::format("    {}\n", names.spell(global.type, global.name));
    }
    text += interface.constants.empty() ? "" : "\nConstants\n";
    for (const Constant& constant : interface.constants) {
        text += fmt::format("    {} = {}\n", names.spell(constant.type, constant.name), constant.value);
    }
    text += interface.skipped.empty() ? "" : "\nSkipped\n";
    for (const auto& [name, reason] : interface.skipped) {
        text += fmt::format("    {}: {}\n", name, reason);
    }
    return text;
}

std::string inspection_json(const Interface& interface, const std::vector<Image>& images) {
    return emit_json(interface, HostNames(interface), images,
                     [&](std::size_t kernel) { return resources_of(images, kernel); });
}

} // namespace cubind::generator
