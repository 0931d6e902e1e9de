#pragma once

#include "types.hpp"

namespace cubind::python {

/// Adds the functions that tell a kernel's registers and occupancy.
void define_kernel_resources(nb::module_& core);

} // namespace cubind::python
