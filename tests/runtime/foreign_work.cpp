#include "fixture.hpp"

#include <case_linked.hpp>

namespace cubind::test {
namespace {

struct ForeignWork : OneDevice {
    /// Runs foreign work whose key says nothing.
    void run_keyed(const std::function<void(StreamRef)>& work) {
        replay.run([&](CaptureScope& scope) { scope.foreign(0, work); });
    }

    void mark_keyed(int value) {
        run_keyed([&](StreamRef side) { k.mark(side, config, value); });
    }

    Replay replay{stream};
};

} // namespace

TEST_CASE_METHOD(ForeignWork, "foreign work with no key is captured at each run and patched in") {
    int next = 0;
    for (int run = 0; run < 3; ++run) {
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < 2; ++i) {
                foreign(scope, [&](StreamRef side) { k.mark(side, config, ++next); });
            }
        });
    }
    CHECK(marks() == Ints{1, 2, 3, 4, 5, 6});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 2, .patched_nodes = 4});
}

TEST_CASE_METHOD(ForeignWork, "foreign work with no key may change its shape") {
    for (const int count : {1, 3, 0, 1}) {
        replay.run([&](CaptureScope& scope) {
            foreign(scope, [&](StreamRef side) {
                for (int i = 0; i < count; ++i) {
                    k.mark(side, config, count);
                }
            });
        });
    }
    stream
        .capture_executable([&](CaptureScope& scope) { foreign(scope, [&](StreamRef side) { k.mark(side, {}, 7); }); })
        .launch(stream);
    CHECK(marks() == Ints{1, 3, 3, 3, 1, 7});
}

TEST_CASE_METHOD(ForeignWork, "a key that leaves a number out throws in the second run and never runs old work") {
    mark_keyed(1);
    CHECK_ERROR(mark_keyed(2), CaptureViolation, "the foreign work at foreign_work.cpp:", "its key leaves out",
                "value = 2", "value = 1", "give no key");
    CHECK_ERROR(mark_keyed(3), CaptureViolation, "value = 3");
    CHECK(marks() == Ints{1});
}

TEST_CASE_METHOD(ForeignWork, "a key proves false by any change to its work") {
    Buffer other = make_buffer();
    const std::vector<std::function<void(StreamRef, bool)>> changes{
        [&](StreamRef side, bool late) { k.mark(side, {late ? 2 : 1, 1}, 0); },
        [&](StreamRef side, bool late) { k.tiled(side, config, late ? other : buffer); },
        [&](StreamRef side, bool late) { fill_zero(buffer.slice(late ? 1 : 0, 1), side); },
        [&](StreamRef side, bool late) { copy(buffer.slice(0, 1), other.slice(late ? 1 : 0, 1), side); },
        [&](StreamRef side, bool late) { late ? void(k.bounded(side, config)) : void(k.mark(side, config, 0)); },
        [&](StreamRef side, bool late) { late ? void() : void(k.mark(side, config, 0)); }};
    for (const auto& change : changes) {
        replay = Replay(stream);
        const auto run = [&](bool late) { run_keyed([&](StreamRef side) { change(side, late); }); };
        run(false);
        CHECK_ERROR(run(true), CaptureViolation, "leaves out something");
    }
}

TEST_CASE_METHOD(ForeignWork, "a key that is false within one run throws") {
    const auto twice = [&](CaptureScope& scope) {
        for (const int value : {1, 2}) {
            scope.foreign(0, [&](StreamRef side) { k.mark(side, config, value); });
        }
    };
    CHECK_ERROR(replay.run(twice), CaptureViolation, "leaves out something");
}

TEST_CASE_METHOD(ForeignWork, "a true key is checked now and then and patches nothing") {
    Ints called_in;
    int value = 1;
    const auto run = [&](int number) {
        run_keyed([&](StreamRef side) {
            called_in.push_back(number);
            k.mark(side, config, value);
        });
    };
    for (int number = 1; number < 192; ++number) {
        run(number);
    }
    CHECK(called_in == Ints{1, 2, 4, 8, 16, 32, 64, 128});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 190});
    value = 2;
    CHECK_ERROR(run(192), CaptureViolation, "leaves out something");
}

TEST_CASE_METHOD(ForeignWork, "work whose captures cannot be compared is captured at each run") {
    const bool uploads = GENERATE(false, true);
    int seen = 0;
    for (int value = 1; value <= 6; ++value) {
        run_keyed([&](StreamRef side) {
            if (uploads) {
                buffer.copy_from_host(Ints(4, value), side);
            } else {
                call_on_host(side, [&seen, value] { seen = value; });
            }
        });
        stream.synchronize();
        CHECK((uploads ? buffer.to_vector(stream)[0] : seen) == value);
    }
    CHECK_CONTAINS(replay.explain(), "Its key saves nothing");
}

TEST_CASE_METHOD(ForeignWork, "a condition's body refuses a kernel that launches kernels by name") {
    const auto linked = case_linked::Kernels::create(context);
    const auto spawn = [&](const Queue& queue) { linked.spawn(queue, {}, buffer); };
    const std::vector<std::function<void(CaptureScope&)>> bodies{[&](CaptureScope& body) { spawn(body); },
                                                                 [&](CaptureScope& body) { spawn(body.stream()); },
                                                                 [&](CaptureScope& body) { foreign(body, spawn); }};
    for (const auto& body : bodies) {
        const auto record = [&](CaptureScope& scope) { scope.when(buffer.slice(0, 1), body); };
        CHECK_ERROR(replay.run(record), Unsupported, "case_linked::spawn", "inside repeat_while or when");
        CHECK_ERROR(context.capture(record), Unsupported, "case_linked::spawn", "from the device");
    }
    // It may run outside a body, and the other kernels of its module may run inside one.
    CHECK_NOTHROW(replay.run([&](CaptureScope& scope) {
        spawn(scope);
        scope.when(buffer.slice(0, 1), [&](CaptureScope& body) { linked.twice(body, {}, buffer); });
    }));
}

} // namespace cubind::test
