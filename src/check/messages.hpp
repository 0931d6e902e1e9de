#pragma once

#include "common/check/layout.hpp"
#include "common/check/plan.hpp"

namespace cubind::detail {

/// Such as "ops.cu:14: ops::scale wrote output[1000], and 'output' has 1000 elements (block 3, thread 232)".
/// `holder` is the parameter or the variable that the address came from, and null for any other pointer.
[[nodiscard]] std::string describe_bad_access(const std::string& kernel, const checking::Site& site,
                                              const checking::VariableName* holder, const checking::BadAccess& access);

} // namespace cubind::detail
