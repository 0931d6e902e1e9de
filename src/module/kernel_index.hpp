#pragma once

#include "module/kernel.hpp"

namespace cubind::detail {

/// The process's kernels by the driver's handle, for what sees only that: a graph's node, or a fake device.
void add_to_index(CUfunction function, const Kernel& kernel);
void remove_from_index(CUfunction function, const Kernel& kernel) noexcept;

/// In the order of their first use. There are several if a kernel has aliases, and none if other code loaded it. The
/// caller must know that the function's module is alive.
[[nodiscard]] std::vector<const Kernel*> kernels_of(CUfunction function);

} // namespace cubind::detail
