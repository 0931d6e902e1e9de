#pragma once

// Which work last used which memory, and what is ordered after what.
//
// A lane is a line of work that runs in order: a stream, or a chain of a graph's nodes. All that happens on a lane gets
// the next tick of one counter. Each lane has a clock, which holds the last tick of every other lane that it has waited
// for. New work races with the work of another lane whose tick is past that.

#include "debug/footprint.hpp"

#include <map>

namespace cubind::detail {

using LaneId = std::uint64_t;
using Footprints = std::span<const std::shared_ptr<const Footprint>>;

/// A point in a lane, such as an event marks.
struct Moment {
    using Entry = std::pair<LaneId, std::uint64_t>;
    /// A tick for each of some lanes, sorted by lane. It may be null.
    using Clock = std::shared_ptr<const std::vector<Entry>>;

    LaneId lane = 0;
    std::uint64_t tick = 0;
    /// What the lane had waited for by then.
    Clock clock{};
};

/// Two uses of the same bytes that nothing orders.
struct Race {
    struct Side {
        std::shared_ptr<const Footprint> work;
        const Touch* touch;
    };

    /// Each place is such as "on stream 13", and `missing_wait` is a sentence without its full stop.
    [[nodiscard]] Error error(std::string_view earlier_place, std::string_view later_place,
                              std::string_view missing_wait) const;

    Side earlier;
    LaneId earlier_lane;
    Side later;
    ByteSpan bytes;
};

class History {
public:
    [[nodiscard]] Moment now(LaneId lane) const;
    /// The lane's later work comes after the moment.
    void follow(LaneId lane, const Moment& moment);
    /// A lane that follows all these moments. It is one of theirs if possible, so that a chain takes only one.
    /// Call `add` next.
    [[nodiscard]] LaneId lane_after(std::span<const Moment> moments);

    /// All later work comes after the moment, as when the host has waited for it. An incidental wait has that effect
    /// only from the next `rely_on_incidental_waits`.
    void finish(const Moment& moment, bool is_incidental = false);
    void rely_on_incidental_waits();

    /// The first race that this work would be part of, if it came next in the lane.
    [[nodiscard]] std::optional<Race> find_race(LaneId lane, Footprints work) const;
    void add(LaneId lane, Footprints work);

    /// Forgets the uses of these bytes, by any lane or by one.
    void forget(const ByteSpan& bytes, std::optional<LaneId> lane = {});
    /// Finishes the lane, and frees what it holds.
    void drop(LaneId lane);

private:
    /// The last use, of one kind and by one lane, of the bytes from its key up to `end`.
    struct Cell {
        std::uintptr_t end;
        std::uint64_t tick;
        Race::Side use;
    };
    using Cells = std::map<std::uintptr_t, Cell>;

    struct Lane {
        std::uint64_t tick = 0;
        Moment::Clock clock;
        std::uint64_t finished = 0;
        std::uint64_t incidentally_finished = 0;
        /// Indexed by `Touch::Kind`.
        std::array<Cells, 3> cells;
    };

    [[nodiscard]] bool is_finished(LaneId lane, std::uint64_t tick) const;
    [[nodiscard]] static std::optional<Race> find_race_with(LaneId id, const Lane& lane, std::uint64_t ordered,
                                                            const Race::Side& use);
    void merge(Lane& lane, std::span<const Moment> moments);
    void erase(Cells& cells, const ByteSpan& bytes);
    void forget_oldest();

    std::map<LaneId, Lane> lanes_;
    std::uint64_t last_tick_ = 0;
    std::size_t cell_count_ = 0;
};

} // namespace cubind::detail
