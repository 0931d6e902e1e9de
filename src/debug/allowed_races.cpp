#include "debug/allowed_races.hpp"

#include <cubind/allow_races.hpp>

#include <map>

namespace cubind {
namespace detail {

struct AllowedRaces {
    std::mutex mutex;
    std::map<std::uint64_t, ByteSpan> ranges;
    std::uint64_t last_id = 0;
};

void drop_allowed_races(std::vector<Touch>& touches) {
    AllowedRaces& allowed = process().allowed_races.get();
    const std::lock_guard lock(allowed.mutex);
    for (const auto& [id, range] : allowed.ranges) {
        std::vector<Touch> outside;
        for (const Touch& touch : touches) {
            for (const ByteSpan& side : {ByteSpan{0, range.first}, ByteSpan{range.end, UINTPTR_MAX}}) {
                if (const ByteSpan part = touch.bytes.shared_with(side); !part.empty()) {
                    outside.emplace_back(touch).bytes = part;
                }
            }
        }
        touches.swap(outside);
    }
}

bool are_races_allowed(const ByteSpan& bytes) {
    std::vector<Touch> touches{{bytes}};
    drop_allowed_races(touches);
    return touches.empty();
}

} // namespace detail

std::uint64_t AllowRaces::add(std::uintptr_t start, std::size_t bytes) {
    detail::AllowedRaces& allowed = detail::process().allowed_races.get();
    const std::lock_guard lock(allowed.mutex);
    allowed.ranges[++allowed.last_id] = {start, start + std::min(bytes, UINTPTR_MAX - start)};
    return allowed.last_id;
}

void AllowRaces::remove(std::uint64_t id) noexcept {
    // In a forked child, the lock may be held for ever.
    if (id != 0 && !detail::process().is_forked) {
        detail::AllowedRaces& allowed = detail::process().allowed_races.get();
        const std::lock_guard lock(allowed.mutex);
        allowed.ranges.erase(id);
    }
}

} // namespace cubind
