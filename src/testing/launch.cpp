#include "testing/launch.hpp"

#include "launch/describe.hpp"
#include "module/kernel_index.hpp"
#include "module/module_state.hpp"

#include <algorithm>

namespace cubind::testing {
namespace {

using detail::concat;
using detail::fail;

Dim3 size_of(const standin::Extent& extent) {
    return {extent[0], extent[1], extent[2]};
}

LaunchConfig config_of(const standin::Work& work) {
    return {.grid = size_of(work.grid),
            .block = size_of(work.block),
            .shared_bytes = work.shared_bytes,
            .cluster = work.cluster ? std::optional(size_of(*work.cluster)) : std::nullopt,
            .cooperative = work.cooperative,
            .dependent_launch = work.dependent_launch,
            .priority = work.priority};
}

} // namespace

std::optional<Launch> LaunchReader::read(const standin::Work& work, CUfunction function) {
    const std::vector<const detail::Kernel*> kernels = detail::kernels_of(function);
    const detail::Kernel* kernel = kernels.empty() ? nullptr : kernels.front();
    if (kernel != nullptr && kernel->module().name() == "cubind") {
        return std::nullopt;
    }
    Launch launch;
    launch.name = kernel != nullptr ? std::string(kernel->info().name) : detail::source_name(work.kernel);
    launch.module = kernel != nullptr ? kernel->module().name() : "";
    launch.config = config_of(work);
    launch.device = work.device;
    launch.stream = work.stream;
    launch.from_graph = work.from_graph;
    for (const detail::Kernel* alias : kernels) {
        launch.names_.insert(launch.names_.end(), {std::string(alias->info().name), alias->label()});
    }
    // The code may take hidden parameters after those that the bindings know.
    const std::size_t count = kernel != nullptr ? kernel->info().parameters.size() : work.arguments.size();
    for (std::size_t i = 0; i < count; ++i) {
        const ParameterInfo info = kernel != nullptr ? kernel->info().parameters[i] : ParameterInfo{};
        launch.values_.push_back({std::string(info.name), std::string(info.type), std::string(info.id.name),
                                  info.id.is_pointer, work.arguments.at(i)});
    }
    return launch;
}

bool Launch::is(std::string_view kernel) const {
    return kernel == name || std::ranges::find(names_, kernel) != names_.end();
}

std::string Launch::to_string() const {
    std::vector<std::string> arguments;
    arguments.reserve(values_.size());
    for (const Value& value : values_) {
        arguments.push_back(detail::argument_text(
            {value.name, value.type, value.bytes.size(), {value.id_name, value.is_pointer}}, value.bytes.data()));
    }
    return concat(module, module.empty() ? "" : "::", name, detail::config_text(config), "(", detail::join(arguments),
                  ")");
}

std::size_t Launch::place_of(std::string_view parameter) const {
    const auto found = std::ranges::find(values_, parameter, &Value::name);
    if (found == values_.end() || parameter.empty()) {
        fail(ErrorCode::ArgumentMismatch, "there is no parameter '", parameter, "' in ", to_string());
    }
    return static_cast<std::size_t>(found - values_.begin());
}

HostSpan<const std::byte> Launch::argument_bytes(std::size_t index) const {
    if (index >= values_.size()) {
        fail(ErrorCode::ArgumentMismatch, "there is no argument ", index, ", counting from 0, in ", to_string());
    }
    return values_[index].bytes;
}

const std::byte* Launch::bytes_of(std::size_t index, const detail::TypeId& type, std::size_t size) const {
    const HostSpan<const std::byte> bytes = argument_bytes(index);
    const Value& value = values_[index];
    const std::string which =
        concat("argument ", value.name.empty() ? concat(index) : "'" + value.name + "'", " of ", name);
    const bool is_same = type.is_pointer == value.is_pointer && (type.name == value.id_name || type.name == "void");
    if (!is_same && !value.id_name.empty()) {
        fail(ErrorCode::ArgumentMismatch, which, " is ", value.type, ", and was read as ", type.name,
             type.is_pointer ? "*" : "");
    }
    if (size != bytes.size()) {
        fail(ErrorCode::ArgumentMismatch, which, " has ", bytes.size(), " bytes, and was read as ", size);
    }
    return bytes.data();
}

} // namespace cubind::testing
