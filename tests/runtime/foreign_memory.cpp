// Foreign work that allocates in stream order, as cuBLAS and Thrust do.

#include "fixture.hpp"

namespace cubind::test {
namespace {

/// Under `CUBIND_DEBUG` such work is captured again at each run.
struct Allocating : Unobserved {
    /// Marks the value, after a fill and a launch on memory of its own.
    void relay(StreamRef side, int value) {
        ++calls;
        CUdeviceptr scratch = 0;
        REQUIRE(DRIVER(cuMemAllocAsync, 11020)(&scratch, sizeof(int), side.native_handle()) == CUDA_SUCCESS);
        const DeviceSpan<int> temporary(reinterpret_cast<int*>(scratch), 1);
        fill_zero(temporary, side);
        k.spanned(side, config, temporary);
        k.mark(side, config, value);
        REQUIRE(DRIVER(cuMemFreeAsync, 11020)(scratch, side.native_handle()) == CUDA_SUCCESS);
    }

    void run(int value, const ForeignOptions& options = {}) {
        replay.run([&](CaptureScope& scope) {
            for (const int sign : {1, -1}) {
                foreign(scope, options,
                        [&](StreamRef side) { relay(side, options.key.bytes().empty() ? sign * value : value); });
                k.mark(scope, config, 100 + runs);
            }
        });
        ++runs;
    }

    Replay replay{stream, {.on_recapture = OnRecapture::Throw}};
    int calls = 0;
    int runs = 0;
};

} // namespace

TEST_CASE_METHOD(Allocating, "foreign work that allocates is called once a run, and the graph is built once") {
    replay = Replay(stream, {.order = GENERATE(Order::Sequential, Order::ByData), .on_recapture = OnRecapture::Throw});
    for (const int value : {1, 2, 3}) {
        run(value);
    }
    CHECK(marks() == Ints{1, 100, -1, 100, 2, 101, -2, 101, 3, 102, -3, 102});
    CHECK(calls == 6);
    CHECK(replay.counters() == ReplayCounters{.built = 1, .patched = 2, .patched_nodes = 8});
    CHECK_CONTAINS(replay.to_dot(), "value = 102");
}

TEST_CASE_METHOD(Allocating, "foreign work that differs only in where it allocates keeps its executable") {
    run(1);
    const std::size_t instantiated = driver::count("cuGraphInstantiateWithFlags");
    run(1);
    CHECK(marks() == Ints{1, 100, -1, 100, 1, 101, -1, 101});
    CHECK(driver::count("cuGraphInstantiateWithFlags") == instantiated);
    CHECK(driver::count("cuGraphExecUpdate") == 0);
}

TEST_CASE_METHOD(Allocating, "the key of foreign work that allocates is used and checked") {
    for (int i = 0; i < 3; ++i) {
        run(7, {.key = 0});
    }
    CHECK(calls == 4); // Runs 1 and 2 check each of their two calls.
    CHECK(marks() == Ints{7, 100, 7, 100, 7, 101, 7, 101, 7, 102, 7, 102});
    CHECK_ERROR(run(8, {.key = 0}), CaptureViolation, "leaves out something", "value = 8");
}

TEST_CASE_METHOD(Allocating, "a run may ask for the stream after foreign work that allocates") {
    replay = Replay(stream);
    const auto flag = Buffer::from(context, {1});
    for (const int value : {1, 2}) {
        replay.run([&](CaptureScope& scope) {
            k.mark(scope, config, 10 * value);
            foreign(scope, [&](StreamRef side) { relay(side, value); });
            k.mark(scope.stream(), config, -value);
            scope.when(flag, [&](CaptureScope& body) { k.mark(body, config, 0); });
        });
    }
    CHECK(marks() == Ints{10, 1, -1, 0, 20, 2, -2, 0});
    CHECK(replay.counters() == ReplayCounters{.built = 1, .recaptured = 1, .patched_nodes = 3});
}

TEST_CASE_METHOD(Allocating, "foreign work that a body refused leaves nothing for the next run") {
    const auto flag = Buffer::from(context, {1});
    const auto send = [&](CaptureScope& scope, int value) {
        foreign(scope, [&](StreamRef side) { relay(side, value); });
    };
    const auto in_body = [&](CaptureScope& scope) { scope.when(flag, [&](CaptureScope& body) { send(body, 1); }); };
    CHECK_ERROR(replay.run(in_body), Unsupported, "cannot");
    replay.run([&](CaptureScope& scope) { send(scope, 2); });
    CHECK(marks() == Ints{2});
}

TEST_CASE_METHOD(Allocating, "a run keeps its buffers though nothing follows its call for the stream") {
    replay = Replay(stream);
    const auto flag = Buffer::from(context, {1});
    std::optional<Buffer> dropped = make_buffer();
    replay.run([&](CaptureScope& scope) {
        k.tiled(scope, config, *dropped);
        foreign(scope, [&](StreamRef side) { relay(side, 1); });
        static_cast<void>(scope.stream());
        scope.when(flag, [](CaptureScope&) {});
    });
    const std::size_t frees = driver::count("cuMemFree");
    dropped.reset();
    CHECK(driver::count("cuMemFree") == frees);
}

TEST_CASE_METHOD(Allocating, "foreign work that allocates only on its first use is refused") {
    replay = Replay(stream);
    CUdeviceptr workspace = 0;
    const auto lazy = [&](StreamRef side) {
        if (workspace == 0) {
            REQUIRE(DRIVER(cuMemAllocAsync, 11020)(&workspace, sizeof(int), side.native_handle()) == CUDA_SUCCESS);
        }
        k.mark(side, config, 1);
    };
    CHECK_ERROR(replay.run([&](CaptureScope& scope) { foreign(scope, lazy); }), CaptureViolation, "on first use");
    CHECK(marks().empty());
}

TEST_CASE_METHOD(Allocating, "foreign work that allocates cannot be one node") {
    Graph graph = context.create_graph();
    CHECK_ERROR(foreign({graph, {}}, [&](StreamRef side) { relay(side, 0); }), Unsupported, "allocates", "Replay");
}

} // namespace cubind::test
