#pragma once

// Picks the kernel and the launch for a plan. Nothing here needs a device.

#include "src/plan.hpp"

#include <cubind/launch_config.hpp>

#include <vector>

namespace cubind::kernels::detail {

/// What the device, and the code that was loaded for it, can do.
struct Abilities {
    std::size_t multiprocessors = 0;
    std::size_t max_shared_bytes = 0;
    /// Of the portable module's image.
    int tier = 0;
    bool hopper = false;
};

enum class Path {
    Direct1,
    Direct4,
    Thin,
    General,
    F32Tiny,
    F32Short,
    F32Small,
    F32Medium,
    F32Large,
    F64Small,
    F64Large,
    Mma128,
    Mma256,
    Hopper,
    HopperWidening
};

/// Whether a Hopper kernel has the code to send aligned results out in strips.
inline bool has_strips(DType dtype, Path path) {
    return path == Path::Hopper && dtype < DType::F32;
}

struct Choice {
    Path path = Path::Direct1;
    LaunchConfig config{};
    /// How many blocks share out each sum.
    unsigned splits = 1;
    /// For the Hopper paths.
    HopperTiling tiling{};
    /// In nanoseconds.
    double estimate = 0;

    [[nodiscard]] bool is_hopper() const { return path >= Path::Hopper; }
    /// The blocks of a dependent launch go wherever there is room, and may pile up unevenly. That costs the kernels
    /// that are bound by arithmetic more than it saves, so those have no code to wait for the kernel ahead.
    [[nodiscard]] bool can_depend() const { return path <= Path::Thin || is_hopper(); }
    /// Blocks that are not a cluster leave their shares there, for a second launch to add up.
    [[nodiscard]] bool uses_workspace() const { return splits > 1 && !config.cluster; }
};

Choice choose_product(const ProductPlan& plan, const Abilities& device);

/// All that `choose_product` weighs, for tests. Each gives the same product, up to rounding.
std::vector<Choice> all_choices(const ProductPlan& plan, const Abilities& device);

/// For the launch that adds up the shares in a workspace.
LaunchConfig shares_config(const ProductPlan& plan, unsigned splits);

LaunchConfig fill_config(const FillPlan& plan, std::size_t width);

} // namespace cubind::kernels::detail
