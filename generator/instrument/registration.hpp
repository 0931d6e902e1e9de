#pragma once

#include <string>

namespace cubind::generator {

/// C++ to add to the file that fatbinary writes for the host compiler. Each kernel that the object registers with the
/// CUDA runtime is then registered with `src/instrument` too, along with these notes.
[[nodiscard]] std::string registration_text(std::string_view notes);

} // namespace cubind::generator
