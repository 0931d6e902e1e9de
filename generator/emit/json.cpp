#include "emit/emit.hpp"
#include "emit/methods.hpp"

#include <nlohmann/json.hpp>

namespace cubind::generator {
namespace {

using Json = nlohmann::ordered_json;

void add_bounds(const LaunchBounds& bounds, Json& result) {
    if (bounds.max_threads != 0) {
        result["launch_bounds"]["max_threads"] = bounds.max_threads;
    }
    if (bounds.min_blocks != 0) {
        result["launch_bounds"]["min_blocks"] = bounds.min_blocks;
    }
    if (bounds.cluster[0] != 0) {
        result["cluster"] = bounds.cluster;
    }
    if (bounds.block[0] != 0) {
        result["block_size"] = bounds.block;
    }
}

Json describe(const Kernel& kernel, const HostNames& names) {
    Json result{{"name", kernel.name},
                {"source_name", kernel.source_name},
                {"architectures", kernel.architectures},
                {"parameters", Json::array()}};
    const std::vector<std::string> parameters = parameter_names(kernel);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        result["parameters"].push_back({{"name", parameters[i]},
                                        {"type", names.spell(kernel.parameters[i].type)},
                                        {"size", kernel.parameters[i].size}});
    }
    for (const Type& argument : kernel.instance.value_or(Instance{}).arguments) {
        result["template_arguments"].push_back(names.spell(argument));
    }
    if (!kernel.bounds.empty()) {
        add_bounds(kernel.bounds.back(), result);
    }
    return result;
}

} // namespace

std::string emit_json(const Interface& interface, const HostNames& names, const std::vector<Image>& images,
                      const std::function<KernelResources(std::size_t)>& resources_of) {
    Json result{{"format", bindings_format},
                {"module", interface.module},
                {"namespace", interface.cpp_namespace},
                {"architectures", interface.architectures},
                {"kernels", Json::array()},
                {"globals", Json::array()},
                {"skipped", Json::array()}};
    for (const Kernel& kernel : interface.kernels) {
        Json described = describe(kernel, names);
        for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
            if (const std::optional<MemoryUse> use = memory_use(interface, images, result["kernels"].size(), i)) {
                described["parameters"][i]["access"] = use->access_name();
                described["parameters"][i]["length_checked"] = use->is_length_checked;
            }
        }
        for (const auto& [architecture, used] :
             resources_of ? resources_of(result["kernels"].size()) : KernelResources()) {
            described["resources"][architecture] = {
                {"registers", used.registers},
                {"shared_bytes", used.shared_bytes},
                {"stack_bytes", used.stack_bytes ? Json(*used.stack_bytes) : Json()},
                {"spill_store_bytes", used.spill_store_bytes},
                {"spill_load_bytes", used.spill_load_bytes}};
            if (used.accesses) {
                described["accesses"][architecture] = {{"checked", used.accesses->traced},
                                                       {"untraced", used.accesses->untraced}};
            }
        }
        for (std::size_t i = 0; resources_of && bounds_vary(kernel) && i < kernel.bounds.size(); ++i) {
            add_bounds(kernel.bounds[i], described["by_architecture"][kernel.architectures[i]] = Json::object());
        }
        result["kernels"].push_back(std::move(described));
    }
    for (const Global& global : interface.globals) {
        result["globals"].push_back({{"name", global.name},
                                     {"source_name", global.source_name},
                                     {"type", names.spell(global.type)},
                                     {"architectures", global.architectures}});
    }
    for (const Constant& constant : interface.constants) {
        result["constants"].push_back({{"name", constant.name},
                                       {"source_name", constant.source_name},
                                       {"type", names.spell(constant.type)},
                                       {"value", constant.value}});
    }
    for (const auto& [name, reason] : interface.skipped) {
        result["skipped"].push_back({{"name", name}, {"reason", reason}});
    }
    return result.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace cubind::generator
