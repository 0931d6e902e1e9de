#include "src/planner.hpp"

#include <array>

namespace cubind::kernels::detail {
namespace {

/// All that decides a plan, apart from what `move_plan` sets.
class PlanKey {
public:
    PlanKey(ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
            const ProductOptions<>& options) {
        const Bytes bias = options.bias ? bytes_of(*options.bias) : Bytes{};
        const std::size_t width = size_of(types.operands);
        const std::size_t out_offset = options.out_layout ? options.out_layout->offset : 0;
        add_small(types.operands, types.result, options.activation, options.accumulate, options.scale == 1,
                  options.bias.has_value(), options.fast_fp8);
        add_small(misalignment(lhs.address + layout.lhs.offset * width),
                  misalignment(rhs.address + layout.rhs.offset * width),
                  misalignment(out.address + out_offset * size_of(types.result)), misalignment(bias.address),
                  misalignment(options.workspace.address()));
        add(bias.size);
        add(options.workspace.size_bytes());
        add(layout.lhs);
        add(layout.rhs);
        if (options.out_layout) {
            add(*options.out_layout);
        }
    }

    [[nodiscard]] std::span<const std::size_t> numbers() const { return {numbers_.data(), count_}; }

private:
    /// A plan tells alignments apart up to 16 results of eight bytes.
    static std::size_t misalignment(std::uintptr_t address) { return address % 128; }

    void add(std::size_t number) { numbers_[count_++] = number; }

    /// Packs up to eight values of a byte each.
    template <class... Values>
    void add_small(Values... values) {
        std::size_t packed = 0;
        ((packed = packed << 8U | static_cast<std::uint8_t>(values)), ...);
        add(packed);
    }

    void add(const Layout& layout) {
        add_small(layout.shape.size(), layout.strides.size());
        for (const Axes* axes : {&layout.shape, &layout.strides}) {
            for (const std::size_t number : *axes) {
                add(number);
            }
        }
    }

    std::array<std::size_t, 4 + 3 * (1 + 2 * max_rank)> numbers_; // Not cleared, since most of it is never used.
    std::size_t count_ = 0;
};

} // namespace

PlannedProduct Planner::plan(ProductTypes types, const ProductLayout& layout, Bytes lhs, Bytes rhs, Bytes out,
                             const ProductOptions<>& options) const {
    PlannedProduct planned = known_.find(PlanKey(types, layout, lhs, rhs, out, options).numbers(), [&] {
        const ProductPlan plan = plan_product(types, layout, lhs, rhs, out, options);
        return PlannedProduct{plan, choose_product(plan, device_)};
    });
    move_plan(planned.plan, types, layout, lhs, rhs, out, options);
    return planned;
}

} // namespace cubind::kernels::detail
