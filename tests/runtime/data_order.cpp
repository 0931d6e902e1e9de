#include "fixture.hpp"

#include <test_scale.hpp>

#include <random>
#include <set>
#include <sstream>

namespace cubind::test {
namespace {

using EdgeSet = std::set<std::pair<std::size_t, std::size_t>>;

struct OrderedByData : OneDevice {
    /// The drawing numbers the nodes in the order of their work.
    [[nodiscard]] EdgeSet edges() const {
        EdgeSet found;
        std::istringstream lines(replay.to_dot());
        for (std::string line; std::getline(lines, line);) {
            if (const std::size_t arrow = line.find(" -> n"); arrow != std::string::npos) {
                found.emplace(std::stoul(line.substr(line.find('n') + 1)), std::stoul(line.substr(arrow + 5)));
            }
        }
        return found;
    }

    /// Unlike `k`, it has no variables, which would order its launches whatever their ranges.
    test_scale::Kernels scale = test_scale::Kernels::create(context);
    Replay replay{stream, {.order = Order::ByData}};
};

/// Elements from `first` up to `end`.
struct Stretch {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] bool meets(const Stretch& other) const {
        return std::max(first, other.first) < std::min(end, other.end);
    }
};

struct Touch {
    Stretch reads;
    Stretch writes;
    bool is_raw = false;

    [[nodiscard]] bool conflicts_with(const Touch& other) const {
        return is_raw || other.is_raw || writes.meets(other.writes) || writes.meets(other.reads) ||
               reads.meets(other.writes);
    }
};

/// The conflicts that no chain of others implies, found by brute force.
EdgeSet needed_edges(const std::vector<Touch>& touches) {
    EdgeSet needed;
    EdgeSet ordered;
    for (std::size_t later = 0; later < touches.size(); ++later) {
        for (std::size_t earlier = later; earlier-- > 0;) {
            if (touches[later].conflicts_with(touches[earlier]) && ordered.emplace(earlier, later).second) {
                needed.emplace(earlier, later);
                for (std::size_t first = 0; first < earlier; ++first) {
                    if (ordered.contains({first, earlier})) {
                        ordered.emplace(first, later);
                    }
                }
            }
        }
    }
    return needed;
}

} // namespace

TEST_CASE_METHOD(OrderedByData, "work by data has exactly the edges that its ranges need") {
    std::mt19937 random(11); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    auto pool = DeviceMemory<float>::zeroes(context, 64);
    const auto stretch = [&] {
        const std::size_t first = random() % 56;
        return Stretch{first, first + random() % 9};
    };
    const auto slice = [&](const Stretch& part) { return pool.slice(part.first, part.end - part.first); };
    for (int run = 0; run < 40; ++run) {
        std::vector<Touch> touches(run == 0 ? 80 : 1 + random() % 16);
        for (Touch& touch : touches) {
            touch = {stretch(), stretch(), run % 2 == 1 && random() % 8 == 0};
        }
        replay.run([&](CaptureScope& scope) {
            for (const Touch& touch : touches) {
                if (touch.is_raw) {
                    scale.scale_add(scope, config, pool.data(), slice(touch.writes), 1, 0);
                } else {
                    scale.scale_add(scope, config, slice(touch.reads), slice(touch.writes), 1, 0);
                }
            }
        });
        CAPTURE(run);
        REQUIRE(edges() == needed_edges(touches));
    }
}

TEST_CASE_METHOD(OrderedByData, "ranges that move are patched until they need other edges") {
    const auto run = [&](std::size_t first, std::size_t second) {
        replay.run([&](CaptureScope& scope) {
            fill_zero(buffer.slice(first, 1), scope);
            scale.increment(scope, config, buffer.slice(second, 1), 1);
        });
    };
    run(0, 1);
    run(2, 3);
    CHECK(edges().empty());
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 1, .patched_nodes = 2});
    run(2, 2);
    CHECK(edges() == EdgeSet{{0, 1}});
    CHECK(replay.counters().built == 2);
    CHECK_CONTAINS(replay.explain(), "overlap in another way");
}

TEST_CASE_METHOD(OrderedByData, "work that may touch more than it declares is ordered against everything") {
    const auto between_fills = [&](CaptureCallback middle) {
        replay.run([&](CaptureScope& scope) {
            fill_zero(buffer.slice(0, 1), scope);
            middle(scope);
            fill_zero(buffer.slice(1, 1), scope);
        });
        CHECK(edges() == EdgeSet{{0, 1}, {1, 2}});
        return replay.explain();
    };
    CHECK_CONTAINS(
        between_fills([&](CaptureScope& scope) { scale.increment(scope, config, buffer.data() + 3, 1); }),
        "1 of 3 pieces of work are ordered against everything. The first is to launch test_scale::increment: "
        "parameter 'data' is a raw pointer");
    CHECK_CONTAINS(between_fills([&](CaptureScope& scope) { k.mark(scope, config, 0); }), "a variable of its module");
    CHECK_CONTAINS(between_fills([&](CaptureScope& scope) { call_on_host(scope, [] {}); }),
                   "cannot see all the memory");
}

TEST_CASE_METHOD(OrderedByData, "a dependent launch overlaps only the work that was given just before it") {
    replay = Replay(stream, {.order = Order::ByData, .overlap = Overlap::Off});
    config.dependent_launch = true;
    replay.run([&](CaptureScope& scope) {
        for (const std::size_t place : {0U, 1U, 0U, 0U}) {
            scale.increment(scope, config, buffer.slice(place, 1), 1);
        }
    });
    const std::vector<Work> launches = driver::launches();
    CHECK(std::ranges::count(launches, true, &Work::dependent_launch) == 1);
}

} // namespace cubind::test
