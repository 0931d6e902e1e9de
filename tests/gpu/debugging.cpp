// A fault loses the context, so each test that causes one runs in a process of its own.

#include "support/debugging.hpp"

#include "gpu/fixture.hpp"
#include "runtime/child.hpp"

#include <cubind/testing.hpp>
#include <cudaTypedefs.h>
#include <faulting.hpp>
#include <overruns.hpp>

namespace cubind::test {
namespace {

struct SyncMode : DebugMode {
    SyncMode() : DebugMode("sync") {}
};

struct Debugged : SyncMode, Probes {
    /// Adds 1 to `out` in each of five launches. The one with the number `culprit` faults, and has as many blocks.
    void record(CaptureScope& scope, int culprit, bool uses_stream) {
        const auto add = [&](const Queue& queue, int number) {
            k.slow_copy(queue, {number, 1}, out, number == culprit ? bad : out.data(), 1, 1, 0);
        };
        add(scope, 1);
        scope.foreign(culprit, [&](StreamRef side) {
            add(side, 2);
            add(side, 3);
        });
        scope.when(out, [&](CaptureScope& body) { add(body, 4); });
        add(uses_stream ? Queue(scope.stream()) : Queue(scope), 5);
    }

    /// The same between an allocation and its free, with launches that use that memory.
    auto allocating(int culprit) {
        return [this, culprit](CaptureScope& scope) {
            const auto allocate =
                reinterpret_cast<PFN_cuMemAllocAsync_v11020>(driver_function("cuMemAllocAsync", 11020));
            const auto release = reinterpret_cast<PFN_cuMemFreeAsync_v11020>(driver_function("cuMemFreeAsync", 11020));
            CUdeviceptr scratch = 0;
            REQUIRE(allocate(&scratch, sizeof(int), scope.stream().native_handle()) == CUDA_SUCCESS);
            auto* const allocated = reinterpret_cast<int*>(scratch);
            k.bounded(scope, one, allocated);
            record(scope, culprit, true);
            scope.when(out, [&](CaptureScope& body) { k.bounded(body, one, allocated); });
            Graph other = context.create_graph();
            check_error(ErrorCode::InvalidArgument, {"freed"}, [&] { k.bounded({other, {}}, one, allocated); });
            REQUIRE(release(scratch, scope.stream().native_handle()) == CUDA_SUCCESS);
        };
    }

    template <class Action>
    static void check_blames(int culprit, const Action& action) {
        check_error(ErrorCode::ContextLost,
                    {"cannot launch faulting::slow_copy<<<" + std::to_string(culprit) + ", 1>>>(in = 0x",
                     "count = 1, add = 1, milliseconds = 0) in a graph", "this work faulted"},
                    action);
    }

    void check_replay_blames(int culprit, bool uses_stream) {
        Replay replay(stream);
        replay.run([&](CaptureScope& scope) { record(scope, 0, uses_stream); });
        CHECK(result() == 5);
        check_blames(culprit, [&] { replay.run([&](CaptureScope& scope) { record(scope, culprit, uses_stream); }); });
    }

