#pragma once

// A source that is bound, and that nvcc also compiles into the program, has two copies of each device variable. A value
// that is written to one is then missed by the launches that read the other. `HOST_CODE` is the cure.

#include "cli/pipeline.hpp"

namespace cubind::generator {

/// Code for `<name>.images.cpp` that fails the link if nvcc's own object of the source is in it. Empty for a module
/// with no variable that can be written.
[[nodiscard]] std::string emit_second_copy_guard(const BuiltModule& module);

/// A warning for the first place where the user's host code reaches a variable through the CUDA runtime, which does not
/// know the module's copy. Where the link cannot tell, a launch counts too. Empty if there is no such place.
[[nodiscard]] std::string warn_of_second_copy(const BuiltModule& module, const Preprocessing& preprocessing);

} // namespace cubind::generator
