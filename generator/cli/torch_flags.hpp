#pragma once

#include "manifest/manifest.hpp"

namespace cubind::generator {

/// Adds the include folders, macros and flags that PyTorch gives an extension's CUDA files, except those that the
/// module overrides. They are those of the PyTorch that the program `python` would import. Throws `Failure` if it has
/// none.
void add_torch_flags(Manifest& manifest, const std::string& python);

} // namespace cubind::generator
