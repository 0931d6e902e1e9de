#pragma once

// The object file of a `HOST_CODE` module. It is what nvcc makes of the source, but it carries the module's own images.
// The CUDA runtime loads those, and the bindings borrow what it has loaded, so there is one copy of each variable.

#include "cli/pipeline.hpp"

namespace cubind::generator {

/// Sets the module's `host_object`, adds to its dependencies, and returns the host compiler's warnings. `compiled` is
/// the code behind its images. Throws `Failure` with the compiler's messages, or at `source` if it has none.
[[nodiscard]] std::string add_host_object(BuiltModule& module, const std::vector<Compiled>& compiled, const Nvcc& nvcc,
                                          const Workspace& workspace, const Place& source);

/// For `OutputFile::is_earlier_version`.
[[nodiscard]] bool is_host_object(std::string_view stored);

/// A note on how the source may include its own bindings, if the compiler's messages show that it needs one.
[[nodiscard]] std::string note_on_own_bindings(std::string_view messages, const Manifest& manifest);

} // namespace cubind::generator
