#pragma once

#include <string_view>

namespace cubind::detail {

/// A checked `JIT` module's plan is a comment at the end of its PTX, so that the cache keeps the two together. Each of
/// its lines starts with this.
inline constexpr std::string_view plan_comment = "\n//plan ";

} // namespace cubind::detail
