#pragma once

#include "context/context_state.hpp"
#include "module/kernel.hpp"

#include <array>

namespace cubind::detail {

/// The kernels of `built_in.ptx`, in its order.
enum class BuiltIn : std::uint8_t {
    /// Takes a `PatchBatch`, and applies one patch for each block.
    PatchNodes,
    /// Takes a graph's conditional handle and a `const int*`, and sets the one from the other.
    SetCondition,
    /// These take the address of a part's first byte, and a `FillPart`: its `small_size`, or all of it.
    FillSmall,
    FillLarge
};

/// Up to 8 bytes of one node's parameters.
struct Patch {
    CUgraphDeviceNode node;
    std::uint64_t bytes;
    std::uint32_t offset;
    std::uint32_t size;
};

/// As many as fit in 4 KiB. They travel as the kernel's own parameter, which the driver copies at the launch, so
/// queued runs share no buffer.
constexpr std::size_t patches_per_launch = 170;
using PatchBatch = std::array<Patch, patches_per_launch>;

/// What one launch of a fill writes: `columns` units of the value, at the same place in each of `rows` elements.
struct FillPart {
    /// A launch takes longer the more bytes it is given, and most values are short.
    static constexpr std::size_t small_bytes = 64;
    static constexpr std::size_t small_size = 24 + small_bytes;
    static constexpr std::size_t most_bytes = 4000;

    std::uint64_t rows;
    /// The size of an element.
    std::uint64_t stride;
    std::uint32_t columns;
    /// The bytes of one store: 1, 4 or 8.
    std::uint32_t unit;
    std::array<char, most_bytes> value;
};

/// Loads it on first use. It lives as long as the context.
[[nodiscard]] Kernel& built_in_kernel(ContextState& context, BuiltIn which);

} // namespace cubind::detail
