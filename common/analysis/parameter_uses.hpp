#pragma once

#include "common/analysis/facts.hpp"
#include "common/analysis/kernel_code.hpp"

namespace cubind::analysis {

/// Adds what a kernel does through each of its parameters. It errs only towards more: a parameter is never called
/// unused or only read if some path could write through it.
void add_parameter_uses(const KernelCode& code, Facts& facts);

} // namespace cubind::analysis
