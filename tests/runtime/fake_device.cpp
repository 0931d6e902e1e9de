// In this program the driver that a FakeDevice replaces is the stand-in too. samples/unit_tests runs with none.

#include "fixture.hpp"
#include "plugin.hpp"
#include "support/debugging.hpp"

#include <case_generic.hpp>
#include <cubind/testing.hpp>

#include <dlfcn.h>

#include <thread>

namespace cubind::test {
namespace {

using testing::Failure;
using testing::FakeDevice;

struct WithFake {
    WithFake() {
        fake.on<probe::kernels::step>(
            [](const LaunchConfig&, const int* input, int* output, int value) { *output = *input * 10 + value; });
    }
    WithFake(const WithFake&) = delete;
    WithFake& operator=(const WithFake&) = delete;
    ~WithFake() {
        check_none(fake.leaks());
        check_none(standin::misuses());
    }

    FakeDevice fake;
};

struct Faked : WithFake, Device {

    /// Appends a decimal digit to the buffer's first element.
    GraphNode append(const Queue& queue, int digit) { return k.step(queue, config, buffer, buffer, digit); }
    [[nodiscard]] int digits() const { return buffer.to_vector(stream)[0]; }
};

} // namespace

TEST_CASE_METHOD(Faked, "a fake device logs each launch with typed arguments", only_standin) {
    const LaunchConfig shaped{.grid = {4, 2}, .block = 32, .shared_bytes = 64, .cluster = Dim3{2}, .priority = -1};
    k.step(stream, shaped, buffer, buffer.slice(1, 1), 7);
    k.spanned(nullptr, config, buffer);
    k.mark(stream, {0, 32}, 1);

    const std::vector<testing::Launch> log = fake.launches();
    REQUIRE(log.size() == 2);
    CHECK((log[0].name == "step" && log[0].module == "standin_probe" && log[0].config == shaped));
    CHECK((log[0].stream == stream.native_handle() && log[1].stream == nullptr && !log[0].from_graph));
    CHECK((log[0].argument<int>("value") == 7 && log[0].argument<int>(2) == 7));
    CHECK(log[0].argument<const int*>("output") == buffer.data() + 1);
    CHECK(log[0].argument<const void*>("input") == buffer.data());
    CHECK((log[0].argument_count() == 3 && log[0].argument_bytes(2)[0] == std::byte{7}));
    CHECK(log[1].argument<DeviceSpan<int>>("values").size() == 4);
    CHECK_CONTAINS(log[0].to_string(), "standin_probe::step<<<(4, 2, 1), 32, 64, cluster 2, priority -1>>>(input = 0x");
    CHECK(fake.launches<probe::kernels::spanned>().size() == 1);

    CHECK_ERROR(log[0].argument<float>("value"), ArgumentMismatch, "'value' of step is int, and was read as float");
    CHECK_ERROR(log[0].argument<float*>("input"), ArgumentMismatch, "was read as float*");
    CHECK_ERROR(log[0].argument<int>("len"), ArgumentMismatch, "no parameter 'len'", "value = 7");
    CHECK_ERROR(log[0].argument<int>(3), ArgumentMismatch, "no argument 3");
    fake.clear_launches();
    CHECK(fake.launches().empty());
    // No other log grows with the number of launches.
    CHECK((standin::work().empty() && standin::count("cuLaunchKernel") == 0));
}

TEST_CASE_METHOD(Faked, "substitutes tell instances and overloads apart and take structs", only_standin) {
    namespace tags = case_generic::kernels;
    const auto generic = case_generic::Kernels::create(context);
    auto reals = DeviceMemory<float>::from(context, {1});
    fake.on<tags::clear<void(int*, int)>>([](const LaunchConfig&, int* values, int to) { *values = to; });
    fake.on<tags::apply<case_generic::Shift>>(
        [](const LaunchConfig&, case_generic::Shift op, float* at) { *at += op.by; });
    generic.clear(stream, config, buffer, 5);
    generic.clear(stream, config, reals);
    generic.apply(stream, config, case_generic::Square{}, reals);
    generic.apply<case_generic::Shift>(stream, config, {2}, reals);
    CHECK((digits() == 5 && reals.to_vector()[0] == 3));

    fake.on("step", [](const testing::Launch& launch) { *launch.argument<int*>(1) = -1; });
    append(stream, 1);
    CHECK(digits() == -1);
}

TEST_CASE_METHOD(Faked, "graphs on a fake device run their substitutes in the order of their edges", only_standin) {
    Graph graph = context.create_graph();
    const GraphNode first = append({graph, {}}, 1);
    const GraphNode second = append({graph, {}}, 2);
    append({graph, {first}}, 3);
    CUgraphNode from = second.native_handle();
    CUgraphNode to = first.native_handle();
    REQUIRE(DRIVER(cuGraphAddDependencies, 12030)(graph.native_handle(), &from, &to, nullptr, 1) == CUDA_SUCCESS);
    GraphExec exec = graph.instantiate();
    CHECK(fake.launches().empty());
    exec.launch(stream);
    append({exec, first}, 4);
    exec.launch(stream);
    CHECK(stream.is_done());
    CHECK(digits() == 213243);
    CHECK(fake.launches().at(5).from_graph);
}

TEST_CASE_METHOD(Faked, "a long Replay on a fake device logs only the user's kernels", only_standin) {
    Replay replay(stream, {.patching = Patching::Device});
    for (int run = 0; run < 4; ++run) {
        fake.clear_launches();
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < 200; ++i) {
                k.mark(scope, config, run + i);
            }
            k.mark(scope, {0, 32}, 0);
        });
        const std::vector<testing::Launch> log = fake.launches();
        REQUIRE(log.size() == 200);
        CHECK(log.back().argument<int>(0) == run + 199);
    }
    CHECK(replay.runs_patched_on_device() > 0);
}

