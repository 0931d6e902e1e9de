#include "fixture.hpp"
#include "support/debugging.hpp"

#include <cubind/foreign.hpp>
#include <cubind/pitched.hpp>
#include <cubind/testing.hpp>
#include <writers.hpp>

namespace cubind::test {
namespace {

struct FindingRaces : DebugMode {
    FindingRaces() : DebugMode("races") {}
};

struct TwoStreams : Device {
    /// Each names its launch by a number.
    GraphNode write(const Queue& queue, MemoryRef<int> memory, int number = 1) const {
        return k.step(queue, config, nullptr, memory, number);
    }
    GraphNode read(const Queue& queue, MemoryRef<const int> memory, int number = 2) const {
        return k.step(queue, config, memory, nullptr, number);
    }

    Stream other = context.create_stream();
    writers::Kernels w = writers::Kernels::create(context);
    Buffer second = make_buffer();
    Buffer flag = Buffer::from(context, {1});
};

struct Racing : FindingRaces, Machine, TwoStreams {};
struct RacingOnFake : testing::FakeDevice, TwoStreams {};

} // namespace

TEST_CASE_METHOD(Racing, "a race names both pieces of work and the missing wait, and queues nothing") {
    write(stream, buffer, 41);
    CHECK_ERROR(read(other, buffer.slice(1, 2), 42), Race, "race on 8 bytes at 0x",
                "first:  launch standin_probe::step<<<2, 32>>>(input = nullptr, output = 0x",
                "[16 bytes], value = 41) on stream ", "which writes them through 'output'",
                "second: launch standin_probe::step<<<2, 32>>>(input = 0x", "value = 42) on stream ",
                "which reads them through 'input'", " wait for an event that is recorded on stream ");
    CHECK(driver::launches().size() == 1);
    CHECK_ERROR(fill_zero(buffer, other), Race, "second: zero 16 bytes on stream");
    CHECK_ERROR(copy(second, buffer, other), Race, "second: copy 16 bytes on stream", "reads them");
    other.wait(stream.record_event());
    read(other, buffer, 43);
    read(stream, buffer, 44);
    CHECK_ERROR(write(stream, buffer), Race, "value = 43");
}

TEST_CASE_METHOD(Racing, "each kind of wait orders work, and only the work before it") {
    const Stream third = context.create_stream();
    const Event event = Event::create(context);
    const std::vector<std::function<void()>> waits{
        [&] { stream.synchronize(); },
        [&] { context.synchronize(); },
        [&] { stream.record_event().synchronize(); },
        [&] {
            driver::finish_work();
            REQUIRE(stream.is_done());
        },
        [&] {
            event.record(stream);
            driver::finish_work();
            REQUIRE(event.is_done());
        },
        [&] {
            third.wait(stream.record_event());
            other.wait(third.record_event());
        },
        [&] { static_cast<void>(second.to_vector(stream)); },
        [&] { static_cast<void>(buffer.to_vector()); },
        [&] { static_cast<void>(make_buffer()); },
        [&] { call_on_host(stream, [] {}); },
        [&] {
            context.capture_executable([&](CaptureScope& scope) { event.record(scope); }).launch(stream);
            other.wait(event);
        }};
    for (std::size_t i = 0; i < waits.size(); ++i) {
        CAPTURE(i);
        write(stream, buffer);
        waits[i]();
        write(stream, flag);
        write(other, buffer);
        CHECK_ERROR(read(other, flag), Race);
        context.synchronize();
    }
}

TEST_CASE_METHOD(Racing, "work that cubind orders by itself is no race") {
    auto tracked = TrackedMemory<int>::zeroes(context, 4);
    k.step(stream, config, tracked, buffer, 1);
    k.step(other, config, buffer, tracked, 2);
    write(other, second);
    write(nullptr, second);
    other.synchronize();
    CHECK_ERROR(write(stream, second), Race, "on the default stream");
    for (const Stream* each : {&stream, &other, &stream}) {
        auto pooled = Buffer::stream_ordered(*each, 4);
        write(*each, pooled);
    }
}

TEST_CASE_METHOD(RacingOnFake, "a fake device finds races, though its work is done at once", only_standin) {
    const Ints host{1, 2, 3, 4};
    copy(buffer, host, stream);
    copy(second, host, other);
    CHECK_ERROR(read(other, buffer), Race, "first:  copy 16 bytes");
    // cubind has seen the first copy end, so this adds no wait.
    write(nullptr, buffer);

    write(stream, flag);
    REQUIRE(DRIVER(cuStreamSynchronize, 2000)(stream.native_handle()) == CUDA_SUCCESS);
    write(other.native_handle(), flag);
    CHECK_ERROR(write(stream, flag), Race);

    fail_next(testing::Failure::Launch);
    CHECK_ERROR(write(other, second.slice(0, 1)), Driver);
    write(stream, second.slice(0, 1));
}

TEST_CASE("where other code may wait unseen, no race between streams is reported", only_standin) {
    const int sign = GENERATE(0, 1, 2);
    Racing on;
    const Event event = Event::create(on.context);
    on.write(on.stream, on.buffer);
    const void* handle = sign == 0   ? static_cast<void*>(on.stream.native_handle())
                         : sign == 1 ? static_cast<void*>(event.native_handle())
                                     : driver_function("cuCtxSynchronize", 2000);
    REQUIRE(handle != nullptr);
    const std::string said = stderr_of([&] { on.write(on.other, on.buffer); });
    CHECK_CONTAINS(said, "races between streams are not reported, since other code uses CUDA here");
    CHECK(stderr_of([&] { on.write(on.stream, on.buffer); }).empty());
}

TEST_CASE("other modes' waits hide no race, and continue only prints it") {
    const DebugMode mode("sync,races,continue");
    const Machine machine;
    TwoStreams on;
    on.write(on.stream, on.buffer, 41);
    CHECK_CONTAINS(stderr_of([&] { on.write(on.other, on.buffer, 42); }), "value = 41");
    CHECK(driver::launches().size() == 2);
}

TEST_CASE_METHOD(Racing, "atomics share a buffer with each other, and AllowRaces with anything") {
    w.tally(stream, {1, 1}, buffer, 1);
    w.tally(other, {1, 1}, buffer, 2);
    CHECK_ERROR(read(other, buffer), Race, "which updates them atomically through 'total'");
    CHECK_ERROR(fill_zero(buffer, stream), Race, "amount = 2");
    {
        const AllowRaces allowed(buffer.slice(0, 2));
        write(other, buffer.slice(0, 2));
        CHECK_ERROR(write(other, buffer), Race, "race on 8 bytes");
    }
    CHECK_ERROR(write(other, buffer.slice(0, 2)), Race, "amount = 1");

    Graph graph = context.create_graph();
    {
        AllowRaces moved(second.data(), second.size());
        const AllowRaces allowed = std::exchange(moved, {});
        write({graph, {}}, second);
        write({graph, {}}, second);
    }
    graph.instantiate().launch(stream);
}

TEST_CASE_METHOD(Racing, "a raw pointer counts for the bytes that its kernel is sure to reach") {
    auto data = Buffer::zeroes(context, 400);
    const auto set = [&](const Stream& on, int start, int offset, int count, unsigned rows = 1) {
        w.set_rows(on, {{4, rows}, 64}, data.data() + start, offset, count, 100);
    };
    set(stream, 0, 0, 100);
    set(other, 100, 0, 100);
    set(other, 0, 200, 100);
    CHECK_ERROR(set(other, 0, 98, 50), Race, "race on 8 bytes", "through 'data'");
    CHECK_ERROR(read(stream, data.slice(250, 1)), Race, "offset = 200");
    context.synchronize();

    // The left and the right half of each row.
    set(stream, 0, 0, 50, 4);
    set(other, 50, 0, 50, 4);
    CHECK_ERROR(set(other, 0, 0, 50, 4), Race);
    CHECK_ERROR(read(other, data), Race);
    k.step(stream, config, nullptr, second.data(), 1);
    CHECK_ERROR(k.step(other, config, second.data(), nullptr, 2), Race);
}

TEST_CASE_METHOD(Racing, "a span in a struct counts whole, and a raw pointer there for what is reached") {
    auto floats = DeviceMemory<float>::zeroes(context, 4);
    auto halves = DeviceMemory<__half>::zeroes(context, 4);
    w.put_in_fields(stream, {1, 1}, writers::Outputs{floats.span(), halves.data()}, 1, 0, 0);
    CHECK_ERROR(fill_zero(floats.slice(3, 1), other), Race, "writes them through 'outputs.values'");
    CHECK_ERROR(fill_zero(halves, other), Race, "race on 2 bytes", "through 'outputs.more'");
}

TEST_CASE_METHOD(Racing, "windows that lie side by side do not race") {
    auto image = Buffer::zeroes(context, 8);
    const auto window = [&](std::size_t x) { return pitched(image, {4, 2}).window({x, 0}, {2, 2}); };
    copy(window(0), buffer, stream);
    copy(window(2), buffer, other);
    CHECK_ERROR(copy(window(1), buffer, other), Race, "first:  copy 16 bytes");
}

TEST_CASE_METHOD(Racing, "the nodes of a graph race as the executable has them now") {
    Graph graph = context.create_graph();
    const GraphNode writer = write({graph, {}}, buffer, 41);
    const GraphNode reader = read({graph, {}}, buffer, 42);
    GraphExec exec = graph.instantiate();
    CHECK_ERROR(exec.launch(stream), Race, "value = 41) in a graph", "value = 42) in the same graph", "No edge orders");
    CHECK_ERROR(context.create_graph().add_child_graph_node({}, graph), Race, "value = 41", "value = 42");
    exec.disable_node(writer);
    exec.launch(stream);
    exec.enable_node(writer);
    read({exec, reader}, second, 43);
    exec.launch(stream);
    CHECK_ERROR(write(other, second), Race, "value = 43");

    Graph next = context.create_graph();
    write({next, {}}, flag, 44);
    read({next, {}}, flag, 45);
    exec.update(next);
    CHECK_ERROR(exec.launch(stream), Race, "value = 44", "value = 45");
    write({exec, writer}, buffer, 46);
    read(other, flag);
    exec.launch(stream);
    CHECK_ERROR(write(other, buffer), Race, "value = 46) on stream");
}

TEST_CASE_METHOD(Racing, "launches of one executable are in order on any streams, and those of two are not") {
    Graph graph = context.create_graph();
    write({graph, {}}, buffer, 41);
    const GraphExec exec = graph.instantiate();
    const GraphExec twin = graph.instantiate();
    exec.launch(stream);
    exec.launch(other);
    exec.launch(stream);
    CHECK_ERROR(twin.launch(other), Race, "value = 41) in a graph on stream");
}

TEST_CASE_METHOD(RacingOnFake, "cubind's own asking whether work is done hides no race", only_standin) {
    Replay replay(stream);
    for (int round = 0; round < 40; ++round) {
        Buffer& target = round == 0 ? buffer : (round % 2 == 0 ? second : flag);
        replay.run([&](CaptureScope& scope) { write(scope, target, 100 + round); });
    }
    CHECK_ERROR(read(other, buffer), Race, "value = 100");

    auto tracked = TrackedMemory<int>::zeroes(context, 4);
    write(stream, buffer, 41);
    read(stream, tracked);
    read(other, tracked);
    CHECK_ERROR(read(other, buffer), Race, "value = 41");
}

TEST_CASE_METHOD(Racing, "a forked capture races with its conditions and its foreign work") {
    const auto forked = [&](CaptureScope& scope, int kind, bool joins_first) {
        other.wait(scope.stream().record_event());
        write(other, buffer, 41);
        const Event done = other.record_event();
        if (joins_first) {
            scope.stream().wait(done);
        }
        if (kind == 0) {
            scope.when(flag, [&](CaptureScope& body) { read(body, buffer, 42); });
        } else if (kind == 1) {
            foreign(scope, [&](StreamRef side) { read(side, buffer, 42); });
        } else {
            foreign(scope, {.reads = {buffer}}, [&](StreamRef side) { k.mark(side, config, 0); });
        }
        scope.stream().wait(done);
    };
    for (const int kind : {0, 1, 2}) {
        Replay replay(stream);
        replay.run([&](CaptureScope& scope) { forked(scope, kind, true); });
        CHECK_ERROR(replay.run([&](CaptureScope& scope) { forked(scope, kind, false); }), Race, "= 41",
                    kind == 2 ? "the foreign work" : "= 42");
    }
}

TEST_CASE_METHOD(Racing, "each run of a Replay races by its own arguments") {
    Replay replay(stream, {.patching = GENERATE(Patching::Host, Patching::Device)});
    const auto run = [&](Buffer& target, int number) {
        replay.run([&](CaptureScope& scope) { write(scope, target, number); });
    };
    run(buffer, 41);
    run(buffer, 42);
    stream.synchronize();
    read(other, buffer, 43);
    run(second, 44);
    CHECK_ERROR(read(other, second), Race, "value = 44");
    CHECK_ERROR(run(buffer, 45), Race, "value = 43", "value = 45");
}

TEST_CASE_METHOD(RacingOnFake, "many streams and ranges make no report, and the newest still race", only_standin) {
    for (int i = 0; i < 300; ++i) {
        const Stream passing = context.create_stream();
        passing.wait(stream.record_event());
        fill_zero(buffer, passing);
        stream.wait(passing.record_event());
    }
    CHECK_ERROR(read(other, buffer), Race);
    auto rows = Buffer::zeroes(context, 40'000);
    auto packed = Buffer::zeroes(context, 1000);
    for (std::size_t x = 0; x < 20; ++x) {
        copy(pitched(rows, {40, 1000}).window({2 * x, 0}, {1, 1000}), packed, stream);
    }
    CHECK_ERROR(read(other, rows.slice(38, 1)), Race);
    // The oldest were forgotten.
    read(other, rows.slice(0, 1));
}

} // namespace cubind::test
