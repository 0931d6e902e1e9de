#include "debug/history.hpp"

#include "debug/allowed_races.hpp"
#include "launch/describe.hpp"

namespace cubind::detail {
namespace {

/// A program that never waits and never repeats a range would otherwise fill the host's memory.
constexpr std::size_t most_cells = 16384;

std::span<const Moment::Entry> entries_of(const Moment::Clock& clock) {
    return clock ? *clock : std::span<const Moment::Entry>();
}

std::uint64_t tick_in(const Moment::Clock& clock, LaneId lane) {
    const auto found = std::ranges::lower_bound(entries_of(clock), lane, {}, &Moment::Entry::first);
    return found != entries_of(clock).end() && found->first == lane ? found->second : 0;
}

/// The first cell that ends after the address.
auto first_cell_after(auto& cells, std::uintptr_t address) {
    const auto next = cells.upper_bound(address);
    return next != cells.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

/// Bytes that both are sure to use, and on which races are not allowed. It is empty if there are none.
ByteSpan contested_bytes(const Race::Side& one, const Race::Side& other) {
    if (one.work->is_foreign && other.work->is_foreign) {
        return {};
    }
    const std::vector<ByteSpan> theirs = other.work->confirm(*other.touch);
    for (const ByteSpan& own : one.work->confirm(*one.touch)) {
        for (const ByteSpan& their : theirs) {
            if (const ByteSpan shared = own.shared_with(their); !shared.empty() && !are_races_allowed(shared)) {
                return shared;
            }
        }
    }
    return {};
}

std::string side_text(const Race::Side& side, std::string_view place) {
    constexpr std::array verbs{"reads them", "writes them", "updates them atomically"};
    return concat(side.work->describe(), " ", place, side.work->is_foreign ? ", by other code" : "", ", which ",
                  verbs.at(static_cast<std::size_t>(side.touch->kind)), side.work->through(*side.touch));
}

} // namespace

Error Race::error(std::string_view earlier_place, std::string_view later_place, std::string_view missing_wait) const {
    const std::size_t count = bytes.end - bytes.first;
    return {ErrorCode::Race,
            concat("two pieces of work race on ", count == 1 ? "the bytes" : concat(count, " bytes"), " at ",
                   address_text(bytes.first), ":\n  first:  ", side_text(earlier, earlier_place),
                   "\n  second: ", side_text(later, later_place), "\n", missing_wait,
                   ". If they share the memory on purpose, say so with cubind::AllowRaces, or cubind.allow_races in "
                   "Python")};
}

Moment History::now(LaneId lane) const {
    const auto found = lanes_.find(lane);
    return found != lanes_.end() ? Moment{lane, found->second.tick, found->second.clock} : Moment{lane};
}

bool History::is_finished(LaneId lane, std::uint64_t tick) const {
    const auto found = lanes_.find(lane);
    return found == lanes_.end() || tick <= found->second.finished;
}

void History::merge(Lane& lane, std::span<const Moment> moments) {
    std::vector<Moment::Entry> entries;
    std::ranges::copy(entries_of(lane.clock), std::back_inserter(entries));
    for (const Moment& moment : moments) {
        entries.emplace_back(moment.lane, moment.tick);
        std::ranges::copy(entries_of(moment.clock), std::back_inserter(entries));
    }
    // Of each lane's entries, the latest comes first and stays.
    std::ranges::sort(entries, [](const Moment::Entry& left, const Moment::Entry& right) {
        return left.first != right.first ? left.first < right.first : left.second > right.second;
    });
    const auto same_lane = [](const Moment::Entry& left, const Moment::Entry& right) {
        return left.first == right.first;
    };
    entries.erase(std::unique(entries.begin(), entries.end(), same_lane), entries.end());
    std::erase_if(entries, [&](const Moment::Entry& entry) { return is_finished(entry.first, entry.second); });
    lane.clock = std::make_shared<const std::vector<Moment::Entry>>(std::move(entries));
    lane.tick = ++last_tick_;
}

void History::follow(LaneId lane, const Moment& moment) {
    if (moment.lane != lane && !is_finished(moment.lane, moment.tick) &&
        moment.tick > tick_in(lanes_[lane].clock, moment.lane)) {
        merge(lanes_[lane], {&moment, 1});
    }
}

LaneId History::lane_after(std::span<const Moment> moments) {
    const auto last =
        std::ranges::find_if(moments, [&](const Moment& each) { return now(each.lane).tick == each.tick; });
    const LaneId id = last != moments.end() ? last->lane : ++last_tick_;
    if (last == moments.end() || moments.size() > 1) {
        merge(lanes_[id], moments);
    }
    return id;
}

void History::finish(const Moment& moment, bool is_incidental) {
    const auto finish_until = [&](LaneId id, std::uint64_t tick) {
        if (const auto found = lanes_.find(id); found != lanes_.end()) {
            std::uint64_t& finished = is_incidental ? found->second.incidentally_finished : found->second.finished;
            finished = std::max(finished, tick);
        }
    };
    finish_until(moment.lane, moment.tick);
    for (const auto& [lane, tick] : entries_of(moment.clock)) {
        finish_until(lane, tick);
    }
}

void History::rely_on_incidental_waits() {
    for (auto& [id, lane] : lanes_) {
        lane.finished = std::max(lane.finished, lane.incidentally_finished);
    }
}

std::optional<Race> History::find_race_with(LaneId id, const Lane& lane, std::uint64_t ordered, const Race::Side& use) {
    using enum Touch::Kind;
    const Touch& touch = *use.touch;
    for (const Touch::Kind kind : {Write, Atomic, Read}) {
        if (kind == touch.kind && kind != Write) {
            continue;
        }
        const Cells& cells = lane.cells.at(static_cast<std::size_t>(kind));
        for (auto at = first_cell_after(cells, touch.bytes.first); at != cells.end() && at->first < touch.bytes.end;
             ++at) {
            const ByteSpan bytes = at->second.tick > ordered ? contested_bytes(at->second.use, use) : ByteSpan{};
            if (!bytes.empty()) {
                return Race{at->second.use, id, use, bytes};
            }
        }
    }
    return std::nullopt;
}

std::optional<Race> History::find_race(LaneId lane, Footprints work) const {
    const Moment moment = now(lane);
    for (const auto& [id, other] : lanes_) {
        const std::uint64_t ordered = std::max(other.finished, tick_in(moment.clock, id));
        if (id == lane || other.tick <= ordered) {
            continue;
        }
        for (const std::shared_ptr<const Footprint>& footprint : work) {
            for (const Touch& touch : footprint->touches) {
                if (std::optional<Race> race = find_race_with(id, other, ordered, {footprint, &touch})) {
                    return race;
                }
            }
        }
    }
    return std::nullopt;
}

void History::add(LaneId lane, Footprints work) {
    Lane& own = lanes_[lane];
    own.tick = ++last_tick_;
    for (const std::shared_ptr<const Footprint>& footprint : work) {
        for (const Touch& touch : footprint->touches) {
            Cells& cells = own.cells.at(static_cast<std::size_t>(touch.kind));
            Cell cell{touch.bytes.end, own.tick, {footprint, &touch}};
            if (const auto same = cells.find(touch.bytes.first); same != cells.end() && same->second.end == cell.end) {
                same->second = std::move(cell);
            } else {
                erase(cells, touch.bytes);
                cells.emplace(touch.bytes.first, std::move(cell));
                ++cell_count_;
            }
        }
    }
    if (cell_count_ > most_cells) {
        forget_oldest();
    }
}

void History::erase(Cells& cells, const ByteSpan& bytes) {
    cell_count_ -= cells.size();
    for (auto at = first_cell_after(cells, bytes.first); at != cells.end() && at->first < bytes.end;) {
        if (at->second.end > bytes.end) {
            cells.emplace(bytes.end, at->second);
        }
        at->second.end = bytes.first;
        at = at->first < bytes.first ? std::next(at) : cells.erase(at);
    }
    cell_count_ += cells.size();
}

void History::forget(const ByteSpan& bytes, std::optional<LaneId> lane) {
    for (auto& [id, each] : lanes_) {
        if (id == lane.value_or(id) && !bytes.empty()) {
            std::ranges::for_each(each.cells, [&](Cells& cells) { erase(cells, bytes); });
        }
    }
}

void History::drop(LaneId lane) {
    finish(now(lane));
    if (const auto dropped = lanes_.extract(lane)) {
        std::ranges::for_each(dropped.mapped().cells, [&](const Cells& cells) { cell_count_ -= cells.size(); });
    }
}

// Keeps at most half of the limit: the newest cells that have not finished.
void History::forget_oldest() {
    std::vector<std::uint64_t> ticks;
    for (const auto& [id, lane] : lanes_) {
        for (const Cells& cells : lane.cells) {
            for (const auto& [first, cell] : cells) {
                ticks.push_back(cell.tick > lane.finished ? cell.tick : 0);
            }
        }
    }
    const auto last_forgotten = ticks.begin() + most_cells / 2;
    std::nth_element(ticks.begin(), last_forgotten, ticks.end(), std::greater<>());
    for (auto& [id, lane] : lanes_) {
        const std::uint64_t limit = std::max(*last_forgotten, lane.finished);
        for (Cells& cells : lane.cells) {
            cell_count_ -= std::erase_if(cells, [&](const auto& entry) { return entry.second.tick <= limit; });
        }
    }
}

} // namespace cubind::detail
