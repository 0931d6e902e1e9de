#pragma once

// What takes the place of cuBLAS on a `FakeDevice`.

#include "libraries/product.hpp"
#include "module/kernel.hpp"

namespace cubind::detail {

/// Loads it on first use. It lives as long as the context.
Kernel& fake_product_kernel(ContextState& context);

/// Queues a kernel for which the stand-in driver computes the product on the host. As a kernel it can go wherever
/// cuBLAS's own can, a condition's body included.
void multiply_on_fake(ContextState& context, const Product& product, CUstream stream);

} // namespace cubind::detail
