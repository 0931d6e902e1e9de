#include "fixture.hpp"

namespace cubind::test {

TEST_CASE_METHOD(OneDevice, "foreign work goes to every kind of queue") {
    const auto mark = [&](const Queue& queue, int value) {
        return foreign(queue, [&](StreamRef side) { k.mark(side, config, value); });
    };
    mark(stream, 1);
    mark(stream.native_handle(), 2);
    stream.capture_executable([&](CaptureScope& scope) { mark(scope, 3); }).launch(stream);
    stream.capture_executable([&](CaptureScope& scope) { mark(scope.stream(), 4); }).launch(stream);
    Replay(stream).run([&](CaptureScope& scope) { mark(scope, 5); });
    Graph graph = context.create_graph();
    const GraphNode node = mark({graph, {}}, 6);
    GraphExec exec = graph.instantiate();
    exec.launch(stream);
    mark({exec, node}, 7);
    exec.launch(stream);
    stream.synchronize();
    mark(nullptr, 8);
    CHECK(marks() == Ints{1, 2, 3, 4, 5, 6, 7, 8});
}

TEST_CASE_METHOD(OneDevice, "on a stream, foreign work is called with that stream whatever its key") {
    int calls = 0;
    for (int i = 0; i < 3; ++i) {
        foreign(stream, {.key = 0, .writes = {buffer}},
                [&](StreamRef given) { calls += given.native_handle() == stream.native_handle() ? 1 : 0; });
    }
    CHECK(calls == 3);
}

TEST_CASE_METHOD(OneDevice, "a call with no stream comes after foreign work on its memory") {
    const ForeignOptions options = GENERATE(false, true) ? ForeignOptions{.writes = {buffer}} : ForeignOptions{};
    foreign(stream, options, [&](StreamRef side) {
        DRIVER(cuMemsetD8Async, 3020)(reinterpret_cast<CUdeviceptr>(buffer.data()), 1, 4, side.native_handle());
    });
    const Work written = last_work();
    static_cast<void>(buffer.to_vector());
    CHECK(last_work().follows(written));
}

TEST_CASE_METHOD(OneDevice, "foreign work with no stream and no ranges comes after all work") {
    k.step(stream, config, nullptr, buffer, 1);
    const Work written = last_work();
    foreign(nullptr, [&](StreamRef side) {
        DRIVER(cuMemsetD8Async, 3020)(reinterpret_cast<CUdeviceptr>(buffer.data()), 1, 4, side.native_handle());
    });
    CHECK(last_work().follows(written));
}

TEST_CASE_METHOD(OneDevice, "what foreign work queued before it threw is still waited for") {
    const auto half_done = [&](StreamRef side) {
        DRIVER(cuMemsetD8Async, 3020)(reinterpret_cast<CUdeviceptr>(buffer.data()), 1, 4, side.native_handle());
        throw std::range_error("the next call failed");
    };
    CHECK_THROWS_AS(foreign(stream, {.writes = {buffer}}, half_done), std::range_error);
    const Work written = last_work();
    static_cast<void>(buffer.to_vector());
    CHECK(last_work().follows(written));
}

TEST_CASE_METHOD(OneDevice, "the keys of foreign work keep few dropped buffers alive") {
    Replay replay(stream);
    for (int step = 0; step < 30; ++step) {
        Buffer temporary = Buffer::uninitialized(context, 4 << 20);
        replay.run([&](CaptureScope& scope) {
            foreign(scope, {.key = 0, .writes = {temporary}},
                    [&](StreamRef side) { fill_zero(temporary.slice(0, 1), side); });
        });
        stream.synchronize();
    }
    CHECK(driver::alive("memory") < 15);
}

TEST_CASE_METHOD(OneDevice, "a cycle of keys whose work uses one lasting buffer is captured once for each") {
    Replay replay(stream);
    int calls = 0;
    for (int step = 0; step < 24; ++step) {
        replay.run([&](CaptureScope& scope) {
            foreign(scope, {.key = step % 8}, [&](StreamRef side) {
                calls += step >= 16 ? 1 : 0; // A key is checked in its second run, and not in its third.
                fill_zero(buffer, side);
            });
        });
    }
    CHECK(calls == 0);
}

TEST_CASE_METHOD(OneDevice, "declared tracked memory is ordered, and cubind's own calls may use it in the callback") {
    auto tracked = TrackedMemory<int>::zeroes(context, 1);
    const Stream other = context.create_stream();
    k.step(other, config, nullptr, tracked, 1);
    const Work written = last_work();
    foreign(stream, {.writes = {tracked}}, [&](StreamRef side) {
        k.mark(side, config, 0);
        k.step(side, config, tracked, tracked, 1);
    });
    CHECK(driver::launches().at(1).follows(written));
}

TEST_CASE_METHOD(OneDevice, "a graph keeps alive the memory that foreign work declares") {
    std::optional<Buffer> read = make_buffer();
    const void* address = read->data();
    const auto record = [&](const Queue& queue) {
        foreign(queue, {.reads = {*read}}, [&](StreamRef side) { k.mark(side, config, 0); });
    };
    Replay replay(stream);
    Graph graph = context.create_graph();
    SECTION("a replay's") {
        replay.run([&](CaptureScope& scope) { record(scope); });
    }
    SECTION("a captured one") {
        graph = stream.capture_nonempty([&](CaptureScope& scope) { record(scope); });
    }
    SECTION("one that is built by hand") {
        record({graph, {}});
    }
    read.reset();
    CHECK(driver::is_allocated(address));
}

TEST_CASE_METHOD(OneDevice, "declared ranges are part of the key, and order foreign work by its data") {
    Replay replay(stream, {.order = Order::ByData});
    const auto write = [&](CaptureScope& scope, std::size_t place) {
        const MemoryRef<int> part = buffer.slice(place, 1);
        foreign(scope, {.key = {1, 'a'}, .writes = {part}}, [&](StreamRef side) { fill_zero(part, side); });
    };
    const auto edges_of = [&](std::size_t first, std::size_t second) {
        replay.run([&](CaptureScope& scope) {
            write(scope, first);
            write(scope, second);
        });
        return std::ranges::count(replay.to_dot(), '>');
    };
    buffer.copy_from_host(Ints{1, 2, 3, 4});
    const auto apart = edges_of(0, 1);
    CHECK(edges_of(2, 2) == apart + 1);
    CHECK(buffer.to_vector() == Ints{0, 0, 0, 4});
}

TEST_CASE_METHOD(OneDevice, "a long key is kept whole") {
    Replay replay(stream);
    for (const int last : {1, 2}) {
        Ints key(100);
        key.back() = last;
        replay.run([&](CaptureScope& scope) {
            foreign(scope, {.key = key}, [&](StreamRef side) { k.mark(side, config, last); });
        });
    }
    CHECK(marks() == Ints{1, 2});
}

TEST_CASE_METHOD(OneDevice, "explain names foreign work by its place in the program, and conditions by their calls") {
    Replay replay(stream, {.order = Order::ByData});
    const int line = __LINE__ + 1;
    replay.run([&](CaptureScope& scope) { foreign(scope, [&](StreamRef side) { k.mark(side, config, 0); }); });
    const std::string place = "run the foreign work at foreign_queues.cpp:" + std::to_string(line);
    CHECK_CONTAINS(replay.explain(), "The first is to " + place);
    CHECK_CONTAINS(replay.explain(), "Give foreign() its reads and writes");
    replay.run([&](CaptureScope& scope) {
        scope.when(buffer.slice(0, 1), [&](CaptureScope& body) { k.mark(body, config, 0); });
    });
    CHECK_CONTAINS(replay.explain(), "is to call repeat_while or when, where the run before was to " + place);
}

} // namespace cubind::test
