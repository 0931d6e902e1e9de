#include "fixture.hpp"

namespace cubind::test {
namespace {

/// A letter for each launch from `first` on: 'D' for a dependent one, and '-' for any other.
std::string dependence(std::size_t first = 0) {
    std::string letters;
    for (const Work& launch : driver::launches()) {
        letters += launch.dependent_launch ? 'D' : '-';
    }
    return letters.substr(first);
}

struct Overlapping : Unobserved {
    void step(const Queue& queue, const LaunchConfig& options = {}, int value = 1) {
        k.step(queue, options, buffer, buffer, value);
    }
};

/// Replays launches whose grids all change, and waits for each run. Only the stand-in takes long over them.
struct Reshaping : Unobserved {
    static constexpr int length = 40;

    void run(const std::function<void(CaptureScope&)>& ending = [](CaptureScope&) {}) {
        ++runs;
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < length; ++i) {
                k.literals(scope, {is_reshaped ? runs : 1, 1}, 0, 'a', 0);
            }
            k.mark(scope, {}, runs);
            ending(scope);
        });
        if (waits) {
            stream.synchronize();
        }
    }

    /// Returns how many of them were direct.
    std::uint64_t run_times(int count) {
        const std::uint64_t before = replay.counters().direct;
        for (int i = 0; i < count; ++i) {
            run();
        }
        return replay.counters().direct - before;
    }

    Replay replay{stream};
    int runs = 0;
    bool is_reshaped = true;
    bool waits = true;
};

} // namespace

TEST_CASE_METHOD(Overlapping, "a replay overlaps neighbouring kernels unless it is told not to") {
    const Overlap overlap = GENERATE(Overlap::Automatic, Overlap::Off);
    const Patching patching = GENERATE(Patching::Host, Patching::Device);
    Replay replay(stream, {.patching = patching, .overlap = overlap});
    for (const int value : {1, 10}) {
        replay.run([&](CaptureScope& scope) {
            step(scope, {}, value);
            step(scope, {}, value);
            fill_zero(buffer.slice(1, 1), scope);
            step(scope, {}, value);
            step(scope, {.cooperative = true}, value);
            step(scope, {}, value);
        });
    }
    const std::string letters = dependence();
    CHECK(letters.substr(letters.size() - 5) == (overlap == Overlap::Off ? "-----" : "-D--D"));
}

TEST_CASE_METHOD(Overlapping, "direct launches and plain captures are dependent only when they say so") {
    const auto three = [&](const Queue& queue) {
        step(queue);
        step(queue);
        step(queue, {.dependent_launch = true});
    };
    three(stream);
    stream.capture_executable([&](CaptureScope& scope) { three(scope); }).launch(stream);
    CHECK(dependence() == "--D--D");
}

TEST_CASE_METHOD(Overlapping, "a replay does not overlap what could then give another result", only_standin) {
    const RawModule raw = RawModule::load_file(context, built_file("prebuilt.cubin"));
    Replay(stream).run([&](CaptureScope& scope) {
        step(scope);
        raw.function("store").launch(scope, {}, {buffer.data(), 1});
        step(scope);
        step(scope);
        // This one reads before its own wait, and so counts on the launch ahead of it being ordinary.
        step(scope);
        k.late(scope, {.dependent_launch = true}, buffer);
        step(scope);
        k.late(scope, {}, buffer);
    });
    CHECK(dependence() == "---D-D--");
}

TEST_CASE_METHOD(Overlapping, "a long sequence is timed with no overlap for a few runs, with its own arguments") {
    Replay replay(stream);
    Ints expected;
    // Long enough on a GPU too, where the recorder makes the host wait at each launch.
    for (int run = 0; run < 200 && (driver::is_real() || run < 20); ++run) {
        replay.run([&](CaptureScope& scope) {
            k.literals(scope, {64, 32}, 0, 'a', 0);
            k.mark(scope, {64, 32}, run);
        });
        stream.synchronize();
        expected.push_back(run);
    }
    CHECK(marks() == expected);
    CHECK(replay.counters().built == 1);
    CHECK(driver::count("cuGraphInstantiateWithFlags") > 1);
    CHECK(driver::alive("executable") == 1);
    CHECK_CONTAINS(replay.explain(), "timed with and without overlap");
    // The stand-in takes as long either way, so the overlap stays.
    CHECK((driver::is_real() || std::ranges::count(dependence(), 'D') == 20 - 3));
}

TEST_CASE("a device before sm_90 gets no dependent launch", only_standin) {
    const Machine machine({.devices = {86}});
    Device device;
    Replay(device.stream).run([&](CaptureScope& scope) {
        device.k.literals(scope, {}, 0, 'a', 0);
        device.k.literals(scope, {}, 0, 'a', 0);
        device.k.literals(scope, {.dependent_launch = true}, 0, 'a', 0);
    });
    CHECK(dependence() == "---");
}

TEST_CASE_METHOD(Reshaping, "awaited runs whose launches all change their geometry go directly", only_standin) {
    CHECK(run_times(3) == 0);
    const std::size_t first = driver::launches().size();
    CHECK(run_times(1) == 1);
    CHECK(dependence(first).starts_with("-DDD"));
    CHECK(driver::launches().back().from_graph == false);
    CHECK(marks() == Ints{1, 2, 3, 4});
    CHECK_CONTAINS(replay.explain(), "Runs: 4");
    CHECK_CONTAINS(replay.explain(), "Launched directly: 1");

    SECTION("until the geometry settles") {
        is_reshaped = false;
        CHECK(run_times(20) == 5);
    }
    SECTION("until the host stops waiting") {
        waits = false;
        CHECK(run_times(20) == 5);
    }
    SECTION("and launch nothing if one launch is invalid") {
        const std::size_t launched = driver::launches().size();
        CHECK_ERROR(run([&](CaptureScope& scope) { k.bounded(scope, {1, 256}); }), InvalidLaunch, "256 threads");
        CHECK(driver::launches().size() == launched);
    }
    SECTION("and keep ordinary the launches that a dependent one may count on") {
        CHECK(dependence(first).ends_with("DD-"));
        run([&](CaptureScope& scope) {
            k.mark(scope, {0, 1}, 0);
            k.late(scope, {.dependent_launch = true}, nullptr);
        });
        CHECK(replay.counters().direct == 2);
        CHECK(dependence().ends_with("DD-D"));
    }
    SECTION("and keep an upload's source") {
        run([&](CaptureScope& scope) { buffer.copy_from_host(Ints(4, 7), scope); });
        CHECK(replay.counters().direct == 2);
        CHECK(buffer.to_vector() == Ints(4, 7));
    }
    SECTION("unless they have work that needs a graph") {
        run([&](CaptureScope& scope) { foreign(scope, [&](StreamRef side) { k.mark(side, {}, -1); }); });
        CHECK(marks() == Ints{1, 2, 3, 4, 5, -1});
        CHECK(replay.counters().direct == 1);
    }
}

} // namespace cubind::test
