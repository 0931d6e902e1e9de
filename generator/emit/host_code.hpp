#pragma once

// The text that a `HOST_CODE` module adds around its source, and to its images.

#include "interface/interface.hpp"

namespace cubind::generator {

/// The start of every symbol that is added.
constexpr std::string_view host_code_prefix = "cubind_host_code_";

/// The name under which the module's own source finds its bindings, whichever copy of `<name>.hpp` it includes.
constexpr std::string_view own_header_name = "cubind_own_bindings.hpp";

/// Defined while the module's own source is compiled.
[[nodiscard]] std::string own_source_macro(const std::string& module);

/// The anchor is an empty kernel in every image. The runtime finds the loaded code through it.
[[nodiscard]] std::string anchor_symbol(const std::string& module);

/// The signature is an empty kernel that only one architecture's image has, which shows that it is the loaded one. It
/// ends with an underscore and the architecture.
[[nodiscard]] std::string signature_symbol(const std::string& module, const std::string& architecture);

/// The generated function that loads the module's bindings when `<<<>>>` is the first to need them.
[[nodiscard]] std::string loader_symbol(const std::string& module);

/// Code to put before the source. With no architecture, it is for the host's object.
[[nodiscard]] std::string emit_host_code_prelude(const std::string& module, const std::string& architecture);

/// Code to put after the source in the host's object: which of its types each mirror stands for.
[[nodiscard]] std::string emit_own_types(const Interface& interface);

/// Code for `<name>.images.cpp`, which defines `cubind_host_code` and the loader.
[[nodiscard]] std::string emit_host_code_glue(const Interface& interface);

/// The mirror that a parameter of this type is or points to, or null.
[[nodiscard]] const Type* mirror_in(const Type& type, const Declarations& declarations);

} // namespace cubind::generator
