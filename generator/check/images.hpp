#pragma once

#include "compile/nvcc.hpp"
#include "interface/image.hpp"
#include "interface/interface.hpp"

namespace cubind::generator {

/// Adds an instrumented copy of each bound kernel to a `CHECKED` module's images, with the plan that the runtime needs
/// to launch them. The images must have their kernels' resources. Throws `Failure` if ptxas refuses an instrumented
/// copy.
void add_checks(std::vector<Image>& images, const Interface& interface, const Nvcc& nvcc, const Workspace& workspace,
                const Preprocessing& preprocessing, bool has_host_code);

/// Follows `add_checks` for all of a module's sources, and gives each kernel's resources its counts of accesses.
/// Returns what `checking::untraced_text` says of the architecture that has the most untraced.
[[nodiscard]] std::string count_accesses(std::span<std::vector<Image>* const> sources, const Interface& interface,
                                         bool is_linked, bool has_host_code);

} // namespace cubind::generator
