#include "fixture.hpp"

#include "driver/entries.hpp"

#include <algorithm>

namespace cubind::test {
namespace {

// Each scenario returns what it would show its user. They are separate because the sweep's time is quadratic.

Ints use_memory(Device& device) {
    auto pinned = PinnedMemory<int>::zeroes(device.context, 2);
    auto tracked = TrackedMemory<int>::from(device.stream, {1, 2});
    Buffer pooled = Buffer::stream_ordered(device.stream, 2);
    const Event start = device.stream.record_event(Timing::On);
    copy(pooled, tracked, device.stream);
    {
        const StreamAccess<const int> access = tracked.read(nullptr);
        copy(device.buffer.subspan(0, 2), DeviceSpan<const int>(access.data(), 2));
    }
    pooled.copy_to_host(pinned, device.stream);
    const StreamRef foreign = device.stream.native_handle();
    const auto elapsed = static_cast<int>(foreign.record_event(Timing::On).milliseconds_since(start));
    device.context.synchronize();
    return {pinned[1], device.buffer.to_vector()[0], elapsed, foreign.is_done(),
            static_cast<int>(device.context.memory_info().total_bytes >> 30U)};
}

Ints use_fills_and_limits(Device& device) {
    device.context.set_stack_limit(2048);
    device.buffer.fill(1);
    fill(device.buffer.slice(1, 1).as<short>(), 2, device.stream);
    fill(device.buffer.slice(2).as<double>(), 0.1, device.stream);
    Ints outcome = device.buffer.to_vector(device.stream);
    outcome.push_back(static_cast<int>(device.context.stack_limit()));
    return outcome;
}

Ints use_modules(Device& device) {
    const RawModule code = RawModule::load_file(device.context, built_file("prebuilt.cubin"));
    code.preload();
    const Function store = code.function("store");
    store.launch(store.config_for(8), {code.global<int>("taps"), 1});
    device.k.mark(device.stream, {.grid = {16}, .shared_bytes = 65536, .cluster = Dim3{16}}, 1);
    return {static_cast<int>(store.blocks_per_multiprocessor(256)),
            static_cast<int>(store.max_active_clusters({.cluster = Dim3{2}}))};
}

Ints use_graphs(Device& device) {
    const Graph child = device.context.capture_nonempty([&](CaptureScope& scope) {
        device.k.mark(scope, {}, 1);
        device.buffer.copy_from_host(Ints(4, 5), scope.stream());
        copy(device.buffer.slice(3, 1), device.buffer.slice(2, 1), scope);
    });
    Graph graph = device.context.create_graph();
    const GraphNode filled = graph.add_memset_node({graph.add_child_graph_node({}, child)}, device.buffer.slice(0, 1));
    const GraphNode copied =
        graph.add_memcpy_node({graph.add_empty_node({filled})}, device.buffer.slice(1, 1), Ints{6});
    const auto empty = device.k.mark({graph, {copied}}, {.grid = {0}}, 2);
    const GraphNode last = device.k.mark({graph, {empty}}, {.dependent_launch = true, .priority = 0}, 3);
    GraphExec exec = graph.instantiate();
    exec.launch(device.stream);
    exec.update(graph);
    copy(device.buffer.slice(1, 1), Ints{7}, {exec, copied});
    fill_zero(device.buffer.slice(2, 1), {exec, filled});
    device.k.mark({exec, empty}, {}, 4);
    exec.disable_node(last);
    exec.launch();
    return {device.buffer.to_vector()[1], exec.is_node_enabled(last), static_cast<int>(graph.topology_summary().edges),
            graph.to_dot().empty()};
}

Ints use_replay(Device& device) {
    Replay replay(device.stream, 1);
    for (int run = 0; run < 4; ++run) {
        replay.run([&](CaptureScope& scope) {
            device.k.mark(scope, {}, run);
            device.k.tiled(scope, {}, Buffer::uninitialized(device.context, 1));
            if (run >= 2) {
                device.buffer.fill_zero(scope.stream());
            }
        });
    }
    return {static_cast<int>(replay.counters().built)};
}

Ints use_device_patching(Device& device) {
    Replay replay(device.stream, {.patching = Patching::Device});
    for (int run = 0; run < 3; ++run) {
        replay.run([&](CaptureScope& scope) { device.k.mark(scope, {}, run); });
    }
    return {static_cast<int>(replay.counters().built)};
}

Ints use_conditions(Device& device) {
    const auto flag = Buffer::from(device.context, {1});
    Replay replay(device.stream);
    for (const int value : {1, 2}) {
        replay.run([&](CaptureScope& scope) {
            scope.when(flag, [&](CaptureScope& body) {
                body.foreign(value, [&](StreamRef side) { device.k.mark(side, {}, value); });
            });
        });
    }
    return {};
}

Ints use_resources(Device& device) {
    auto managed = ManagedMemory<int>::from(device.context, {1, 2, 3, 4});
    managed.prefetch(device.stream);
    const auto surface = Surface<int>::from(device.stream, {2, 2}, managed);
    const auto texture = Texture<int>::over(surface);
    static_cast<void>(Texture<int>::over(managed));
    const TensorMap map = TensorMap::tiled(managed, {4}, {4});
    const Context peer = Context::create(1);
    copy_peer(device.buffer, Buffer::zeroes(peer, 4), device.stream);
    enable_peer_access(device.context, peer);
    return {texture.to_vector(device.stream)[3], static_cast<int>(map.box_bytes())};
}

Ints use_host_work(Device& device) {
    int calls = 0;
    const auto count = [&] { ++calls; };
    const Event event = Event::create(device.context);
    call_on_host(device.stream, count);
    Graph graph = device.context.capture_nonempty([&](CaptureScope& scope) { event.record(scope); });
    const GraphNode called = call_on_host({graph, {}}, count);
    const GraphNode recorded = event.record({graph, {called}});
    GraphExec exec = graph.instantiate();
    call_on_host({exec, called}, [&] { calls += 10; });
    event.record({exec, recorded});
    exec.launch(device.stream);
    return {calls};
}

using Scenario = Ints (*)(Device&);
constexpr std::array scenarios{use_memory,          use_fills_and_limits, use_modules,   use_graphs,   use_replay,
                               use_device_patching, use_conditions,       use_resources, use_host_work};

const standin::Machine two_devices{.devices = {90, 90}};

Ints outcome_of(Scenario scenario) {
    Device device;
    Ints outcome = scenario(device);
    const Ints launched = marks();
    outcome.insert(outcome.end(), launched.begin(), launched.end());
    return outcome;
}

} // namespace

TEST_CASE("failing each driver call in turn gives an Error or the right result and leaks nothing", only_standin) {
    const NoDebugModes plain;
    const Scenario scenario = GENERATE(from_range(scenarios));
    standin::reset();
    static_cast<void>(Context::device_count()); // Starting the driver happens once, and would shift the indices.
    driver::begin(two_devices);
    const Ints expected = outcome_of(scenario);
    const Lines calls = driver::calls();

    std::size_t errors = 0;
    for (std::size_t index = 0; index < calls.size(); ++index) {
        CAPTURE(index, calls[index]);
        const Machine machine(two_devices);
        standin::fail_call(index);
        Ints outcome = expected;
        try {
            outcome = outcome_of(scenario);
        } catch (const Error& error) {
            ++errors;
            CHECK(error.native_code() == standin::unknown_error);
            CHECK_CONTAINS(error.what(), calls[index]);
        }
        CHECK(outcome == expected);
    }
    // A replay does without its second graph if building that fails.
    CHECK(errors > calls.size() / (scenario == use_device_patching ? 5 : 4));
}

TEST_CASE("the failure scenarios reach every driver entry at a version that the stand-in accepts", only_standin) {
    // These start the driver, or follow a failure.
    Lines reached{"cuInit", "cuDriverGetVersion", "cuGetErrorName", "cuGetErrorString", "cuGraphDestroyNode"};
    // Only CUBIND_DEBUG=races calls this, and its own tests reach it.
    reached.emplace_back("cuStreamGetFlags");
    // These are for captures that other code began, and the stand-in lacks them.
    reached.insert(reached.end(), {"cuUserObjectCreate", "cuUserObjectRelease", "cuGraphRetainUserObject"});
    reached.insert(reached.end(), {"cuStreamUpdateCaptureDependencies", "cuGraphExecChildGraphNodeSetParams"});
    // It follows a capture of other code's allocation, whose failure would be no `Error`.
    reached.emplace_back("cuGraphMemAllocNodeGetParams");
    for (const Scenario scenario : scenarios) {
        const Machine machine(two_devices);
        outcome_of(scenario);
        const Lines calls = driver::calls();
        reached.insert(reached.end(), calls.begin(), calls.end());
    }
#define CUBIND_NAME(member, name, version) #name,
    Lines missed{CUBIND_DRIVER_ENTRIES(CUBIND_NAME)};
#undef CUBIND_NAME
    std::erase_if(missed, [&](const std::string& name) { return std::count(reached.begin(), reached.end(), name); });
    check_none(missed);
}

} // namespace cubind::test
