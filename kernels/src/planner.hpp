#pragma once

#include "src/choice.hpp"
#include "src/memo.hpp"

namespace cubind::kernels::detail {

struct PlannedProduct {
    ProductPlan plan;
    Choice choice;
};

/// Plans products for one device. That can take as long as a launch, and programs repeat a few shapes, so it remembers
/// them. A plan serves again in other buffers, at other offsets and with another scale. Any thread may use it.
class Planner {
public:
    /// They take about a kilobyte each.
    static constexpr std::size_t most_plans = 1024;

    explicit Planner(const Abilities& device) : device_(device) {}

    /// Gives, and throws, what `plan_product` and `choose_product` do.
    [[nodiscard]] PlannedProduct plan(ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
                                      const ProductOptions<>& options) const;

private:
    Abilities device_;
    mutable Memo<PlannedProduct, most_plans> known_;
};

} // namespace cubind::kernels::detail
