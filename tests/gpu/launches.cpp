#include "gpu/fixture.hpp"

#include <cuda.h>

namespace cubind::test {
namespace {

/// Runs a kernel whose only parameter is `out` on a stream, captured, as a node, as a node that was empty, and
/// replayed.
void check_every_queue(Probes& on, const char* kernel, const LaunchConfig& config, int expected) {
    const Function function = on.k.function(kernel);
    const auto record = [&](CaptureScope& scope) { function.launch(scope, config, on.out); };
    INFO(kernel);

    function.launch(on.stream, config, on.out);
    CHECK(on.result() == expected);
    on.context.capture_executable(record).launch();
    CHECK(on.result() == expected);
    Replay(on.stream).run(record);
    CHECK(on.result() == expected);

    auto spare = DeviceMemory<int>::zeroes(on.context, 1);
    for (const Overlap overlap : {Overlap::Automatic, Overlap::Off}) {
        Replay long_replay(on.stream, {.patching = Patching::Device, .overlap = overlap});
        for (DeviceMemory<int>* target : {&spare, &spare, &on.out}) {
            long_replay.run([&](CaptureScope& scope) {
                for (int i = 0; i < 64; ++i) {
                    function.launch(scope, config, *target);
                }
            });
        }
        CHECK(on.result() == expected);
        // After a slow run, the last one tries a graph with no overlap, which the host patches.
        CHECK(long_replay.runs_patched_on_device() >= (overlap == Overlap::Off ? 2 : 1));
    }

    LaunchConfig empty = config;
    empty.grid.x = 0;
    for (const bool starts_empty : {false, true}) {
        Graph graph = on.context.create_graph();
        const GraphNode node = function.add_to_graph(graph, {}, starts_empty ? empty : config, on.out);
        GraphExec exec = graph.instantiate();
        for (const bool is_empty : {starts_empty, !starts_empty, starts_empty}) {
            CAPTURE(starts_empty, is_empty);
            function.set_node_params(exec, node, is_empty ? empty : config, on.out);
            exec.launch();
            CHECK(on.result() == (is_empty ? 0 : expected));
        }
    }
}

TEST_CASE_METHOD(Probes, "dynamic shared memory needs no opt-in") {
    check_every_queue(*this, "use_shared", {.shared_bytes = 48 << 10}, 48 << 10);

    Graph graph = context.create_graph();
    const auto node = k.use_shared({graph, {}}, {.shared_bytes = 4}, out);
    GraphExec exec = graph.instantiate();
    const std::size_t most = context.device().max_shared_bytes - 1024;
    k.use_shared({exec, node}, {.shared_bytes = most}, out);
    exec.launch();
    CHECK(result() == static_cast<int>(most));
}

TEST_CASE_METHOD(Probes, "a cooperative launch holds on every kind of queue") {
    LaunchConfig config = k.function("is_cooperative").config_filling_device();
    config.cooperative = true;
    // In this order, since a plain launch can still see what a cooperative one on its stream left behind.
    check_every_queue(*this, "is_cooperative", one, -1);
    check_every_queue(*this, "is_cooperative", config, 1);
}

TEST_CASE_METHOD(Probes, "clusters hold on every kind of queue") {
    REQUIRE(context.device().capability >= 90);
    check_every_queue(*this, "cluster_size", {.grid = {8}, .cluster = Dim3{4}}, 4);
    check_every_queue(*this, "cluster_size", {.grid = {16}, .cluster = Dim3{16}}, 16);
    check_every_queue(*this, "fixed_cluster", {.grid = {4}}, 2);
    check_every_queue(*this, "large_cluster", {.grid = {32}}, 16);
    CHECK(k.function("cluster_size").max_active_clusters({.grid = {8}, .cluster = Dim3{4}}) > 0);
    check_error(ErrorCode::InvalidLaunch, {"grid.x is 6", "cluster's 4"},
                [&] { k.cluster_size(nullptr, {.grid = {6}, .cluster = Dim3{4}}, out); });

    Graph graph = context.create_graph();
    const auto node = k.cluster_size({graph, {}}, {.grid = {8}, .cluster = Dim3{4}}, out);
    GraphExec exec = graph.instantiate();
    check_error(ErrorCode::Unsupported, {"'cluster'"},
                [&] { k.cluster_size({exec, node}, {.grid = {8}, .cluster = Dim3{2}}, out); });
}

#if CUDA_VERSION >= 13000
TEST_CASE_METHOD(Probes, "a __block_size__ kernel counts its grid in clusters, on every kind of queue") {
    REQUIRE(context.device().capability >= 90);
    const Function shaped = k.function("shaped");
    check_every_queue(*this, "shaped", {.grid = {3}}, 3 * 256);
    check_every_queue(*this, "shaped", shaped.config_for(1000), 1024);
    LaunchConfig filling = shaped.config_filling_device();
    filling.cooperative = true;
    CHECK(filling.grid.x >= static_cast<unsigned>(context.device().multiprocessors));
    check_every_queue(*this, "shaped", filling, static_cast<int>(filling.grid.x) * 256);
    check_every_queue(*this, "sized", {.grid = {3}}, 3 * 64);
    check_every_queue(*this, "sized", LaunchConfig::for_1d_grid(100, 64), 128);
    check_every_queue(*this, "sized", k.function("sized").config_for(100), 128);

    check_error(ErrorCode::InvalidLaunch, {"__block_size__", "blocks of 64 x 1 x 1"},
                [&] { k.sized(nullptr, LaunchConfig::for_num_elems(1000), out); });
    filling.grid.x *= 2;
    check_error(ErrorCode::InvalidLaunch, {"cooperative grid"}, [&] { k.shaped(nullptr, filling, out); });
}
#endif

TEST_CASE_METHOD(Probes, "a dependent launch overlaps the kernel ahead of it", "[no-memcheck]") {
    REQUIRE(context.device().capability >= 90);
    k.preload();
    const bool dependent = GENERATE(false, true);
    const LaunchConfig second{.dependent_launch = dependent};
    const unsigned patience = dependent ? 2000 : 20;
    auto flag = DeviceMemory<int>::zeroes(context, 1);
    const auto record = [&](CaptureScope& scope) {
        k.await_flag(scope, one, flag, out, patience);
        k.raise_flag(scope, second, flag);
    };
    SECTION("on a stream") {
        k.await_flag(stream, one, flag, out, patience);
        k.raise_flag(stream, second, flag);
    }
    SECTION("captured") {
        context.capture_executable(record).launch();
    }
    SECTION("replayed") {
        Replay(stream).run(record);
    }
    SECTION("patched on the device") {
        Replay replay(stream, {.patching = Patching::Device});
        for (const int value : {0, 1}) {
            flag.fill_zero(stream);
            replay.run([&](CaptureScope& scope) {
                for (int i = 0; i < 64; ++i) {
                    k.slow_copy(scope, one, out, out, 1, value, 0);
                }
                record(scope);
            });
        }
        CHECK(replay.runs_patched_on_device() == 1);
    }
    SECTION("as nodes") {
        Graph graph = context.create_graph();
        const auto first = k.await_flag({graph, {}}, one, flag, out, patience);
        k.raise_flag({graph, {first, graph.add_empty_node({})}}, second, flag);
        graph.instantiate().launch();
    }
    CHECK(result() == (dependent ? 1 : -1));
}

TEST_CASE_METHOD(Probes, "a kernel runs on every kind of queue, with a priority and without") {
    check_every_queue(*this, "bounded", one, 1);
    check_every_queue(*this, "bounded", {.priority = -1}, 1);
}

TEST_CASE_METHOD(Probes, "a preloaded kernel starts while another waits for it", "[no-memcheck]") {
    // A profile of its own makes this a fresh load.
    const auto fresh = probes::Kernels::create(Context::create(0, {.application = "preload"}));
    auto flag = DeviceMemory<int>::zeroes(context, 1);
    const Stream other = context.create_stream();
    const AllowRaces signals(flag);
    fresh.preload();
    fresh.await_flag(stream, one, flag, out, 2000);
    fresh.raise_flag(other, one, flag);
    CHECK(result() == 1);
}

} // namespace
} // namespace cubind::test
