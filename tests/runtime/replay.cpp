#include "fixture.hpp"

#include <random>

namespace cubind::test {
namespace {

struct Replaying : OneDevice {
    void run_marks(const Ints& values) {
        replay.run([&](CaptureScope& scope) {
            for (const int value : values) {
                k.mark(scope, config, value);
            }
        });
    }

    Replay replay{stream, 2};
};

/// The kernels that ran after the first `skipped` launches, with their geometry and arguments.
Lines launches_after(std::size_t skipped) {
    Lines lines;
    const std::vector<Work> all = driver::launches();
    for (const Work& launch : std::span(all).subspan(skipped)) {
        std::string line = launch.kernel + " " + std::to_string(launch.grid[0]) + (launch.cooperative ? " all" : "");
        for (const std::vector<std::byte>& argument : launch.arguments) {
            for (const std::byte part : argument) {
                line += " " + std::to_string(static_cast<int>(part));
            }
        }
        if (launch.kernel != "cubind_empty_grid") {
            lines.push_back(line);
        }
    }
    return lines;
}

} // namespace

TEST_CASE_METHOD(Replaying, "a replay builds once and then patches only what changed") {
    run_marks({1, 2, 3});
    run_marks({1, 2, 3});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 1});
    run_marks({1, 5, 3});
    config.grid = {7};
    run_marks({1, 5, 3});
    run_marks({});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 3, .patched_nodes = 4});
    CHECK(driver::count("cuGraphExecKernelNodeSetParams") == 4);
    CHECK(driver::count("cuStreamBeginCapture") == 0);
    CHECK(marks() == Ints{1, 2, 3, 1, 2, 3, 1, 5, 3, 1, 5, 3});
    CHECK(last_work().stream == stream.native_handle());
    CHECK(driver::is_running(driver::launches().front()));

    config.priority = -1;
    run_marks({1, 5, 3});
    CHECK(replay.counters().built == 2);
    CHECK(last_work().priority == -1);
}

TEST_CASE_METHOD(Replaying, "a replay keeps the most recent sequences within its bound") {
    for (const std::size_t length : {1U, 2U, 1U, 3U, 1U}) {
        run_marks(Ints(length));
    }
    CHECK(replay.counters() == ReplayCounters{.built = 3, .patched = 2});
    run_marks(Ints(2));
    CHECK(replay.counters().built == 4);
    CHECK(driver::alive("executable") == 2);
    CHECK_ERROR(Replay(stream, 0), InvalidArgument, "capacity");
}

TEST_CASE_METHOD(Replaying, "a full replay gives other kernels to a graph of the same shape") {
    for (const int value : {0, 1, 2, 3, 0}) {
        replay.run([&](CaptureScope& scope) {
            for (const int bit : {1, 2}) {
                (value & bit) != 0 ? k.mark(scope, config, value) : k.step(scope, config, buffer, buffer, 0);
            }
        });
    }
    CHECK(replay.counters() == ReplayCounters{.built = 5});
    CHECK(driver::count("cuGraphInstantiateWithFlags") == 2);
    CHECK(marks() == Ints{1, 2, 3, 3});
    CHECK_CONTAINS(replay.explain(), "piece 0 is to launch standin_probe::step, where the run before was to launch");
    CHECK_CONTAINS(replay.explain(), "raise the capacity from 2");
}

TEST_CASE_METHOD(Replaying, "copies and fills are patched like launches") {
    auto pinned = PinnedMemory<int>::zeroes(context, 4);
    for (const std::size_t place : {0U, 1U, 3U}) {
        replay.run([&](CaptureScope& scope) {
            buffer.copy_from_host(Ints(4, static_cast<int>(place) + 1), scope);
            fill_zero(buffer.slice(place, 1), scope);
            copy(pinned, buffer, scope);
        });
        stream.synchronize();
        Ints expected(4, static_cast<int>(place) + 1);
        expected[place] = 0;
        CHECK(Ints(pinned.begin(), pinned.end()) == expected);
    }
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 2, .patched_nodes = 4});
    CHECK(driver::count("cuStreamBeginCapture") == 0);

    // The driver would fault after an update to other kinds of memory.
    replay.run([&](CaptureScope& scope) {
        copy(buffer, make_buffer(), scope);
        fill_zero(buffer.slice(0, 1), scope);
        copy(pinned, buffer, scope);
    });
    CHECK(replay.counters().built == 2);
    CHECK_CONTAINS(replay.explain(), "has other kinds of memory");
}

