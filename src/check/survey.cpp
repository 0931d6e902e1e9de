#include "check/survey.hpp"

#include <utility>

namespace cubind::detail {

bool Survey::probe(const Allocations& own, std::uintptr_t address) {
    if (allocation_at(own, address) || allocation_at(found_, address)) {
        return true;
    }
    const std::optional<ByteRange> allocation = ask_driver(address);
    if (allocation && found_.emplace(allocation->start, allocation->size).second) {
        unvisited_.push_back(*allocation);
    }
    return allocation.has_value();
}

/// What was freed leaves gaps, so it looks some way past the first miss.
void Survey::look_around(const Allocations& own, ByteRange allocation) {
    constexpr std::uintptr_t most_steps = 32;
    const auto search = [&](std::uintptr_t step, std::uintptr_t steps) {
        for (std::uintptr_t i = 0; i < steps && !probe(own, round_up_to(allocation.end(), step) + i * step);) {
            ++i;
        }
        for (std::uintptr_t i = 1; i <= steps && !probe(own, (allocation.start / step - i) * step);) {
            ++i;
        }
    };
    search(allocation_step, allocation.size < page_step ? most_steps : 1);
    // Small allocations share pages, and the first in a page searches the pages around it.
    const std::uintptr_t page = allocation.start / page_step * page_step;
    if (page == allocation.start || !probe(own, page)) {
        search(page_step, most_steps);
    }
}

bool Survey::refresh(const Allocations& own, const Leads& leads, bool has_news) {
    const bool has_lost =
        std::erase_if(found_, [&](const auto& entry) {
            return allocation_at(own, entry.first) || ask_driver(entry.first) != ByteRange{entry.first, entry.second};
        }) != 0;
    const std::size_t count = found_.size();
    for (const std::uintptr_t pointer : leads.pointers) {
        probe(own, pointer);
    }
    // Over a long run, searches take at most a fiftieth of the time. `credit` is how much they may spend in a burst.
    constexpr int share = 50;
    const std::chrono::milliseconds credit(has_news || has_lost || found_.size() != count ? 20 : 2);
    if (const Clock::time_point start = Clock::now(); repaid_at_ < start + credit * share) {
        for (const std::uintptr_t word : leads.others) {
            probe(own, word);
        }
        unvisited_.clear();
        for (const Allocations* known : {&own, &std::as_const(found_)}) {
            for (const auto& [address, size] : *known) {
                unvisited_.push_back({address, size});
            }
        }
        while (!unvisited_.empty()) {
            const ByteRange next = unvisited_.back();
            unvisited_.pop_back();
            look_around(own, next);
        }
        repaid_at_ = std::max(repaid_at_, start) + (Clock::now() - start) * share;
    }
    unvisited_.clear();
    return has_lost || found_.size() != count;
}

} // namespace cubind::detail
