#pragma once

// Most of nvcc's time on a file that includes a large library, such as PyTorch, goes to the templates that the
// library's inline host functions instantiate. Device code cannot depend on those functions, so their bodies can be
// left out.

#include <string>
#include <string_view>

namespace cubind::generator {

/// Preprocessed text without the bodies of the plain host functions in system headers. Every line keeps its number.
///
/// Templates, `constexpr` functions and functions that return `auto` stay. So does everything after the first kernel
/// template, which a later body could instantiate.
[[nodiscard]] std::string without_host_bodies(std::string_view preprocessed);

/// Whether one of those functions was device code after all, as an earlier declaration can make it. Then this PTX is
/// wrong, and the whole text must be compiled.
[[nodiscard]] bool uses_left_out_body(std::string_view ptx);

/// Whether the first error in nvcc's log is outside the system headers, and so is not for lack of a body.
[[nodiscard]] bool is_users_error(std::string_view log, std::string_view preprocessed);

} // namespace cubind::generator
