#pragma once

#include "emit/call_writer.hpp"
#include "emit/families.hpp"

namespace cubind::generator {

/// "Kernels", with underscores added if the source has taken that name.
[[nodiscard]] std::string kernels_class_name(const std::vector<Family>& families, const HostNames& names);

/// The class that has one method for each kernel.
[[nodiscard]] std::string emit_kernels_class(const Interface& interface, const std::vector<Family>& families,
                                             const HostNames& names, Reader reader);

} // namespace cubind::generator
