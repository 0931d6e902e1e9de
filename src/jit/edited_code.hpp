#pragma once

#include "jit/nvrtc.hpp"

#include <functional>

namespace cubind::detail {

using EditPtx = std::function<std::string(std::string_view)>;

/// As `run_nvrtc`, but the PTX passes through `edit` before it is assembled.
[[nodiscard]] jit::Compiled run_nvrtc_and_edit(const Program& program, const EditPtx& edit);

} // namespace cubind::detail
