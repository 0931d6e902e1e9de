#include "gpu/fixture.hpp"

#include <thread>

namespace cubind::test {
namespace {

constexpr std::size_t large_count = std::size_t{64} << 20U;

TEST_CASE_METHOD(Probes, "updating a captured kernel's second node leaves its first") {
    auto values = DeviceMemory<int>::zeroes(context, 2);
    KernelNode<probes::kernels::slow_copy> second;
    GraphExec exec = stream.capture_executable([&](CaptureScope& scope) {
        module.slow_copy_with_memory_record(scope, one, nullptr, values.slice(0, 1), 1, 10, 0);
        module.bounded_with_memory_record(scope, one, out);
        second = module.slow_copy_with_memory_record(scope, one, nullptr, values.slice(1, 1), 1, 20, 0);
    });
    module.slow_copy_with_memory_set_node_params(exec, second, one, nullptr, values.slice(1, 1), 1, 30, 0);
    exec.launch();
    CHECK(values.to_vector() == Ints{10, 30});
}

TEST_CASE_METHOD(Probes, "a graph keeps its buffers and modules until it is done with them") {
    KernelNode<probes::kernels::slow_copy> node;
    std::optional<GraphExec> exec;
    {
        const auto own = probes::Module::create(Context::create(0, {.application = "short-lived"}));
        auto source = DeviceMemory<int>::zeroes(context, large_count);
        copy(source.slice(0, 1), Ints{7});
        Graph graph = context.create_graph();
        node = own.slow_copy_with_memory_node(graph, {}, one, source, out, 1, 1, 20);
        exec = graph.instantiate();
    }
    const std::size_t while_held = context.memory_info().free_bytes;
    exec->launch(stream);
    module.slow_copy_with_memory_set_node_params(*exec, node, one, nullptr, out, 1, 2, 0);
    CHECK(result() == 8);
    exec->launch(stream);
    CHECK(result() == 2);
    CHECK(context.memory_info().free_bytes >= while_held + large_count * sizeof(int) / 2);
}

// Under compute-sanitizer, unloading a module spoils every capture, even in a program that uses the driver alone.
TEST_CASE_METHOD(Probes, "allocating and destroying things spoils no capture", "[no-memcheck]") {
    const CaptureMode mode = GENERATE(CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed);
    const auto churn = [&] {
        const auto loaded = test_scale::Module::create(Context::create(0, {.application = "churn"}));
        auto buffer = DeviceMemory<int>::zeroes(context, 1 << 20);
        const auto pinned = PinnedMemory<int>::zeroes(context, 16);
        Graph graph = context.create_graph();
        loaded.increment_with_memory_node(graph, {}, one, buffer, 1);
        const GraphExec exec = graph.instantiate();
    };
    const GraphExec exec = stream.capture_executable(mode, [&](CaptureScope& scope) {
        module.slow_copy_with_memory_record(scope, one, DeviceMemory<int>::from(context, {4}), out, 1, 1, 0);
        churn();
        std::jthread(churn).join();
        module.slow_copy_with_memory_record(scope, one, out, out, 1, 1, 0);
    });
    exec.launch();
    CHECK(result() == 6);
}

TEST_CASE_METHOD(Probes, "what cannot be captured is refused and the stream still works") {
    GraphNode dead;
    const auto check_refused = [&](const std::string& part, auto misuse) {
        check_error(ErrorCode::CaptureViolation, {part}, [&] {
            return stream.capture([&](CaptureScope& scope) {
                dead = module.bounded_with_memory_record(scope, one, out);
                misuse(scope);
            });
        });
        module.slow_copy_with_memory_on(one, stream, out, out, 1, 5, 0);
        CHECK(result() == 5);
    };
    check_refused("synchronise", [](CaptureScope& scope) { scope.stream().synchronize(); });
    check_refused("probes::bounded on the default stream",
                  [&](CaptureScope&) { module.bounded_with_memory(one, out); });
    check_refused("blocking copy", [&](CaptureScope&) { static_cast<void>(out.to_vector()); });
    check_refused("PinnedMemory", [&](CaptureScope& scope) { static_cast<void>(out.to_vector(scope.stream())); });
    check_refused("spoiled", [](CaptureScope& scope) {
        const auto synchronize = reinterpret_cast<int (*)(CUstream_st*)>(driver_function("cuStreamSynchronize", 2000));
        synchronize(scope.stream().native_handle());
    });
    Graph graph = context.create_graph();
    check_error(ErrorCode::GraphNodeMismatch, {"capture that failed"}, [&] { graph.add_empty_node({dead}); });
}

TEST_CASE_METHOD(Probes, "a side stream must be joined to the capture that forked it") {
    const Stream side = context.create_stream();
    const auto capture = [&](bool joins) {
        return stream.capture_executable([&](CaptureScope& scope) {
            module.bounded_with_memory_record(scope, one, out);
            side.wait(scope.stream().record_event());
            module.slow_copy_with_memory_on(one, side, DeviceMemory<int>::from(context, {8}), out, 1, 1, 0);
            if (joins) {
                scope.stream().wait(side.record_event());
            }
        });
    };
    check_error(ErrorCode::CaptureViolation, {"not joined"}, [&] { return capture(false); });
    for (const Stream* each : {&side, &std::as_const(stream)}) {
        module.bounded_with_memory_on(one, *each, out);
        each->synchronize();
        CHECK(result() == 1);
    }
    capture(true).launch();
    CHECK(result() == 9);
}

TEST_CASE_METHOD(Probes, "a graph owns a copy of a temporary upload and reads pinned memory afresh") {
    auto values = DeviceMemory<int>::zeroes(context, 1000);
    auto pinned = PinnedMemory<int>::zeroes(context, 1);
    auto downloaded = PinnedMemory<int>::zeroes(context, 1);
    const GraphExec exec = context.capture_executable([&](CaptureScope& scope) {
        Ints temporary(1000, 3);
        values.copy_from_host(temporary, scope.stream());
        temporary.assign(1000, -1);
        out.copy_from_host(pinned, scope.stream());
        out.copy_to_host(downloaded, scope.stream());
    });
    pinned[0] = 11;
    exec.launch();
    CHECK(values.to_vector() == Ints(1000, 3));
    CHECK(downloaded[0] == 11);
}

TEST_CASE_METHOD(Probes, "a child graph runs as a clone") {
    Graph parent = context.create_graph();
    GraphNode original;
    {
        Graph child = context.create_graph();
        original =
            module.slow_copy_with_memory_node(child, {}, one, DeviceMemory<int>::from(context, {2}), out, 1, 1, 0);
        parent.add_child_graph_node({}, child);
    }
    GraphExec exec = parent.instantiate();
    check_error(ErrorCode::GraphNodeMismatch, {"cloned"}, [&] { parent.add_empty_node({original}); });
    check_error(ErrorCode::GraphNodeMismatch, {"cloned"}, [&] { exec.disable_node(original); });
    exec.launch();
    CHECK(result() == 3);
}

TEST_CASE_METHOD(Probes, "memset and memcpy nodes run in order and can be disabled") {
    auto first = DeviceMemory<int>::zeroes(context, 4);
    auto second = DeviceMemory<int>::zeroes(context, 4);
    auto host = PinnedMemory<int>::zeroes(context, 4);
    Graph graph = context.create_graph();
    const GraphNode fill = graph.add_memset_node({}, first, 0x01020304);
    const GraphNode upload = graph.add_memcpy_node({fill}, first.slice(1, 2), Ints{5, 6});
    const std::vector<GraphNode> both{fill, upload};
    const GraphNode across = graph.add_memcpy_node(both, second, first);
    graph.add_memcpy_node({across}, host, second);
    CHECK(graph.topology_summary() ==
          TopologySummary{.nodes = 4, .root_nodes = 1, .edges = 4, .memcpy_nodes = 3, .memset_nodes = 1});

    GraphExec exec = graph.instantiate();
    const auto run = [&] {
        exec.launch(stream);
        stream.synchronize();
        return Ints(host.begin(), host.end());
    };
    exec.disable_node(upload);
    CHECK_FALSE(exec.is_node_enabled(upload));
    CHECK(run() == Ints(4, 0x01020304));
    exec.enable_node(upload);
    CHECK(run() == Ints{0x01020304, 5, 6, 0x01020304});
}

TEST_CASE_METHOD(Probes, "an executable takes the parameters of a graph of the same shape") {
    KernelNode<probes::kernels::slow_copy> node;
    const auto adding = [&](int value, int times) {
        return context.capture_nonempty([&](CaptureScope& scope) {
            for (int i = 0; i < times; ++i) {
                node = module.slow_copy_with_memory_record(scope, one, DeviceMemory<int>::from(context, {value}), out,
                                                           1, 0, 0);
            }
        });
    };
    GraphExec exec = adding(1, 1).instantiate();
    const auto first_node = node;
    exec.update(adding(2, 1));
    exec.launch();
    CHECK(result() == 2);

    check_error(ErrorCode::GraphUpdateFailed, {"nodes or edges differ"}, [&] { exec.update(adding(3, 2)); });
    exec.launch();
    CHECK(result() == 2);

    Graph prioritised = context.create_graph();
    module.slow_copy_with_memory_node(prioritised, {}, {.priority = -1}, nullptr, out, 1, 3, 0);
    check_error(ErrorCode::GraphUpdateFailed, {"launch options differ"}, [&] { exec.update(prioritised); });

    module.slow_copy_with_memory_set_node_params(exec, first_node, one, nullptr, out, 1, 4, 0);
    exec.launch();
    CHECK(result() == 4);
}

TEST_CASE_METHOD(Probes, "an update pairs nodes by their edges") {
    const probes::Kernels k(module);
    auto sums = DeviceMemory<int>::zeroes(context, 2);
    const auto add = [&](const Queue& queue, std::size_t chain, int value) {
        return k.slow_copy(queue, one, sums.slice(chain, 1), sums.slice(chain, 1), 1, value, 0);
    };
    Graph by_chain = context.create_graph();
    add({by_chain, {add({by_chain, {}}, 0, 0)}}, 0, 0);
    const GraphNode third = add({by_chain, {}}, 1, 0);
    add({by_chain, {third}}, 1, 0);
    Graph by_level = context.create_graph();
    const GraphNode left = add({by_level, {}}, 0, 1);
    const GraphNode right = add({by_level, {}}, 1, 10);
    add({by_level, {left}}, 0, 2);
    add({by_level, {right}}, 1, 20);
    GraphExec exec = by_chain.instantiate();
    exec.update(by_level);
    exec.disable_node(third);
    exec.launch(stream);
    CHECK(sums.to_vector(stream) == Ints{3, 20});
}

} // namespace
} // namespace cubind::test
