#pragma once

#include "manifest/manifest.hpp"

namespace cubind::generator {

/// nvcc includes `<cmath>` in every file. In libstdc++ that brings the special functions, such as `std::hermite`, which
/// take a third of the time to parse and compile a small file. This flag leaves them out.
constexpr const char* no_special_functions = "-D_GLIBCXX_BITS_SPECFUN_H";

/// Whether the module's first source might see anything in namespace `std`. It cannot if neither it nor its flags name
/// that, and it includes only well-known headers of C and CUDA.
[[nodiscard]] bool may_use_std(const Manifest& manifest);

} // namespace cubind::generator
