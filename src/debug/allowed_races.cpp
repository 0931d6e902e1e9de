#include "debug/allowed_races.hpp"

#include <cubind/allow_races.hpp>

#include <map>

namespace cubind {
namespace detail {

struct AllowedRaces {
    std::mutex mutex;
    std::map<const AllowRaces*, ByteSpan> ranges;
};

void drop_allowed_races(std::vector<Touch>& touches) {
    AllowedRaces& allowed = process().allowed_races.get();
    const std::lock_guard lock(allowed.mutex);
    for (const auto& [owner, range] : allowed.ranges) {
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

AllowRaces::AllowRaces(MemoryRef<const void> memory)
    : AllowRaces(reinterpret_cast<const void*>(memory.address()), memory.size_bytes()) {}

AllowRaces::AllowRaces(const void* start, std::size_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(start);
    detail::AllowedRaces& allowed = detail::process().allowed_races.get();
    const std::lock_guard lock(allowed.mutex);
    allowed.ranges[this] = {first, first + std::min(bytes, UINTPTR_MAX - first)};
}

AllowRaces::~AllowRaces() {
    detail::AllowedRaces& allowed = detail::process().allowed_races.get();
    const std::lock_guard lock(allowed.mutex);
    allowed.ranges.erase(this);
}

} // namespace cubind
