#include "launch/launch.hpp"
#include "launch/native_launch.hpp"
#include "work/submit.hpp"

#include <cubind/function.hpp>

namespace cubind {
namespace {

bool accepts(const detail::TypeId& parameter, const detail::TypeId& argument) {
    if (!parameter.is_pointer || !argument.is_pointer) {
        return parameter.is_pointer == argument.is_pointer && parameter.name == argument.name;
    }
    const bool same_target = parameter.name == argument.name || parameter.name == "void";
    return argument.name == detail::type_id<std::nullptr_t>.name ||
           (same_target && (parameter.is_const || !argument.is_const));
}

std::string spelling(const detail::TypeId& type) {
    return detail::concat(type.is_pointer && type.is_const ? "const " : "", type.name, type.is_pointer ? "*" : "");
}

struct BestOccupancy {
    int grid = 0;
    int block = 0;
};

BestOccupancy best_occupancy(detail::Kernel& kernel, std::size_t shared_bytes) {
    CUfunction function = kernel.prepare(shared_bytes);
    const detail::ContextGuard guard(kernel.device());
    BestOccupancy best;
    detail::check(detail::driver().occupancy_block_size(&best.grid, &best.block, function, nullptr, shared_bytes, 0),
                  "find a block size for ", kernel.label());
    return best;
}

} // namespace

std::vector<detail::Argument> Function::check(const KernelParameters& parameters) const {
    const std::span<const ParameterInfo> wanted = info().parameters;
    if (parameters.size() != wanted.size()) {
        const std::string which = parameters.size() < wanted.size()
                                      ? detail::concat("; ", kernel().parameter_label(parameters.size()), " has none")
                                      : "";
        detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", kernel().label(), ": it takes ", wanted.size(),
                     " arguments, and was given ", parameters.size(), which);
    }
    std::vector<detail::Argument> arguments;
    arguments.reserve(wanted.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const ParameterInfo& parameter = wanted[i];
        const KernelParameters::Entry& given = parameters.entries_[i];
        const KernelParameters::Types& types = given.types;
        const bool is_memory = !types.span.empty();
        const bool is_typed = !parameter.id.name.empty() && !types.id.name.empty();
        const bool as_span =
            is_memory && (is_typed ? !parameter.id.is_pointer &&
                                         (parameter.id.name == types.span || parameter.id.name == types.const_span)
                                   : parameter.size == given.size);
        const std::size_t size = is_memory && !as_span ? sizeof(void*) : given.size;

        if (is_typed && !as_span && !accepts(parameter.id, types.id)) {
            detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", kernel().label(), ": ",
                         kernel().parameter_label(i), " is ", parameter.type, ", and was given ", spelling(types.id));
        }
        if (size != parameter.size) {
            detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", kernel().label(), ": ",
                         kernel().parameter_label(i), " has ", parameter.size, " bytes, and was given ", size);
        }
        const bool only_reads =
            types.id.is_const || parameter.id.is_const || (is_typed && parameter.id.name == types.const_span);
        arguments.emplace_back(parameters.bytes_.data() + given.offset, size,
                               detail::Use{given.owner.get(), given.start, given.extent, !only_reads});
    }
    return arguments;
}

detail::Kernel& Function::kernel() const {
    detail::Access::state(module_); // A moved-from function no longer keeps its kernel alive.
    return *kernel_;
}

GraphNode Function::launch(const Queue& queue, const LaunchConfig& config, const KernelParameters& parameters) const {
    return detail::submit_launch(queue, kernel(), config, check(parameters));
}

void Function::launch(const LaunchConfig& config, const KernelParameters& parameters) const {
    launch(nullptr, config, parameters);
}

GraphNode Function::add_to_graph(Graph& graph, Dependencies dependencies, const LaunchConfig& config,
                                 const KernelParameters& parameters) const {
    return launch({graph, dependencies}, config, parameters);
}

void Function::set_node_params(GraphExec& exec, const GraphNode& node, const LaunchConfig& config,
                               const KernelParameters& parameters) const {
    launch(detail::Access::any_kernel({exec, node}), config, parameters);
}

const KernelInfo& Function::info() const {
    return kernel().info();
}

FunctionAttributes Function::attributes() const {
    detail::Kernel& launched = *kernel().launched;
    const auto most_threads = static_cast<unsigned>(launched.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    const auto& shape = launched.declared_shape();
    const int percent = launched.attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    return {launched.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
            shape ? static_cast<unsigned>(detail::volume(shape->block)) : most_threads,
            static_cast<std::size_t>(launched.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
            static_cast<std::size_t>(launched.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
            percent >= 0 ? std::optional(static_cast<unsigned>(percent)) : std::nullopt};
}

void Function::set_preferred_shared_percent(std::optional<unsigned> percent) const {
    if (percent > 100U) {
        detail::fail(ErrorCode::InvalidArgument, "the preferred shared memory of ", kernel().label(),
                     " is a percentage from 0 to 100, and was given as ", percent.value_or(0));
    }
    CUfunction function = kernel().launched->prepare(0);
    const detail::ContextGuard guard(kernel().device());
    const int value = percent ? static_cast<int>(*percent) : CU_SHAREDMEM_CARVEOUT_DEFAULT;
    detail::check(
        detail::driver().func_set_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, value),
        "set the preferred shared memory of ", kernel().label());
}

unsigned Function::blocks_per_multiprocessor(unsigned block_size, std::size_t shared_bytes) const {
    return kernel().launched->blocks_per_multiprocessor(block_size, shared_bytes);
}

unsigned Function::max_active_clusters(const LaunchConfig& config) const {
    return detail::active_clusters(*kernel().launched, config);
}

LaunchConfig Function::config_for(detail::ThreadCount count, std::size_t shared_bytes) const {
    kernel().prepare(shared_bytes);
    if (const auto& shape = kernel().declared_shape()) {
        const std::size_t threads_in_cluster = detail::volume(shape->block) * detail::volume(shape->cluster);
        return {.grid = LaunchConfig::for_1d_grid(count, threads_in_cluster).grid, .shared_bytes = shared_bytes};
    }
    LaunchConfig config = LaunchConfig::for_1d_grid(count, config_filling_device(shared_bytes).block.x);
    config.shared_bytes = shared_bytes;
    return config;
}

LaunchConfig Function::config_filling_device(std::size_t shared_bytes) const {
    kernel().prepare(shared_bytes);
    if (const auto& shape = kernel().declared_shape()) {
        return {.grid = max_active_clusters({shape->cluster, shape->block, shared_bytes}),
                .shared_bytes = shared_bytes};
    }
    const BestOccupancy best = best_occupancy(*kernel().launched, shared_bytes);
    return {.grid = {static_cast<unsigned>(best.grid)},
            .block = {static_cast<unsigned>(best.block)},
            .shared_bytes = shared_bytes};
}

CUfunc_st* Function::native_handle() const {
    return kernel().prepare(0);
}

} // namespace cubind
