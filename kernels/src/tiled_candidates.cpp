#include "src/candidates.hpp"

namespace cubind::kernels::detail {
namespace {

struct TileCosts {
    /// For each block on a multiprocessor, and more if it adds up its sums with those of a cluster.
    double block;
    double join;
    /// For each slice of terms: a wait that blocks on one multiprocessor overlap, and work that they do not.
    double wait;
    double slice;
};

/// `resident` blocks fit on a multiprocessor, and each needs `stage_bytes` while it multiplies.
template <class Shape>
void offer_tiles(Fastest& fastest, Path path, std::size_t resident, std::size_t stage_bytes, const TileCosts& costs) {
    const Product& product = fastest.product;
    const std::size_t tiles =
        product.batches * divide_up(product.m, Shape::rows) * divide_up(product.n, Shape::columns);
    const std::size_t slices = divide_up(product.k, Shape::depth);
    const auto offer = [&](Sharing sharing) {
        const std::size_t patches = sharing.in_cluster
                                        ? Shape::rows / PatchShape::rows * (Shape::columns / PatchShape::columns)
                                        : Shape::threads / 32;
        const std::size_t shared_bytes =
            std::max(stage_bytes, patches * PatchShape::elements * fastest.plan.sum_bytes());
        const double load = fastest.load_of(tiles * sharing.splits, sharing.cluster());
        fastest.offer({path, tiles * sharing.splits, {Shape::threads}, shared_bytes, sharing.cluster(), sharing.splits},
                      load * (costs.block + (sharing.in_cluster ? costs.join : 0)) +
                          static_cast<double>(divide_up(slices, sharing.splits)) * (costs.wait + load * costs.slice));
    };
    offer({});
    if constexpr (std::is_same_v<Shape, ShortShape>) {
        // These tiles are few, so one block more for each can mean a whole further round.
        fastest.for_each_sharing(tiles, slices, resident, offer, {2, 3, 4, 6, 7, 8});
    } else if constexpr (Shape::splits) {
        fastest.for_each_sharing(tiles, slices, resident, offer);
    }
}

template <class Shape>
void offer_staged(Fastest& fastest, Path path, const TileCosts& costs) {
    offer_tiles<Shape>(fastest, path, Shape::blocks_per_multiprocessor,
                       fastest.plan.sum_bytes() * Shape::stages * stage_elements<Shape>, costs);
}

} // namespace

void offer_tiled(Fastest& fastest) {
    const ProductPlan& plan = fastest.plan;
    const bool counts_in_int = plan.product.k < int_limit;
    const std::size_t widest = std::max(plan.product.lhs.outer_stride, plan.product.rhs.outer_stride);
    const bool offsets_fit =
        counts_in_int && widest <= std::numeric_limits<LargeShape::Offset>::max() / LargeShape::columns;
    const bool has_ampere = fastest.device.tier >= 80;

    if (counts_in_int && (plan.dtype == DType::F16 || (plan.dtype == DType::BF16 && has_ampere))) {
        offer_tiles<MmaShape<128>>(fastest, Path::Mma128, 1, MmaShape<128>::shared_bytes, {3600, 4900, 0, 830});
        offer_tiles<MmaShape<256>>(fastest, Path::Mma256, 1, MmaShape<256>::shared_bytes, {4300, 0, 0, 1400});
    } else if (offsets_fit && plan.dtype == DType::F32) {
        offer_staged<TinyShape>(fastest, Path::F32Tiny, {260, 750, 120, 150});
        offer_staged<ShortShape>(fastest, Path::F32Short, {750, 1500, 150, 430});
        offer_staged<SmallShape>(fastest, Path::F32Small, {750, 1100, 125, 380});
        offer_staged<MediumShape>(fastest, Path::F32Medium, {2000, 1500, 180, 690});
        offer_staged<LargeShape>(fastest, Path::F32Large, {4500, 0, 0, 2690});
    } else if (offsets_fit && plan.dtype == DType::F64 && has_ampere) {
        offer_staged<SmallDoubleShape>(fastest, Path::F64Small, {1000, 1500, 150, 340});
        offer_staged<LargeDoubleShape>(fastest, Path::F64Large, {5000, 0, 0, 1250});
    } else {
        offer_staged<GeneralShape>(fastest, Path::General,
                                   size_of(plan.dtype) == 8 ? TileCosts{1400, 2700, 60, 480}
                                                            : TileCosts{800, 1200, 175, 360});
    }
}

} // namespace cubind::kernels::detail
