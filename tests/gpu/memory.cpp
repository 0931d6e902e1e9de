#include "gpu/fixture.hpp"

#include <numeric>
#include <thread>

namespace cubind::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

TEST_CASE_METHOD(Probes, "blocking calls have finished when they return") {
    constexpr std::size_t count = 1 << 20;
    const LaunchConfig wide{.grid = {128}, .block = {256}};
    auto copied = DeviceMemory<int>::uninitialized(context, count);
    for (int round = 1; round <= 5; ++round) {
        const auto uploaded = DeviceMemory<int>::from(context, Ints(count, round));
        k.slow_copy(stream, wide, uploaded, copied, count, 0, 0);
        CHECK((copied.to_vector(stream) == Ints(count, round)));
        const auto zeroed = DeviceMemory<int>::zeroes(context, count);
        k.slow_copy(stream, wide, zeroed, copied, count, 0, 0);
        CHECK((copied.to_vector(stream) == Ints(count, 0)));
    }
    k.slow_copy(nullptr, one, nullptr, out, 1, 9, 20);
    CHECK(out.to_vector() == Ints{9});
}

TEST_CASE_METHOD(Probes, "a buffer dropped under a running kernel is not reused early") {
    // A neighbour keeps the driver from handing the whole page back, which would wait for other reasons.
    const auto neighbour = DeviceMemory<int>::from(context, {0});
    k.slow_copy(stream, one, DeviceMemory<int>::from(context, {7}), out, 1, 0, 50);
    const auto reused = DeviceMemory<int>::from(context, {-1});
    CHECK(result() == 7);
}

TEST_CASE_METHOD(Probes, "a kernel runs on owners spans and bare pointers in the caller's order") {
    constexpr std::size_t count = 10'000;
    const LaunchConfig config = LaunchConfig::for_num_elems(count);
    const Stream other = context.create_stream();
    auto bytes = DeviceMemory<std::uint8_t>::uninitialized(context, count);
    k.slow_copy(other, one, nullptr, out, 1, 0, 10);
    bytes.copy_from_host(Bytes(count, 32), other);
    stream.wait(other.record_event());

    SECTION("owner") {
        k.divide(stream, config, bytes, count, 2);
    }
    SECTION("span") {
        k.divide(stream, config, bytes.span(), count, 2);
    }
    SECTION("pointer") {
        k.divide(stream, config, bytes.data(), count, 2);
    }
    SECTION("span parameter") {
        k.divide_span(stream, config, bytes.span(), 2);
    }
    SECTION("owner for a span parameter") {
        k.divide_span(stream, config, bytes, 2);
    }
    CHECK((bytes.to_vector(stream) == Bytes(count, 16)));
}

TEST_CASE_METHOD(Probes, "tracked memory orders a writer a reader and a writer") {
    k.preload();
    const Stream reader = context.create_stream();
    const Stream writer = context.create_stream();
    auto shared = TrackedMemory<int>::zeroes(context, 1);
    k.slow_copy(stream, one, nullptr, shared, 1, 10, 30);
    SECTION("through launches") {
        k.slow_copy(reader, one, shared, out, 1, 1, 10);
    }
    SECTION("through a guard") {
        const auto guard = shared.read(reader);
        k.slow_copy(reader, one, guard.data(), out.data(), 1, 1, 10);
    }
    k.slow_copy(writer, one, nullptr, shared, 1, 20, 0);
    CHECK(shared.to_vector() == Ints{20});
    CHECK(result() == 11);
}

TEST_CASE_METHOD(Probes, "a tracked download holds up no other tracked work", "[no-memcheck]") {
    k.preload();
    const Stream other = context.create_stream();
    auto flag = DeviceMemory<int>::zeroes(context, 1);
    auto seen = TrackedMemory<int>::zeroes(context, 1);
    auto unrelated = TrackedMemory<int>::zeroes(context, 1);
    const AllowRaces signals(flag);
    k.await_flag(stream, one, flag, seen, 2000);
    const std::jthread raiser([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        k.bounded(other, one, unrelated);
        k.raise_flag(other, one, flag);
    });
    CHECK(seen.to_vector(stream) == Ints{1});
}

