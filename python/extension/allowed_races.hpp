#pragma once

#include <nanobind/nanobind.h>

namespace cubind::python {

/// Defines `_core.AllowRaces`, which is behind `cubind.allow_races`.
void define_allowed_races(nanobind::module_& core);

} // namespace cubind::python
