#include "fixture.hpp"

namespace cubind::test {

TEST_CASE_METHOD(OneDevice, "a node is updated after its graph is gone") {
    std::optional<Graph> graph = context.create_graph();
    const auto node = module.mark_node(*graph, {}, config, 1);
    GraphExec exec = graph->instantiate();
    graph.reset();
    module.mark_set_node_params(exec, node, config, 2);
    exec.launch();
    exec.disable_node(node);
    CHECK(!exec.is_node_enabled(node));
    exec.launch();
    CHECK(marks() == Ints{2});
}

TEST_CASE_METHOD(Machine, "a graph keeps its buffers and modules until its last user goes") {
    std::optional<GraphExec> exec;
    {
        Device device;
        Graph child = device.context.create_graph();
        RawModule::load_file(device.context, PREBUILT ".ptx")
            .function("store")
            .add_to_graph(child, {}, device.config, {device.make_buffer(), 1});
        Graph graph = device.context.create_graph();
        device.module.tiled_with_memory_node(graph, {graph.add_child_graph_node({}, child)}, {}, device.buffer);
        exec = graph.instantiate();
    }
    exec->launch();
    CHECK(standin::launches().size() == 2);
    CHECK(standin::alive("memory") == 2);
    CHECK(standin::alive("module") == 2);
}

TEST_CASE_METHOD(OneDevice, "a node of another graph is refused") {
    Graph child = context.create_graph();
    const auto inner = module.mark_node(child, {}, config, 1);
    Graph parent = context.create_graph();
    const ChildGraphNode holder = parent.add_child_graph_node({}, child);
    CHECK(holder.child_graph().topology_summary().kernel_nodes == 1);
    GraphExec exec = parent.instantiate();

    CHECK_ERROR(parent.add_empty_node({inner}), GraphNodeMismatch, "child graphs are cloned");
    CHECK_ERROR(module.mark_set_node_params(exec, inner, config, 2), GraphNodeMismatch);
    CHECK_ERROR(exec.disable_node(GraphNode()), GraphNodeMismatch, "no graph");
    CHECK_ERROR(exec.disable_node(parent.add_empty_node({holder, holder})), GraphNodeMismatch, "instantiate it again");
    exec.launch();
    CHECK(marks() == Ints{1});
}

TEST_CASE_METHOD(OneDevice, "a whole graph updates an executable of the same shape") {
    const auto graph_of = [&](const Ints& values) {
        return context.capture_nonempty([&](CaptureScope& scope) {
            for (const int value : values) {
                module.mark_record(scope, config, value);
            }
        });
    };
    GraphExec exec = graph_of({1, 2}).instantiate();
    exec.update(graph_of({3, 4}));
    CHECK_ERROR(exec.update(graph_of({5})), GraphUpdateFailed, "nodes or edges differ");
    exec.launch();
    CHECK(marks() == Ints{3, 4});
    CHECK_CONTAINS(graph_of({1}).to_dot(), "mark");
}

TEST_CASE_METHOD(OneDevice, "an update pairs nodes by their edges, in whatever order they were added") {
    Graph by_chain = context.create_graph();
    for (const int value : {1, 3}) {
        module.mark_node(by_chain, {module.mark_node(by_chain, {}, config, value)}, config, value + 1);
    }
    Graph by_level = context.create_graph();
    const GraphNode left = module.mark_node(by_level, {}, config, 5);
    const GraphNode right = module.mark_node(by_level, {}, config, 7);
    module.mark_node(by_level, {left}, config, 6);
    module.mark_node(by_level, {right}, config, 8);
    GraphExec exec = by_chain.instantiate();
    exec.update(by_level);
    exec.launch(stream);
    Ints values;
    for (const standin::Work& launch : standin::launches()) {
        values.push_back(launch.argument<int>(0));
    }
    CHECK(values == Ints{5, 6, 7, 8});
}

TEST_CASE_METHOD(OneDevice, "memset and memcpy nodes move the right bytes") {
    auto pinned = PinnedMemory<int>::zeroes(context, 4);
    Graph graph = context.create_graph();
    const GraphNode filled = graph.add_memset_node({}, buffer.slice(1, 2), 0x01020304);
    graph.add_memcpy_node({filled}, pinned, buffer);
    CHECK_ERROR(graph.add_memset_node({}, DeviceMemory<double>::zeroes(context, 1), 0.1), Unsupported, "8-byte");
    graph.instantiate().launch();
    context.synchronize();
    CHECK(Ints(pinned.begin(), pinned.end()) == Ints{0, 0x01020304, 0x01020304, 0});
}

// Stream-ordered memory, since the driver's own wait in a plain free would hide an early release.
TEST_CASE_METHOD(OneDevice, "a replaced buffer is let go only after the launches that used it") {
    const bool whole_graph = GENERATE(false, true);
    KernelNode<probe::kernels::tiled> node;
    const auto new_graph = [&] {
        Graph graph = context.create_graph();
        node = module.tiled_with_memory_node(graph, {}, config, Buffer::stream_ordered(stream, 1));
        return graph;
    };
    std::optional<GraphExec> exec = new_graph().instantiate();
    const auto launch_and_replace = [&] {
        exec->launch();
        if (whole_graph) {
            exec->update(new_graph());
        } else {
            module.tiled_with_memory_set_node_params(*exec, node, config, Buffer::stream_ordered(stream, 1));
        }
        for (const Work& launch : standin::launches()) {
            CHECK((standin::is_allocated(launch.argument<int*>(0)) || !standin::is_running(launch)));
        }
    };
    for (int step = 0; step < 7; ++step) {
        launch_and_replace();
        if (step % 3 == 2) {
            standin::finish_work();
        }
    }
    standin::finish_work();
    exec->launch();
    CHECK(standin::alive("memory") == 2);

    exec.reset();
    CHECK(!standin::is_running(last_work()));
}

} // namespace cubind::test
