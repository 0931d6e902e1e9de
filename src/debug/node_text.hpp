#pragma once

#include "driver/driver.hpp"

#include <cubind/launch_config.hpp>

namespace cubind::detail {

/// What a node does, as the driver tells it, whoever made the node.
struct NodeText {
    /// "ops::scale<<<4, 128>>>", "copy 16 bytes" or "host function".
    std::string title;
    /// "ops::scale", or nothing if the node is no launch.
    std::string kernel{};
    /// Such as "alpha = 2.5". Only cubind's own kernels have any.
    std::vector<std::string> arguments{};

    /// "ops::scale<<<4, 128>>>(alpha = 2.5)".
    [[nodiscard]] std::string whole() const {
        return arguments.empty() ? title : concat(title, "(", join(arguments), ")");
    }
};

/// The context must be current for these.
[[nodiscard]] NodeText text_of(CUgraphNode node);
[[nodiscard]] LaunchConfig config_of(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch);

} // namespace cubind::detail
