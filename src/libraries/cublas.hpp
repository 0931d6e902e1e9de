#pragma once

#include "libraries/product.hpp"
#include "work/allocation.hpp"

namespace cubind::detail {

/// Queues the product on the stream. The context must be current.
void multiply(ContextState& context, const Product& product, CUstream stream);

} // namespace cubind::detail
