#pragma once

#include "check/objects.hpp"

#include <chrono>
#include <span>
#include <vector>

namespace cubind::detail {

/// The allocations that other code has made. The driver has no list of them, and answers only for an address. But it
/// puts allocations side by side, so each one that is known leads to its neighbours.
class Survey {
public:
    /// From a launch's arguments: its pointers, and whatever else may be one.
    struct Leads {
        std::span<const std::uintptr_t> pointers;
        std::span<const std::uintptr_t> others;
    };

    /// Forgets those that are gone, and adds those that the pointers lead into. If that has taken little of the time so
    /// far, it also looks for others, and more readily once `has_news` says that the program has been allocating.
    /// Returns whether anything changed.
    bool refresh(const Allocations& own, const Leads& leads, bool has_news);

    [[nodiscard]] const Allocations& found() const noexcept { return found_; }

private:
    using Clock = std::chrono::steady_clock;

    /// Returns whether there is an allocation there.
    bool probe(const Allocations& own, std::uintptr_t address);
    void look_around(const Allocations& own, ByteRange allocation);

    Allocations found_;
    std::vector<ByteRange> unvisited_;
    /// When the time that searches have taken will have been made up for.
    Clock::time_point repaid_at_{};
};

} // namespace cubind::detail