TEST_CASE("a fake device gives variables their initial values", only_standin) {
    const FakeDevice fake({.capability = GENERATE(75, 90)});
    const Context context = Context::create(0);
    const RawModule raw = probe::Kernels::create(context).module().raw();
    const auto* seeds = raw.global<int>("seeds").data();
    CHECK(Ints(seeds, seeds + 4) == Ints{1, -2, 300, 0});
    CHECK(*raw.global<float>("gain").data() == 1.5F);
    CHECK(*raw.global<int>("offset").data() == -7);
    CHECK(*raw.global<double>("unset").data() == 0);
}

TEST_CASE_METHOD(Faked, "a fake device fails on demand and then goes on", only_standin) {
    fake.fail_next(Failure::Allocation, 1);
    fake.fail_next(Failure::Allocation, 2);
    CHECK(make_buffer().size() == 4);
    CHECK_ERROR(make_buffer(), OutOfMemory);
    CHECK_ERROR(PinnedMemory<int>::zeroes(context, 1), OutOfMemory);
    CHECK(make_buffer().size() == 4);

    fake.fail_next(Failure::Load);
    CHECK_ERROR(case_generic::Kernels::create(context), LoadFailed);
    fake.fail_next(Failure::Launch, 1);
    append(stream, 1);
    CHECK_ERROR(append(stream, 2), Driver, "standin_probe::step");
    append(stream, 3);
    CHECK(digits() == 13);

    int on_host = 0;
    CHECK_ERROR(k.tiled(stream, config, &on_host), InvalidArgument, "parameter 'output' points to host memory");
    CHECK_ERROR(context.prepare(Library::Cudnn), LibraryUnavailable, "FakeDevice");
}

TEST_CASE_METHOD(Faked, "a fault on a fake device loses the context and says why", only_standin) {
    std::string reason = "the test made mark fault";
    SECTION("on demand") {
        fake.fail_next(Failure::Fault, 1);
    }
    SECTION("from a substitute that throws") {
        fake.on<probe::kernels::mark>([](const LaunchConfig&, int) { throw std::out_of_range("no such row"); });
        reason = "the substitute for mark threw: no such row";
    }
    SECTION("from a substitute that calls cubind") {
        fake.on<probe::kernels::mark>([&](const LaunchConfig&, int) { stream.synchronize(); });
        reason = "may not call the driver";
    }
    const GraphExec exec = stream.capture_executable([&](CaptureScope& scope) {
        append(scope, 1);
        k.mark(scope, config, 0);
        append(scope, 2);
    });
    CHECK_ERROR((exec.launch(stream), stream.synchronize()), ContextLost, reason);
    CHECK_ERROR(stream.synchronize(), ContextLost, reason);
    CHECK(fake.launches().size() == 2);
}

TEST_CASE("what outlives a fake device is reported and then harmless", only_standin) {
    std::optional<Device> leaked;
    const std::string report = stderr_of([&] {
        const FakeDevice fake;
        leaked.emplace();
        CHECK(fake.leaks() == Lines{"16 bytes of device memory", "a stream", "a module", "a context"});
        leaked->k.mark(leaked->stream, {}, 1);
    });
    CHECK(report.starts_with("cubind: these outlive their FakeDevice: 16 bytes of device memory, a stream"));
    CHECK_ERROR(leaked->k.mark(leaked->stream, {}, 1), ContextLost, "FakeDevice that has been destroyed");
    const WithFake next;
    const Device fresh;
    CHECK_ERROR(leaked->buffer.to_vector(), ContextLost, "FakeDevice that has been destroyed");
    leaked.reset();
    CHECK(fresh.buffer.to_vector() == Ints(4));
}

TEST_CASE("a fake device plays the machine it is told to and only while it lives", only_standin) {
    {
        const FakeDevice fake({.capability = 86, .device_count = 3, .memory_bytes = 4096});
        CHECK_ERROR(FakeDevice(), Unsupported, "second FakeDevice");
        CHECK(Context::device_count() == 3);
        const Context context = Context::create(2);
        CHECK(context.device().capability == 86);
        CHECK_ERROR(Buffer::zeroes(context, 1025), OutOfMemory);
        const auto pinned = PinnedMemory<int>::zeroes(context, 2000);
        CHECK(Buffer::zeroes(context, 1024).size() == 1024);
    }
    CHECK_ERROR(FakeDevice({.device_count = -1}), InvalidArgument, "device_count is -1");
    CHECK_ERROR(FakeDevice({.capability = 9}), InvalidArgument, "capability is 9");
    const OneDevice real;
    CHECK_ERROR(FakeDevice(), Unsupported, "real device");
    int on_host = 0;
    real.k.tiled(real.stream, {}, &on_host);
    CHECK(standin::is_running(last_work()));
}

TEST_CASE_METHOD(Faked, "a fake device serves other threads and a plugin's copy of the runtime", only_standin) {
    const auto* plugin =
        static_cast<const Plugin*>(dlsym(dlopen(built_file("plugin.so").c_str(), RTLD_NOW | RTLD_LOCAL), "plugin"));
    REQUIRE(plugin != nullptr);
    fake.on<probe::kernels::tiled>([](const LaunchConfig&, int* output) { *output = 9; });
    std::thread([&] { plugin->launch(stream, buffer); }).join();
    CHECK(digits() == 9);
}

} // namespace cubind::test
