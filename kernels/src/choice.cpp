#include "src/choice.hpp"

#include "src/candidates.hpp"

#include <bit>

namespace cubind::kernels::detail {
namespace {

LaunchConfig config_of(std::size_t blocks, Dim3 block, std::size_t shared_bytes = 0) {
    constexpr std::size_t longest_row = std::size_t{1} << 30;
    const std::size_t rows = std::max<std::size_t>(1, divide_up(blocks, longest_row));
    if (rows > std::numeric_limits<std::uint16_t>::max()) {
        refuse(ErrorCode::DimensionOverflow, {"the layout needs ", blocks, " blocks, which is more than a grid has"});
    }
    return {.grid = {static_cast<unsigned>(divide_up(blocks, rows)), static_cast<unsigned>(rows)},
            .block = block,
            .shared_bytes = shared_bytes};
}

Choice choice_of(const ProductPlan& plan, const Candidate& candidate) {
    Choice choice{candidate.path, config_of(candidate.blocks, candidate.block, candidate.shared_bytes),
                  candidate.splits};
    choice.estimate = candidate.time;
    if (candidate.cluster > 1) {
        choice.config.cluster = Dim3{candidate.cluster};
    }
    if (choice.is_hopper()) {
        choice.tiling = hopper_tiling(plan, candidate);
    }
    return choice;
}

Candidate find_fastest(const ProductPlan& plan, const Abilities& device, std::vector<Candidate>* all = nullptr) {
    Fastest fastest(plan, device, all);
    if (plan.results() != 0) {
        if (plan.product.k != 0) {
            fits_hopper(plan, device) ? offer_hopper(fastest) : offer_tiled(fastest);
        }
        offer_untiled(fastest);
    }
    return fastest.best();
}

} // namespace

Choice choose_product(const ProductPlan& plan, const Abilities& device) {
    return choice_of(plan, find_fastest(plan, device));
}

std::vector<Choice> all_choices(const ProductPlan& plan, const Abilities& device) {
    std::vector<Candidate> candidates;
    find_fastest(plan, device, &candidates);
    std::vector<Choice> choices(candidates.size());
    std::ranges::transform(candidates, choices.begin(), [&](const Candidate& one) { return choice_of(plan, one); });
    return choices;
}

LaunchConfig shares_config(const ProductPlan& plan, unsigned splits) {
    // Enough threads for each result that all its shares are read at once.
    const auto layers = static_cast<unsigned>(
        std::min<std::size_t>(std::bit_ceil(divide_up(splits, SharesShape::together)), SharesShape::threads));
    const unsigned results = SharesShape::threads / layers;
    return config_of(divide_up(plan.results(), results), {results, layers});
}

LaunchConfig fill_config(const FillPlan& plan, std::size_t width) {
    if (plan.is_contiguous()) {
        constexpr std::size_t block_bytes = std::size_t{16} * FillShape::threads * FillShape::vectors;
        return config_of(divide_up(plan.elements.count * width, block_bytes), {FillShape::threads});
    }
    return config_of(divide_up(plan.elements.count, FillShape::threads), {FillShape::threads});
}

} // namespace cubind::kernels::detail
