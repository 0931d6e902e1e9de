#pragma once

#include "module/module_state.hpp"
#include "work/submit.hpp"

namespace cubind::detail {

/// A launch as work.
[[nodiscard]] inline Work launch_of(Kernel& kernel, const LaunchConfig& config,
                                    std::span<const Argument> arguments) noexcept {
    return {kernel, kernel.device(), arguments, &kernel.module(), config};
}

[[nodiscard]] inline bool is_empty(const LaunchConfig& config) noexcept {
    return config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0;
}

/// A kernel that never waits would race with the one ahead of it, so it is no dependent launch.
[[nodiscard]] inline LaunchConfig with_fitting_options(LaunchConfig config, Kernel& kernel) {
    config.dependent_launch = config.dependent_launch && kernel.facts().waits;
    return config;
}

/// The grid and the block as the kernel sees them.
[[nodiscard]] inline LaunchNumbers launch_numbers(const LaunchConfig& config, const std::optional<DeclaredShape>& shape,
                                                  std::span<const Argument> arguments) noexcept {
    const Dim3 cluster = shape ? shape->cluster : Dim3{};
    const Dim3 block = shape ? shape->block : config.block;
    return {{config.grid.x * cluster.x, config.grid.y * cluster.y, config.grid.z * cluster.z},
            {block.x, block.y, block.z},
            config.shared_bytes,
            arguments};
}

/// Work whose operation is known to be a kernel.
struct Call {
    explicit Call(const Work& work) noexcept
        : kernel(static_cast<Kernel&>(work.operation)), config(work.config), arguments(work.arguments) {}

    [[nodiscard]] bool is_empty() const noexcept { return detail::is_empty(config); }

    /// Whether this is the second of two raw pointers like `begin, end`, and so may be just past its memory.
    [[nodiscard]] bool may_be_end(std::size_t index) const noexcept {
        const std::span<const ParameterInfo> parameters = kernel.info().parameters;
        return index > 0 && arguments[index].extent == Use::unbounded &&
               parameters[index - 1].type == parameters[index].type && arguments[index - 1].start != 0 &&
               arguments[index - 1].start <= arguments[index].start;
    }

    Kernel& kernel;
    const LaunchConfig& config;
    std::span<const Argument> arguments;
};

[[nodiscard]] inline bool has_options(const LaunchConfig& config) noexcept {
    return config.cluster || config.cooperative || config.dependent_launch || config.priority;
}

} // namespace cubind::detail
