#pragma once

// What this program does when nvcc runs it in place of one of its tools.
//
// As ptxas, it assembles the PTX twice: as it is, for its messages and each kernel's registers, and then with an
// instrumented copy of each kernel. As fatbinary, it puts the instrumented PTX in place of the plain, and adds the
// object's notes to the C++ that the host compiler is about to read.

#include "support/files.hpp"

namespace cubind::generator {

/// Returns the folder to put first on nvcc's PATH.
[[nodiscard]] fs::path prepare_nvcc_steps(const fs::path& scratch, const fs::path& program);

/// If nvcc started this program as one of its tools, does that step and gives the exit status.
[[nodiscard]] std::optional<int> run_nvcc_step(std::vector<std::string> command);

} // namespace cubind::generator
