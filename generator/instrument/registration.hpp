#pragma once

#include <string>

namespace cubind::generator {

/// C++ to add to the file that fatbinary writes for the host compiler. Each kernel that the object registers with the
/// CUDA runtime is then registered with `src/instrument` too, along with these notes. `loader` is the symbol of a
/// function that loads the object's bindings, if it has any.
[[nodiscard]] std::string registration_text(std::string_view notes, std::string_view loader = {});

} // namespace cubind::generator
