#pragma once

#include "libclang/questions.hpp"

namespace cubind::generator {

/// Whether a value of this type is or holds a pointer or a handle. When in doubt, it does.
[[nodiscard]] bool may_hold_address(CXType type, Questions& questions);

/// Whether a kernel can get from a parameter of this type to more memory than the one range that a launch declares for
/// it: through a pointer or a handle that the value holds, or that its elements hold. When in doubt, it can.
[[nodiscard]] bool reaches_further(CXType parameter, bool is_device_span, Questions& questions);

/// How many `DeviceSpan`s a value holds. Nothing if it, or their elements, may hold any other pointer or handle.
[[nodiscard]] std::optional<std::size_t> count_only_spans(CXType type, Questions& questions);

} // namespace cubind::generator
