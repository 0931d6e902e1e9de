#pragma once

#include "work/work.hpp"

namespace cubind::detail {

/// As `Work::action`, but a kernel of cubind's own is named by the call that the user wrote, such as `matmul`.
[[nodiscard]] std::string user_call(const Work& work);

} // namespace cubind::detail
