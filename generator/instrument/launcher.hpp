#pragma once

// `cubind instrument COMMAND...` runs a compiler as ccache would, and leaves the command line for it to read.
//
// nvcc finds ptxas and fatbinary on the PATH. Here it finds links to this program first, and `nvcc_steps.hpp` says what
// those do. So the object file is nvcc's own, and the CUDA runtime loads its only copy of the device code. A link gets
// `src/instrument`, to which the linker sends the program's calls of the CUDA runtime.

#include "support/files.hpp"

namespace cubind::generator {

/// The parts of this copy of cubind.
struct Installation {
    fs::path program;
    fs::path libraries;
};

/// Returns the compiler's exit status.
[[nodiscard]] int run_instrumenting(const std::vector<std::string>& command, const Installation& own);

} // namespace cubind::generator
