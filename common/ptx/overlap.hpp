#pragma once

// Lets a kernel be loaded onto the device while the one ahead of it is still running.
//
// From sm_90 on, each kernel gets a prologue: it waits until the kernel ahead has ended, and then, if its grid is
// small, lets the one behind it be loaded. Both steps do nothing unless the launch is a dependent one.

#include "common/ptx/body.hpp"

namespace cubind::ptx {

/// Gives the prologue to each kernel that has no wait of its own. No statement moves to another line.
[[nodiscard]] std::string with_overlap(std::string_view text);

/// Whether the kernel is sure to touch no memory until the kernel ahead has ended.
[[nodiscard]] bool waits_first(const Program& program, const DefinedFunction& kernel, const Body& body);

/// Whether this is the prologue's branch, which is never taken.
[[nodiscard]] bool is_prologue_branch(const Statement& statement);

} // namespace cubind::ptx
