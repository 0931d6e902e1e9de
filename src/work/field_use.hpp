#pragma once

#include <cubind/detail/argument.hpp>

namespace cubind::detail {

/// A pointer whose range the caller knows, though its `Argument` does not tell, as when it is inside a struct.
struct FieldUse {
    std::size_t parameter;
    std::size_t offset;
    Use use;
};

} // namespace cubind::detail