TEST_CASE_METHOD(Replaying, "a patch that the driver refuses is replaced by a new graph") {
    for (const std::size_t count : {1U, 4U}) {
        buffer.copy_from_host(Ints(4, 7));
        replay.run([&](CaptureScope& scope) { fill_zero(buffer.slice(0, count), scope); });
        driver::fail_next("cuGraphExecMemsetNodeSetParams", CUDA_ERROR_INVALID_VALUE);
    }
    CHECK(buffer.to_vector(stream) == Ints(4));
    CHECK(replay.counters() == ReplayCounters{.built = 2});
    CHECK_CONTAINS(replay.explain(), "the driver refused to patch");
}

TEST_CASE_METHOD(Replaying, "the capture of foreign work is reused for its key") {
    int calls = 0;
    for (const int value : {1, 2, 1, 2, 2}) {
        replay.run([&](CaptureScope& scope) {
            scope.foreign(std::pair(std::string("mark"), value), [&](StreamRef side) {
                ++calls;
                k.mark(side, config, value);
            });
            // The same key, but other work.
            scope.foreign(std::pair(std::string("mark"), value), [&](StreamRef side) { k.mark(side, config, 9); });
            scope.foreign(buffer, [](StreamRef) {});
        });
    }
    CHECK(calls == 4); // Each key is checked in its second run.
    CHECK(marks() == Ints{1, 9, 2, 9, 1, 9, 2, 9, 2, 9});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 4, .patched_nodes = 6});
    CHECK_CONTAINS(replay.explain(), "had a new key in 2 runs");

    const auto uses_scope = [&](CaptureScope& scope) {
        scope.foreign(0, [&](StreamRef) { k.mark(scope, config, 0); });
    };
    CHECK_ERROR(replay.run(uses_scope), CaptureViolation, "used the scope");
}

TEST_CASE_METHOD(Replaying, "foreign work is told apart by its line, and pinned memory by its address") {
    const std::array pinned{PinnedMemory<int>::zeroes(context, 1), PinnedMemory<int>::zeroes(context, 1)};
    const auto marker = [&](int value) { return [this, value](StreamRef side) { k.mark(side, config, value); }; };
    for (const int turn : {0, 1}) {
        replay.run([&](CaptureScope& scope) {
            scope.foreign(0, marker(7));
            scope.foreign(0, marker(8));
            scope.foreign(pinned.at(static_cast<std::size_t>(turn)), marker(turn));
        });
    }
    CHECK(marks() == Ints{7, 8, 0, 7, 8, 1});
}

TEST_CASE_METHOD(Replaying, "a replay can refuse to recapture") {
    replay = Replay(stream, {.on_recapture = OnRecapture::Throw});
    const auto asks = [&](CaptureScope& scope) {
        k.mark(scope, config, 1);
        buffer.fill_zero(scope.stream());
    };
    CHECK_ERROR(replay.run(asks), CaptureViolation, "scope.stream() after 1 pieces", "cubind::foreign()");
    CHECK(marks().empty());
    CHECK(replay.explain() == "No run has a graph yet.");
    CHECK_ERROR(replay.to_dot(), EmptyCapture, "run it first");
}

TEST_CASE_METHOD(Replaying, "a replay draws its latest run") {
    run_marks({1, 2});
    run_marks({1, 77});
    CHECK_CONTAINS(replay.to_dot(), "value = 77");
    replay.run([&](CaptureScope& scope) { k.mark(scope.stream(), config, 88); });
    CHECK_CONTAINS(replay.to_dot(), "value = 88");
}

