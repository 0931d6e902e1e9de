#pragma once

// Each family of kernels offers the launches that could make a product, with an estimate of their time, and the lowest
// wins. Estimates are in nanoseconds, fitted to an H100 or H200 over shapes like those of the benchmark. They leave out
// what every launch pays alike: starting, and reading each operand once.

#include "src/choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cubind::kernels::detail {

struct Candidate {
    Path path = Path::Direct1;
    std::size_t blocks = 0;
    Dim3 block{};
    std::size_t shared_bytes = 0;
    unsigned cluster = 1;
    unsigned splits = 1;
    double time = std::numeric_limits<double>::infinity();

    /// What the Hopper paths choose. The rest of their `HopperTiling` follows from it.
    struct Tiles {
        unsigned rows = 0;
        unsigned columns = 0;
        unsigned peers = 1;
        unsigned pieces = 1;
        unsigned stages = 0;
    } tiles{};
};

/// One way for several blocks to share out each sum: as a cluster, or else through the workspace.
struct Sharing {
    unsigned splits = 1;
    bool in_cluster = false;

    [[nodiscard]] unsigned cluster() const { return in_cluster ? splits : 1; }
};

/// The fast kernels count in `int`, and step a little past the end.
inline constexpr std::size_t int_limit = std::size_t{1} << 30;

/// The time of things that go on at once. They overlap less than perfectly, so it is a little more than the longest.
inline double longest_of(std::initializer_list<double> times) {
    double sum = 0;
    for (const double time : times) {
        sum += time * time * time * time;
    }
    return std::sqrt(std::sqrt(sum));
}

namespace common_cost {
constexpr double operand_byte = 0.0305;
/// Of the launch that adds up the shares in a workspace.
constexpr double shares = 1630;
constexpr double share_byte = 0.00142;
} // namespace common_cost

class Fastest {
public:
    /// `all` gets every offer that the device can run, if it is not null.
    Fastest(const ProductPlan& its_plan, const Abilities& its_device, std::vector<Candidate>* all)
        : plan(its_plan), product(its_plan.product), device(its_device), all_(all) {}

    void offer(Candidate candidate, double time) {
        if (candidate.shared_bytes > device.max_shared_bytes) {
            return;
        }
        candidate.time = time + (candidate.splits > candidate.cluster ? time_to_add_shares(candidate.splits) : 0);
        if (all_ != nullptr) {
            all_->push_back(candidate);
        }
        if (candidate.time < best_.time) {
            best_ = candidate;
        }
    }

    [[nodiscard]] const Candidate& best() const { return best_; }

    /// Calls `offer` with each way to share out the sums of `tiles` blocks that leaves the device short of crowded,
    /// with `resident` blocks to a multiprocessor, and has at most `most` blocks for a sum.
    template <class Offer>
    void for_each_sharing(std::size_t tiles, std::size_t most, std::size_t resident, Offer offer,
                          std::initializer_list<unsigned> clusters = {2, 3, 4, 8}) const {
        // A small part of a partitioned device has no room for large clusters.
        const std::size_t largest_cluster = device.tier >= 90 ? device.multiprocessors / 8 : 1;
        for (const unsigned splits : clusters) {
            if (splits <= std::min({most, largest_cluster, 2 * resident * device.multiprocessors / tiles})) {
                offer(Sharing{splits, true});
            }
        }
        most = std::min(most, plan.workspace_bytes / plan.sum_bytes() / plan.results());
        std::size_t previous = 1;
        for (std::size_t halves = 1; halves <= 2 * resident; halves += std::min<std::size_t>(halves, 2)) {
            const std::size_t splits = std::min(most, halves * device.multiprocessors / 2 / tiles);
            if (splits > previous) {
                offer(Sharing{static_cast<unsigned>(splits), false});
                previous = splits;
            }
        }
    }

    /// How many of the blocks the busiest multiprocessor gets. Large clusters leave some multiprocessors over.
    [[nodiscard]] double load_of(std::size_t blocks, unsigned cluster = 1) const {
        const std::size_t usable = cluster <= 2 ? device.multiprocessors : device.multiprocessors * 10 / 11;
        return static_cast<double>(divide_up(blocks, usable));
    }

    /// What the estimates leave out for reading each operand once. Bandwidth goes roughly with a device's size.
    [[nodiscard]] double time_to_read() const {
        const auto elements = [&](const Operand& operand, std::size_t extent) {
            return std::min(static_cast<double>(operand.reach),
                            static_cast<double>(product.batches * extent) * static_cast<double>(product.k));
        };
        return common_cost::operand_byte * static_cast<double>(size_of(plan.dtype)) *
               (elements(product.lhs, product.m) + elements(product.rhs, product.n)) /
               static_cast<double>(device.multiprocessors);
    }

    const ProductPlan& plan;
    const Product& product;
    const Abilities& device;

private:
    [[nodiscard]] double time_to_add_shares(unsigned splits) const {
        return common_cost::shares +
               common_cost::share_byte * static_cast<double>(plan.results() * splits * plan.sum_bytes());
    }

    std::vector<Candidate>* all_;
    Candidate best_;
};

/// Whether the device has the Hopper product, and that can read the operands.
bool fits_hopper(const ProductPlan& plan, const Abilities& device);
/// The product must have terms, and fit.
void offer_hopper(Fastest& fastest);
HopperTiling hopper_tiling(const ProductPlan& plan, const Candidate& candidate);

/// The other kernels that stage tiles in shared memory. The product must have terms.
void offer_tiled(Fastest& fastest);
/// The kernels that read straight from global memory, which can make any product.
void offer_untiled(Fastest& fastest);

} // namespace cubind::kernels::detail
