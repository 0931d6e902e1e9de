#include "fixture.hpp"

#include <cuda.h>

namespace cubind::test {
namespace {

constexpr std::size_t kibibyte = 1024;

/// Launches `tiled` on each of six kinds of queue. In a graph, it follows another kernel.
struct EveryQueue : OneDevice {
    static constexpr int count = 6;

    void launch(int kind, const LaunchConfig& wanted) {
        const auto record = [&](CaptureScope& scope) {
            k.mark(scope, config, 0);
            k.tiled(scope, wanted, buffer);
        };
        Graph graph = context.create_graph();
        const GraphNode first = k.mark({graph, {}}, config, 0);
        if (kind == 0) {
            k.tiled(nullptr, wanted, buffer);
        } else if (kind == 1) {
            k.tiled(stream, wanted, buffer);
        } else if (kind == 2) {
            stream.capture_executable(record).launch();
        } else if (kind == 3) {
            k.tiled({graph, {first}}, wanted, buffer);
            graph.instantiate().launch();
        } else if (kind == 4) {
            LaunchConfig before = wanted;
            before.grid = {0};
            before.shared_bytes = 0;
            const auto node = k.tiled({graph, {first}}, before, nullptr);
            GraphExec exec = graph.instantiate();
            k.tiled({exec, node}, wanted, buffer);
            exec.launch();
        } else {
            Replay(stream).run(record);
        }
    }

    void check_invalid(int kind, const LaunchConfig& wanted, const std::string& reason) {
        CHECK_ERROR(launch(kind, wanted), InvalidLaunch, "standin_probe::tiled", reason);
    }

