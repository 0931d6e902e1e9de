#pragma once

#include "common/ptx/program.hpp"

namespace cubind::analysis {

/// Whether no compiler can tell how much stack the kernel needs: a function that it reaches may call itself, or
/// allocates on the stack. A call through a pointer is taken to reach any function.
[[nodiscard]] bool has_unbounded_stack(const ptx::Program& program, const ptx::DefinedFunction& kernel);

} // namespace cubind::analysis