TEST_CASE_METHOD(Probes, "tracked memory is ordered at each launch of a graph") {
    const Stream other = context.create_stream();
    auto shared = TrackedMemory<int>::zeroes(context, 1);
    k.slow_copy(other, one, nullptr, shared, 1, 10, 20);
    const GraphExec exec =
        stream.capture_executable([&](CaptureScope& scope) { k.slow_copy(scope, one, shared, out, 1, 1, 5); });
    exec.launch(stream);
    k.slow_copy(other, one, nullptr, shared, 1, 20, 0);
    CHECK(result() == 11);
    k.slow_copy(other, one, nullptr, shared, 1, 30, 20);
    exec.launch(stream);
    CHECK(result() == 31);
}

TEST_CASE_METHOD(Probes, "pinned and stream-ordered memory work without blocking") {
    k.preload();
    auto host = PinnedMemory<int>::zeroes(context, 1);
    // The pool's first allocation is slow enough to hide whether the rest wait.
    static_cast<void>(DeviceMemory<int>::stream_ordered(stream, 1));
    const Event start = stream.record_event(Timing::On);
    {
        auto scratch = DeviceMemory<int>::stream_ordered(stream, 1);
        k.slow_copy(stream, one, nullptr, scratch, 1, 6, 50);
        scratch.copy_to_host(host, stream);
    }
    const Event end = stream.record_event(Timing::On);
    CHECK(end.milliseconds_since(start) > 45);
    CHECK(end.is_done());
    CHECK(stream.is_done());
    CHECK(host[0] == 6);
    auto* const per_thread = reinterpret_cast<CUstream_st*>(2);
    check_error(ErrorCode::Unsupported, {"per-thread"},
                [&] { return DeviceMemory<int>::stream_ordered(per_thread, 1); });
    check_error(ErrorCode::Unsupported, {"Timing::On"},
                [&] { return stream.record_event().milliseconds_since(start); });
}

TEST_CASE_METHOD(Probes, "pooled memory and a replay can be dropped while other code captures their stream",
                 "[no-memcheck]") {
    const auto begin = reinterpret_cast<int (*)(CUstream_st*, int)>(driver_function("cuStreamBeginCapture", 10010));
    const auto end =
        reinterpret_cast<int (*)(CUstream_st*, CUgraph_st**)>(driver_function("cuStreamEndCapture", 10000));
    const auto destroy = reinterpret_cast<int (*)(CUgraph_st*)>(driver_function("cuGraphDestroy", 10000));
    auto scratch = DeviceMemory<int>::stream_ordered(stream, 1);
    scratch.copy_from_host(Ints{6}, stream);
    std::optional<Replay> replay(std::in_place, stream);
    replay->run([&](CaptureScope& scope) { k.slow_copy(scope, one, scratch, out, 1, 1, 30); });

    REQUIRE(begin(stream.native_handle(), 0) == 0);
    replay.reset();
    scratch = {};
    CUgraph_st* graph = nullptr;
    REQUIRE(end(stream.native_handle(), &graph) == 0);
    destroy(graph);
    CHECK(stream.is_done());
    CHECK(result() == 7);
}

TEST_CASE_METHOD(Probes, "a download sees the work of a guard that still lives") {
    auto tracked = TrackedMemory<int>::zeroes(context, 1);
    const StreamAccess<int> guard = tracked.write(stream);
    k.slow_copy(stream, one, nullptr, guard.data(), 1, 7, 20);
    CHECK(tracked.to_vector() == Ints{7});
}

TEST_CASE_METHOD(Probes, "an upload behind a slow kernel has the source as it was") {
    const std::size_t count = GENERATE(4U, 1U << 20U);
    Ints source(count, 5);
    auto values = DeviceMemory<int>::zeroes(context, count);
    k.slow_copy(stream, one, nullptr, out.data(), 1, 0, 10);
    values.copy_from_host(source, stream);
    std::iota(source.begin(), source.end(), 0);
    CHECK(values.to_vector(stream) == Ints(count, 5));
}

} // namespace
} // namespace cubind::test