    /// In place of the fixture's own, whose checks would catch the null pointer if every module were built checked.
    faulting::Kernels k = faulting::Kernels::create(context);
    int* bad = nullptr;
};

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault on a stream", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    k.bounded(stream, one, out);
    check_error(ErrorCode::ContextLost,
                {"cannot launch faulting::slow_copy<<<2, 32>>>(in = 0x",
                 " [4 bytes], out = ", ", count = 1, add = -3, milliseconds = 20)", "this work faulted"},
                [&] { k.slow_copy(stream, {2, 32}, out, bad, 1, -3, 20); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in one branch of an updated graph", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    Graph graph = context.create_graph();
    k.slow_copy({graph, {}}, one, out, out, 1, 1, 5);
    const GraphNode second = k.slow_copy({graph, {}}, one, out, out, 1, 1, 0);
    k.slow_copy({graph, {}}, one, out, out, 1, 1, 5);
    GraphExec exec = graph.instantiate();
    CHECK(graph.topology_summary().nodes == 3);
    exec.launch(stream);
    CHECK(result() == 3);
    k.slow_copy({exec, second}, {2, 1}, out, bad, 1, 1, 0);
    check_blames(2, [&] { exec.launch(stream); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in a dependent launch", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    const GraphExec exec = stream.capture_executable([&](CaptureScope& scope) {
        k.bounded(scope, one, out);
        k.slow_copy(scope, {.dependent_launch = true}, out, bad, 1, 1, 0);
    });
    check_error(ErrorCode::ContextLost, {"faulting::slow_copy<<<1, 1, dependent>>>(", "this work faulted"},
                [&] { exec.launch(stream); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in patched foreign work", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    check_replay_blames(2, false);
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in a patched body", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    check_replay_blames(4, false);
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in a recaptured run", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    check_replay_blames(3, true);
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a fault in a run that allocates", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    const Graph graph = stream.capture_nonempty(allocating(0));
    const std::size_t nodes = graph.topology_summary().nodes;
    graph.instantiate().launch(stream);
    CHECK(graph.topology_summary().nodes == nodes);
    Replay replay(stream);
    replay.run(allocating(0));
    CHECK(result() == 10);
    check_blames(2, [&] { replay.run(allocating(2)); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync names a faulting graph that allocates", "[no-memcheck]") {
    if (ran_as_child()) {
        return;
    }
    const GraphExec exec = stream.capture_executable(allocating(2));
    check_error(ErrorCode::ContextLost,
                {"cannot launch a graph with faulting::bounded, faulting::slow_copy", "this work faulted"},
                [&] { exec.launch(stream); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync throws a checked kernel's report from its launch", "[no-memcheck]") {
    check_error(ErrorCode::OutOfBounds, {"wrote values[1]"},
                [&] { overruns::Kernels::create(context).poke(stream, one, out, 1); });
}

TEST_CASE_METHOD(Debugged, "CUBIND_DEBUG=sync refuses freed memory of every kind and the context lives on",
                 "[no-memcheck]") {
    const auto refuses = [&](int* address, const char* reason) {
        check_error(ErrorCode::InvalidArgument, {"parameter 'out'", reason}, [&] { k.bounded(stream, one, address); });
    };
    // The first shares its page with a buffer that lives, and the second has pages of its own.
    for (const std::size_t count : {1U, 1U << 22U}) {
        int* freed = DeviceMemory<int>::zeroes(context, count).data();
        refuses(freed, "freed");
    }
    int* unpinned = PinnedMemory<int>::zeroes(context, 1U << 22U).data();
    refuses(unpinned, "freed");

    const auto keeps_pool = DeviceMemory<int>::stream_ordered(stream, 1);
    int* pooled = DeviceMemory<int>::stream_ordered(stream, 1).data();
    refuses(pooled, "freed");

    int reaches_host = 0;
    constexpr int pageable_memory_access = 88;
    reinterpret_cast<int (*)(int*, int, int)>(driver_function("cuDeviceGetAttribute", 2000))(&reaches_host,
                                                                                             pageable_memory_access, 0);
    Ints host(1);
    if (reaches_host != 0) {
        k.bounded(stream, one, host.data());
        CHECK(host[0] == 1);
    } else {
        refuses(host.data(), "host memory");
    }

    auto pinned = PinnedMemory<int>::zeroes(context, 1);
    k.bounded(stream, one, pinned.data());
    k.bounded(stream, one, out.data());
    CHECK((pinned.data()[0] == 1 && result() == 1));
}

TEST_CASE("a FakeDevice and the real one take turns in a process", "[no-memcheck]") {
    const auto bounded_writes = [] {
        const Context context = Context::create(0);
        auto out = DeviceMemory<int>::zeroes(context, 1);
        probes::Kernels::create(context).bounded(nullptr, {}, out);
        return out.to_vector()[0];
    };
    for (int round = 0; round < 2; ++round) {
        {
            testing::FakeDevice fake;
            fake.on<probes::kernels::bounded>([](const LaunchConfig&, int* out) { *out = 2; });
            CHECK(bounded_writes() == 2);
        }
        CHECK(bounded_writes() == 1);
    }
}

TEST_CASE("CUBIND_DEBUG changes no result of a Replay", "[no-memcheck]") {
    const DebugMode mode(GENERATE("sync", "trace"));
    check_in_child("foreign work that allocates is patched like other work");
    check_in_child("replayed runs give the results of direct launches");
}

} // namespace
} // namespace cubind::test