    [[nodiscard]] unsigned multiprocessors() const { return static_cast<unsigned>(context.device().multiprocessors); }
};

} // namespace

TEST_CASE_METHOD(OneDevice, "literals become the parameters' types in all ten methods") {
    module.literals(config, 2.0, 65, 3);
    module.literals_with_memory(config, 2.0, 65, 3);
    module.literals_on(config, stream, 2.0, 65, 3);
    module.literals_with_memory_on(config, stream, 2.0, 65, 3);
    context
        .capture_executable([&](CaptureScope& scope) {
            module.literals_record(scope, config, 2.0, 65, 3);
            module.literals_with_memory_record(scope, config, 2.0, 65, 3);
        })
        .launch();
    Graph graph = context.create_graph();
    module.literals_node(graph, {}, config, 2.0, 65, 3);
    module.literals_with_memory_node(graph, {}, config, 2.0, 65, 3);
    const auto raw_node = module.literals_node(graph, {}, config, 0, 0, 0);
    const auto memory_node = module.literals_node(graph, {}, config, 0, 0, 0);
    GraphExec exec = graph.instantiate();
    module.literals_set_node_params(exec, raw_node, config, 2.0, 65, 3);
    module.literals_with_memory_set_node_params(exec, memory_node, config, 2.0, 65, 3);
    exec.launch();

    CHECK(driver::launches().size() == 10);
    for (const Work& launch : driver::launches()) {
        CHECK(launch.argument<float>(0) == 2.0F);
        CHECK(launch.argument<char>(1) == 'A');
        CHECK(launch.argument<std::size_t>(2) == 3);
    }
}

TEST_CASE("grids are worked out in 64 bits") {
    CHECK(LaunchConfig::for_1d_grid((std::size_t{1} << 32U) + 5, 256).grid.x == (1U << 24U) + 1);
    CHECK(LaunchConfig::for_3d_grid(17, 16, 5).grid == Dim3{3, 2, 2});
    CHECK(LaunchConfig::for_num_elems(33).block.x == 64);
    CHECK_ERROR(LaunchConfig::for_1d_grid(8, 0), InvalidLaunch, "block.x is 0");
    CHECK_ERROR(LaunchConfig::for_1d_grid(8, std::size_t{1} << 32U), InvalidLaunch, "4294967296");
    CHECK_ERROR(LaunchConfig::for_1d_grid(SIZE_MAX, 2), InvalidLaunch, "grid.x 9223372036854775808");
}

TEST_CASE_METHOD(EveryQueue, "an empty grid runs nothing on any kind of queue") {
    launch(GENERATE(range(0, count)), LaunchConfig::for_1d_grid(0, 128));
    for (const Work& launched : driver::launches()) {
        CHECK(launched.kernel != "tiled");
    }
}

TEST_CASE_METHOD(OneDevice, "an update swaps a kernel for an empty grid and back") {
    Graph graph = context.create_graph();
    const auto node = k.mark({graph, {}}, config, 1);
    GraphExec exec = graph.instantiate();
    k.mark({exec, node}, {.grid = {1, 0}}, 2);
    exec.launch();
    k.mark({exec, node}, config, 3);
    exec.launch();
    CHECK(marks() == Ints{3});
}

TEST_CASE_METHOD(EveryQueue, "a broken limit is named with its value on every kind of queue") {
    const int kind = GENERATE(range(0, count));
    CAPTURE(kind);
    check_invalid(kind, {.grid = {1, 65536}}, "grid.y is 65536, and this device allows 65535");
    check_invalid(kind, {.block = {1, 1, 65}}, "block.z is 65, and this device allows 64");
    check_invalid(kind, {.block = {0}}, "block.x is 0");
    check_invalid(kind, {.block = {64, 32}}, "2048 threads (64 x 32 x 1), and this device allows 1024");
    check_invalid(kind, {.shared_bytes = 227 * kibibyte}, "1024 static bytes this device allows 231424");
    check_invalid(kind, {.shared_bytes = (std::size_t{1} << 32U) + 4}, "shared_bytes is 4294967300");
    check_invalid(kind, {.grid = {3}, .cluster = Dim3{2}}, "grid.x is 3, and must be a multiple of the cluster's 2");
    const unsigned resident = multiprocessors() * k.function("tiled").blocks_per_multiprocessor(1024);
    check_invalid(kind, {.grid = resident + 1, .block = 1024, .cooperative = true},
                  std::to_string(resident + 1) + " blocks, and this device runs " + std::to_string(resident));
    launch(kind, config);
    CHECK(last_work().kernel == "tiled");
}

TEST_CASE_METHOD(OneDevice, "a kernel's own limits are named") {
    const auto check_too_many = [&](const Queue& queue) {
        CHECK_ERROR(k.bounded(queue, {.block = 129}), InvalidLaunch, "bounded", "129 threads", "__launch_bounds__",
                    "128");
    };
    Graph graph = context.create_graph();
    const GraphNode node = k.bounded({graph, {}}, {});
    GraphExec exec = graph.instantiate();
    check_too_many(stream);
    check_too_many({graph, {}});
    check_too_many({exec, node});
    CHECK_ERROR(stream.capture([&](CaptureScope& scope) { k.bounded(scope, {.block = 129}); }), InvalidLaunch, "128");

    CHECK_ERROR(k.paired(nullptr, {.grid = {4}, .cluster = Dim3{4}}), InvalidLaunch, "__cluster_dims__ require 2");
    CHECK_ERROR(k.paired(nullptr, {.grid = {3}}), InvalidLaunch, "multiple of the cluster's 2");
}

TEST_CASE_METHOD(OneDevice, "a kernel that declares a large cluster is opted in to it") {
    k.crowded(nullptr, {.grid = {16}});
    CHECK(last_work().kernel == "crowded");
}

#if CUDA_VERSION >= 13000
TEST_CASE_METHOD(OneDevice, "a __block_size__ kernel takes a grid of clusters and no block") {
    const RawModule from_ptx = RawModule::load(context, R"(.version 9.0
        .target sm_90
        .address_size 64
        .visible .entry shaped() .blocksareclusters .reqntid 32, 2 .reqnctapercluster 2, 2, 1 { ret; })");
    const Function shaped = (GENERATE(false, true) ? from_ptx : k.module().raw()).function("shaped");
    CHECK(shaped.attributes().max_threads_per_block == 64);
    CHECK(shaped.config_for(513, 8) == LaunchConfig{.grid = 3, .shared_bytes = 8});
    CHECK(shaped.config_filling_device() == LaunchConfig{.grid = shaped.max_active_clusters({1, 64})});
    shaped.launch({.grid = 3}, {});
    CHECK(last_work().grid == standin::Extent{3, 1, 1});

    CHECK_ERROR(shaped.launch(LaunchConfig::for_2d_grid(64, 4, {32, 2}), {}), InvalidLaunch,
                "blocks of 32 x 2 x 1 in clusters of 2 x 2 x 1", "a grid that counts clusters");
    CHECK_ERROR(shaped.launch({.grid = 3, .cluster = Dim3{4}}, {}), InvalidLaunch, "__block_size__ requires 2");
    Graph graph = context.create_graph();
    CHECK_ERROR(shaped.launch({graph, {}}, {2, 256}, {}), InvalidLaunch, "the block is 256 x 1 x 1");
}
#endif

TEST_CASE_METHOD(Unobserved, "a warm launch on a stream is one driver call") {
    k.tiled(stream, config, buffer);
    const std::size_t before = driver::calls().size();
    k.tiled(stream, config, buffer);
    CHECK(driver::calls().size() == before + 1);
    CHECK(last_work().stream == stream.native_handle());
    CHECK(last_work().argument<int*>(0) == buffer.data());
}

TEST_CASE_METHOD(EveryQueue, "the shared memory opt-in counts static bytes and only rises") {
    const int kind = GENERATE(range(0, count));
    launch(kind, {.shared_bytes = 47 * kibibyte});
    CHECK(driver::count("cuFuncSetAttribute") == 0);
    for (const std::size_t bytes : {48 * kibibyte, 64 * kibibyte, std::size_t{4}, 64 * kibibyte}) {
        launch(kind, {.shared_bytes = bytes});
        CHECK(last_work().shared_bytes == bytes);
    }
    CHECK(driver::count("cuFuncSetAttribute") == 2);
}

TEST_CASE_METHOD(EveryQueue, "launch options hold on every kind of queue") {
    const int kind = GENERATE(range(0, count));
    CAPTURE(kind);
    launch(kind, {.grid = {32, 3}, .block = {8, 4, 2}, .cluster = Dim3{16}, .dependent_launch = true, .priority = -1});
    const Work clustered = last_work();
    CHECK(clustered.grid == standin::Extent{32, 3, 1});
    CHECK(clustered.block == standin::Extent{8, 4, 2});
    CHECK(clustered.cluster == standin::Extent{16, 1, 1});
    CHECK(clustered.dependent_launch);
    CHECK(clustered.priority == -1);
    CHECK(!clustered.cooperative);
    launch(kind, {.cooperative = true});
    CHECK(last_work().cooperative);
}

TEST_CASE_METHOD(OneDevice, "an update cannot change a node's options") {
    Graph graph = context.create_graph();
    const auto node = k.mark({graph, {}}, {}, 1);
    GraphExec exec = graph.instantiate();
    CHECK_ERROR(k.mark({exec, node}, {.cluster = Dim3{}}, 2), Unsupported, "'cluster'");
    CHECK_ERROR(k.mark({exec, node}, {.cooperative = true}, 2), Unsupported, "'cooperative'");
    CHECK_ERROR(k.mark({exec, node}, {.dependent_launch = true}, 2), Unsupported, "'dependent_");
    CHECK_ERROR(k.mark({exec, node}, {.priority = 0}, 2), Unsupported, "'priority'");
    exec.launch();
    CHECK(marks() == Ints{1});
}

TEST_CASE_METHOD(OneDevice, "a kernel found by name checks its arguments") {
    const Function step = k.function("step");
    CHECK_ERROR(step.launch(config, {buffer, buffer}), ArgumentMismatch, "takes 3", "'value' has none");
    CHECK_ERROR(step.launch(config, {buffer, buffer, 1.0F}), ArgumentMismatch, "'value' is int", "given float");
    CHECK_ERROR(step.launch(config, {buffer, std::as_const(buffer), 1}), ArgumentMismatch, "given const int*");
    step.launch(config, {nullptr, buffer, 7});
    CHECK(last_work().argument<int*>(1) == buffer.data());
    CHECK(last_work().argument<int>(2) == 7);
}

TEST_CASE_METHOD(EveryQueue, "a config can be derived from occupancy") {
    const Function bounded = k.function("bounded");
    CHECK(bounded.attributes().max_threads_per_block == 128);
    CHECK(k.function("tiled").attributes().static_shared_bytes == kibibyte);
    CHECK(bounded.config_for(1000) == LaunchConfig::for_1d_grid(1000, 128));
    CHECK_ERROR(bounded.config_for(1025 / 4.0), InvalidLaunch, "is 256.25,");
    CHECK(bounded.blocks_per_multiprocessor(128) > 2);
    CHECK(bounded.blocks_per_multiprocessor(128, 100 * kibibyte) == 2);

    LaunchConfig full = bounded.config_filling_device(100 * kibibyte);
    full.cooperative = true;
    k.bounded(nullptr, full);
    CHECK(last_work().grid[0] == 2 * multiprocessors());
}

TEST_CASE_METHOD(OneDevice, "a size of any type arrives unchanged or is refused") {
    struct CudaDim3 {
        unsigned x, y, z;
    };
    enum : long { Huge = 1L << 40U };
    const std::size_t wraps = std::size_t{1} << 32U;
    CHECK_ERROR((LaunchConfig{wraps, 128}), InvalidLaunch, "x size", "4294967296");
    CHECK_ERROR((LaunchConfig{{1, wraps + 2}, 128}), InvalidLaunch, "y size", "4294967298");
    CHECK_ERROR((LaunchConfig{.block = {1, 1, -1}}), InvalidLaunch, "z size", "is -1");
    CHECK_ERROR(Dim3(1e10), InvalidLaunch, "10000000000");
    CHECK_ERROR(Dim3(Huge), InvalidLaunch);
    CHECK_ERROR(LaunchConfig::for_2d_grid(8, 8, {-16, 16}), InvalidLaunch, "is -16");
    static_assert(Dim3(short{2}, std::size_t{3}, std::integral_constant<long, 4>()) == Dim3{2, 3, 4});

    int bytes = 64;
    k.mark(nullptr, LaunchConfig(CudaDim3{2, 3, 4}, 32, bytes), 1);
    CHECK(last_work().grid == standin::Extent{2, 3, 4});
    CHECK(last_work().shared_bytes == 64);
    bytes = -4;
    CHECK_ERROR(k.mark(nullptr, LaunchConfig(1, 1, bytes), 1), InvalidLaunch, "shared_bytes is -4");
}

} // namespace cubind::test