TEST_CASE_METHOD(Replaying, "asking for the stream makes a replay recapture") {
    for (const int value : {1, 2, 3}) {
        replay.run([&](CaptureScope& scope) {
            k.mark(scope, config, value);
            buffer.copy_from_host(Ints(4, value), scope.stream());
            k.mark(scope, config, -value);
        });
        CHECK(buffer.to_vector(stream) == Ints(4, value));
    }
    CHECK(replay.counters() == ReplayCounters{.built = 1, .recaptured = 2});
    CHECK(marks() == Ints{1, -1, 2, -2, 3, -3});
    CHECK_CONTAINS(replay.explain(), "asked for scope.stream() after 1 pieces");
}

TEST_CASE_METHOD(Replaying, "a run that throws launches nothing and the next is right") {
    const bool recaptures = GENERATE(false, true);
    const auto run_then = [&](Action ending) {
        replay.run([&](CaptureScope& scope) {
            k.mark(scope, config, 8);
            k.tiled(scope, config, make_buffer());
            if (recaptures) {
                static_cast<void>(scope.stream());
            }
            ending();
        });
    };
    run_marks({1, 2});
    CHECK_THROWS_AS(run_then([] { throw std::domain_error("the callback's own"); }), std::domain_error);
    CHECK_ERROR(run_then([&] { k.mark(stream, config, 9); }), CaptureViolation, "replay's own stream");
    CHECK_ERROR(run_then([&] { static_cast<void>(stream.record_event()); }), CaptureViolation, "replay's own stream");
    CHECK_ERROR(run_then([&] { run_marks({9}); }), CaptureViolation, "run a Replay");
    CHECK(driver::alive("memory") == 1);
    run_marks({3, 2});
    CHECK(marks() == Ints{1, 2, 3, 2});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 1, .patched_nodes = 1});
}

TEST_CASE_METHOD(Replaying, "a run that is refused halfway through its patches leaves no stale node") {
    run_marks({1, 2});
    const auto invalid = [&](CaptureScope& scope) {
        k.mark(scope, config, 8);
        k.mark(scope, {.block = {2048}}, 9);
    };
    CHECK_ERROR(replay.run(invalid), InvalidLaunch, "block.x is 2048");
    run_marks({1, 2});
    CHECK(marks() == Ints{1, 2, 1, 2});
}

TEST_CASE_METHOD(Replaying, "a replay keeps a replaced buffer until the runs that used it are done") {
    const Stream pool = context.create_stream();
    const auto run = [&] {
        Buffer fresh = Buffer::stream_ordered(pool, 1);
        replay.run([&](CaptureScope& scope) { k.tiled(scope, config, fresh); });
    };
    for (int i = 0; i < 5; ++i) {
        run();
    }
    CHECK(driver::count("cuMemFreeAsync") == 0);
    driver::finish_work();
    run();
    CHECK(driver::count("cuMemFreeAsync") == 5);
}

TEST_CASE_METHOD(Replaying, "random runs give the driver the launches that direct calls do") {
    std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
    struct Launch {
        Function kernel;
        LaunchConfig config;
        KernelParameters arguments;
    };
    for (int run = 0; run < 120; ++run) {
        if (below(4) == 0) {
            buffer = make_buffer();
        }
        std::vector<Launch> sequence;
        for (unsigned i = 0, length = below(4); i < length; ++i) {
            const LaunchConfig shape{.grid = {below(3)}, .cooperative = below(16) == 0};
            const auto value = static_cast<int>(below(2));
            sequence.push_back(below(8) == 0 ? Launch{k.function("mark"), shape, {value}}
                                             : Launch{k.function("step"), shape, {nullptr, buffer, value}});
        }
        const std::size_t before_direct = driver::launches().size();
        for (const Launch& launch : sequence) {
            launch.kernel.launch(stream, launch.config, launch.arguments);
        }
        const Lines direct = launches_after(before_direct);
        replay.run([&](CaptureScope& scope) {
            for (const Launch& launch : sequence) {
                launch.kernel.launch(scope, launch.config, launch.arguments);
                if (below(8) == 0) {
                    static_cast<void>(scope.stream());
                }
            }
        });
        REQUIRE(launches_after(before_direct + direct.size()) == direct);
    }
    CHECK(replay.counters().patched_nodes > 0);
    CHECK(replay.counters().recaptured > 0);
}

} // namespace cubind::test
