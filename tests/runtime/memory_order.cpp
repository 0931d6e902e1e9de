// A call that names no stream, and a free, come after the work that any stream was given on the same memory.

#include "context/timeline.hpp"
#include "fixture.hpp"

#include <cubind/replay.hpp>
#include <indirect.hpp>

#include <thread>

namespace cubind::test {
namespace {

/// A non-blocking stream that other code made.
class ForeignStream {
public:
    explicit ForeignStream(const Context& context) {
        const Pushed pushed(context);
        REQUIRE(DRIVER(cuStreamCreateWithPriority, 5050)(&native, CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS);
    }
    ForeignStream(const ForeignStream&) = delete;
    ForeignStream& operator=(const ForeignStream&) = delete;
    ~ForeignStream() { DRIVER(cuStreamDestroy, 4000)(native); }

    CUstream native = nullptr;
};

struct SeveralStreams : OneDevice {
    /// Whether work that is given to this stream now comes after `earlier`.
    bool next_follows(const StreamRef& on, const Work& earlier) {
        k.mark(on, config, 0);
        return last_work().follows(earlier);
    }

    Stream other = context.create_stream();
    Buffer unrelated = make_buffer();
};

struct FreesDoNotWaitForDevice {
    Machine machine{{.devices = {90, 90}, .frees_wait = false, .has_peer_links = false}};
    Device first{0};
    Device second{1};
};

} // namespace

TEST_CASE_METHOD(SeveralStreams, "a download with no stream follows the memory's work however that was given") {
    const bool by_span = GENERATE(false, true);
    std::optional<GraphExec> exec;
    Replay replay(stream);
    Buffer spare = make_buffer();
    const auto add_one = [&](const Queue& queue) { k.step(queue, {}, buffer, buffer, 1); };
    k.step(other, {}, unrelated, unrelated, 1);
    const Work beside = last_work();

    SECTION("a launch") {
        add_one(stream);
    }
    SECTION("on the stream's own handle") {
        add_one(stream.native_handle());
    }
    SECTION("by bare pointers") {
        k.step(stream, {}, buffer.data() + 1, buffer.data(), 1);
    }
    SECTION("a copy") {
        copy(buffer.slice(0, 1), Ints{1}, stream);
    }
    SECTION("a graph") {
        exec = context.capture_executable([&](CaptureScope& scope) { add_one(scope); });
        exec->launch(stream);
    }
    SECTION("a graph with bare pointers") {
        exec = context.capture_executable(
            [&](CaptureScope& scope) { k.step(scope, {}, buffer.data(), buffer.data(), 1); });
        exec->launch(stream);
    }
    SECTION("a child graph") {
        Graph graph = context.create_graph();
        graph.add_child_graph_node({}, context.capture_nonempty([&](CaptureScope& scope) { add_one(scope); }));
        exec = graph.instantiate();
        exec->launch(stream);
    }
    SECTION("an updated node") {
        Graph graph = context.create_graph();
        const GraphNode node = k.step({graph, {}}, {}, spare, spare, 1);
        exec = graph.instantiate();
        exec->launch(stream);
        add_one({*exec, node});
        exec->launch(stream);
    }
    SECTION("a Replay") {
        replay.run([&](CaptureScope& scope) { add_one(scope); });
    }
    const Work earlier = last_work();

    CHECK((by_span ? to_vector(buffer.subspan(0, 2)) : to_vector(buffer.slice(0, 2))) == Ints{1, 0});
    CHECK(last_work().follows(earlier));
    CHECK_FALSE(last_work().follows(beside));
}

TEST_CASE_METHOD(SeveralStreams,
                 "work that may follow a hidden pointer is ordered with every call that has no stream") {
    const auto hidden = indirect::Kernels::create(context);
    const auto table = DeviceMemory<int*>::from(context, {buffer.data()});
    copy(hidden.globals().remembered(), table);
    const int way = GENERATE(0, 1, 2, 3);
    const auto store = [&](const Queue& queue) {
        if (way == 0) {
            hidden.through_struct(queue, {}, {buffer.data()}, 7);
        } else if (way == 1) {
            hidden.through_table(queue, {}, table, 7);
        } else {
            hidden.through_variable(queue, {}, 7);
        }
    };
    Replay replay(stream);
    if (way == 3) {
        replay.run([&](CaptureScope& scope) { store(scope); });
    } else {
        store(stream);
    }
    const Work writer = last_work();
    static_cast<void>(buffer.to_vector());
    CHECK(last_work().follows(writer));

    buffer.fill_zero(other);
    const Work fill = last_work();
    store(nullptr);
    CHECK(last_work().follows(fill));
}

TEST_CASE_METHOD(SeveralStreams, "a download with no stream follows the foreign work of a Replay") {
    Replay replay(stream);
    replay.run([&](CaptureScope& scope) {
        foreign(scope, [&](StreamRef on) {
            const Pushed pushed(context);
            const auto address = reinterpret_cast<CUdeviceptr>(buffer.data());
            REQUIRE(DRIVER(cuMemsetD8Async, 3020)(address, 1, 16, on.native_handle()) == CUDA_SUCCESS);
        });
    });
    const Work writer = last_work();
    CHECK(buffer.to_vector() == Ints(4, 0x01010101));
    CHECK(last_work().follows(writer));
}

TEST_CASE_METHOD(SeveralStreams, "a variable and the kernels that use it are ordered where one has no stream") {
    k.mark(stream, config, 1);
    const Work user = last_work();
    CHECK(to_vector(k.globals().offset()) == Ints{-7});
    CHECK(last_work().follows(user));

    copy(k.globals().offset(), Ints{3}, other);
    const Work upload = last_work();
    k.mark(nullptr, config, 2);
    CHECK(last_work().follows(upload));
}

TEST_CASE_METHOD(SeveralStreams, "every call with no stream follows each stream that has the memory") {
    const AllowRaces allowed(buffer);
    const GraphExec exec =
        context.capture_executable([&](CaptureScope& scope) { k.step(scope, {}, buffer, buffer, 1); });
    const auto check_follows = [&](Action call) {
        k.step(stream, {}, buffer, buffer, 1);
        const Work writer = last_work();
        k.step(other, {}, buffer, unrelated, 1);
        const Work reader = last_work();
        call();
        CHECK(last_work().follows(writer));
        CHECK(last_work().follows(reader));
    };
    Buffer copied;
    check_follows([&] { buffer.copy_from_host(Ints(4)); });
    check_follows([&] { buffer.fill_zero(); });
    check_follows([&] { buffer.fill_zero(nullptr); });
    check_follows([&] { copied = Buffer::from(context, buffer); });
    check_follows([&] { copy(pitched(buffer, {2, 2}), Ints(4)); });
    check_follows([&] { module.step_with_memory(config, buffer, buffer, 1); });
    check_follows([&] { module.step(config, buffer.data(), buffer.data(), 1); });
    check_follows([&] { exec.launch(); });

    // If the caller gave a stream, ordering it is up to them.
    k.step(stream, {}, buffer, buffer, 1);
    const Work writer = last_work();
    buffer.fill_zero(context.default_stream());
    CHECK_FALSE(last_work().follows(writer));
}

TEST_CASE_METHOD(SeveralStreams, "a stream that was waited for no longer holds up its old memory") {
    k.step(stream, {}, buffer, buffer, 1);
    stream.synchronize();
    k.step(stream, {}, unrelated, unrelated, 1);
    const Work later = last_work();
    CHECK(buffer.to_vector().front() == 1);
    CHECK_FALSE(last_work().follows(later));

    module.step_with_memory(config, unrelated, unrelated, 1);
    const std::size_t waits = driver::count("cuStreamWaitEvent");
    module.step_with_memory(config, unrelated, unrelated, 1);
    CHECK(driver::count("cuStreamWaitEvent") == waits);
}

TEST_CASE_METHOD(SeveralStreams, "work is followed on streams that are gone, foreign, captured or too many") {
    std::optional<Work> earlier;
    const auto add_one = [&](const StreamRef& on) {
        k.step(on, {}, buffer, buffer, 1);
        earlier = last_work();
    };
    Ints values;
    SECTION("gone") {
        add_one(context.create_stream());
        other = context.create_stream();
        values = buffer.to_vector();
    }
    SECTION("foreign and gone") {
        add_one(ForeignStream(context).native);
        values = buffer.to_vector();
    }
    SECTION("captured") {
        add_one(stream);
        CHECK(!stream.capture([&](CaptureScope&) { std::thread([&] { values = buffer.to_vector(); }).join(); }));
    }
    SECTION("foreign, beside a capture") {
        add_one(ForeignStream(context).native);
        CHECK(!stream.capture([&](CaptureScope&) { std::thread([&] { values = buffer.to_vector(); }).join(); }));
    }
    SECTION("too many") {
        std::vector<Stream> streams;
        std::generate_n(std::back_inserter(streams), 70, [&] { return context.create_stream(); });
        add_one(streams.back());
        values = buffer.to_vector();
    }
    CHECK(values == Ints{1, 0, 0, 0});
    CHECK((earlier && last_work().follows(*earlier)));
}

TEST_CASE_METHOD(SeveralStreams, "memory that other code allocated is followed from any pointer into it") {
    const Pushed pushed(context);
    CUdeviceptr address = 0;
    REQUIRE(DRIVER(cuMemAlloc, 3020)(&address, 1024) == CUDA_SUCCESS);
    const DeviceSpan<int> all(reinterpret_cast<int*>(address), 256);
    k.step(stream, {}, buffer, all.data(), 1);
    const Work earlier = last_work();
    static_cast<void>(to_vector(all.subspan(200)));
    CHECK(last_work().follows(earlier));
    CHECK(DRIVER(cuMemFree, 3020)(address) == CUDA_SUCCESS);
}

TEST_CASE_METHOD(SeveralStreams, "more bare pointers than a stream keeps exactly are all followed") {
    std::vector<Buffer> buffers;
    std::generate_n(std::back_inserter(buffers), 2, [&] { return Buffer::zeroes(context, 300); });
    for (std::size_t i = 0; i < 600; ++i) {
        k.step(stream, {}, buffer, buffers[i / 599].data() + i % 300, 1);
    }
    const Work earlier = last_work();
    CHECK(buffers[1].to_vector().back() == 1);
    CHECK(last_work().follows(earlier));
}

TEST_CASE("a set of addresses forgets a freed range, and keeps what overflows as one range") {
    detail::AddressSet set;
    set.add(0x1000);
    set.add(0x3000);
    CHECK_FALSE(set.may_have({0x1001, 0x2fff}));
    set.remove({0x1000, 0x1fff});
    CHECK_FALSE(set.may_have({0x1000, 0x2fff}));
    for (std::uintptr_t address = 0x3000; address < 0x4000; address += 4) {
        set.add(address);
        REQUIRE(set.may_have({address, address}));
    }
    CHECK_FALSE(set.may_have({0x4000, UINTPTR_MAX}));
}

TEST_CASE_METHOD(SeveralStreams, "a texture's launches are followed by calls on its memory") {
    auto surface = Surface<int>::zeroes(context, {4});
    const auto texture = GENERATE(false, true) ? Texture<int>::over(buffer) : Texture<int>::over(buffer.span());
    k.sampled(stream, {}, texture, surface);
    const Work first = last_work();
    buffer.fill_zero();
    CHECK(last_work().follows(first));
    k.sampled(stream, {}, texture, surface);
    const Work second = last_work();
    CHECK(surface.to_vector() == Ints(4));
    CHECK(last_work().follows(second));
}

TEST_CASE_METHOD(SeveralStreams, "stream-ordered memory is freed after every stream that has it") {
    const Stream third = context.create_stream();
    Buffer pooled = Buffer::stream_ordered(stream, 4);
    pooled.fill_zero(stream);
    other.wait(stream.record_event());
    unrelated.fill_zero(third);
    const Work beside = last_work();

    SECTION("a launch") {
        k.step(other, {}, pooled, buffer, 1);
    }
    SECTION("a bare pointer") {
        k.step(other, {}, pooled.data(), buffer, 1);
    }
    SECTION("the default stream") {
        module.step_with_memory(config, pooled, buffer, 1);
    }
    SECTION("a stream that is gone") {
        k.step(other, {}, pooled, buffer, 1);
        other = context.create_stream();
    }
    SECTION("a guard's stream") {
        const StreamAccess<int> guard(pooled, other);
        other.synchronize();
        k.mark(other, config, 1);
    }
    const Work reader = last_work();
    const std::size_t host_waits = driver::count("cuEventSynchronize") + driver::count("cuCtxSynchronize");
    pooled = {};
    CHECK(driver::count("cuEventSynchronize") + driver::count("cuCtxSynchronize") == host_waits);
    CHECK(next_follows(stream, reader));
    CHECK_FALSE(next_follows(stream, beside));
}

TEST_CASE_METHOD(SeveralStreams, "stream-ordered memory of a foreign stream waits only if another foreign one has it") {
    const ForeignStream home(context);
    const ForeignStream visitor(context);
    const bool strays = GENERATE(false, true);
    {
        Buffer pooled = Buffer::stream_ordered(home.native, 4);
        StreamRef(home.native).synchronize();
        k.step(strays ? visitor.native : home.native, {}, buffer, pooled, 1);
    }
    CHECK(driver::count("cuCtxSynchronize") == (strays ? 1 : 0));
    const Work user = last_work();
    CHECK(next_follows(home.native, user));
}

TEST_CASE_METHOD(FreesDoNotWaitForDevice, "a drop waits for a foreign stream that has the memory or the code",
                 only_standin) {
    SECTION("memory") {
        first.k.tiled(ForeignStream(first.context).native, {}, first.buffer);
        first.buffer = {};
    }
    SECTION("by a bare pointer") {
        first.k.tiled(ForeignStream(first.context).native, {}, first.buffer.data());
        first.buffer = {};
    }
    SECTION("of another device") {
        copy(second.buffer, PinnedMemory<int>::zeroes(first.context, 4), ForeignStream(second.context).native);
    }
    SECTION("a module") {
        const RawModule loaded = RawModule::load_file(first.context, built_file("prebuilt.ptx"));
        loaded.function("store").launch(ForeignStream(first.context).native, {}, {first.buffer, 1});
    }
    CHECK_FALSE(driver::is_running(last_work()));
}

TEST_CASE_METHOD(OneDevice, "dropping what no foreign stream has leaves a foreign capture alone") {
    const ForeignStream foreign(context);
    Buffer dropped = make_buffer();
    k.step(foreign.native, {}, buffer, buffer, 1);
    const ForeignCapture capture(foreign.native, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    k.step(foreign.native, {}, buffer, buffer, 1);
    dropped = {};
    CHECK(capture.end() == CUDA_SUCCESS);
}

TEST_CASE_METHOD(OneDevice, "a queued download has written pageable memory when it returns") {
    Ints host(4, 7);
    buffer.copy_to_host(host, stream);
    CHECK_FALSE(driver::is_running(last_work()));
    CHECK(host == Ints(4));
}

TEST_CASE_METHOD(SeveralStreams, "a slow stream does not keep the snapshots of another's uploads", only_standin) {
    unrelated.copy_from_host(Ints(4), other);
    const Work slow = last_work();
    for (int i = 0; i < 20; ++i) {
        buffer.copy_from_host(Ints(4), stream);
        stream.synchronize();
    }
    REQUIRE(driver::is_running(slow));
    CHECK(driver::alive("event") == 1);
}

TEST_CASE_METHOD(FreesDoNotWaitForDevice, "a pool's memory is copied to another device with no peer access",
                 only_standin) {
    Buffer pooled = Buffer::stream_ordered(first.stream, 4);
    pooled.copy_from_host(Ints{1, 2, 3, 4}, first.stream);
    second.stream.wait(first.stream.record_event());
    if (GENERATE(false, true)) {
        copy_peer(second.buffer, pooled, second.stream);
    } else {
        copy_peer(second.buffer, pooled.span(), second.stream);
    }
    const Work peer_copy = last_work();
    CHECK(driver::count("cuMemcpyPeerAsync") == 1);
    pooled = {};
    first.k.mark(first.stream, {}, 0);
    CHECK(last_work().follows(peer_copy));
    CHECK(second.buffer.to_vector() == Ints{1, 2, 3, 4});
}

TEST_CASE_METHOD(FreesDoNotWaitForDevice, "a call with no stream follows another device's work", only_standin) {
    auto managed = ManagedMemory<int>::zeroes(first.context, 4);
    second.k.tiled(second.stream, {}, managed);
    const Work earlier = last_work();
    managed.fill_zero();
    CHECK(last_work().follows(earlier));
}

TEST_CASE("the host's accessors of managed memory wait where a running kernel would crash them", only_standin) {
    const bool is_concurrent = GENERATE(false, true);
    const Machine machine({.has_concurrent_managed_access = is_concurrent});
    Device device;
    auto managed = ManagedMemory<int>::zeroes(device.context, 4);
    const auto check_waits = [&](Action touch) {
        device.k.tiled(device.stream, {}, device.buffer);
        touch();
        CHECK(driver::is_running(last_work()) == is_concurrent);
    };
    check_waits([&] { managed[0] = 1; });
    check_waits([&] { *managed.begin() = 2; });
    check_waits([&] { CHECK(*std::as_const(managed).data() == 2); });

    const std::size_t calls = driver::calls().size();
    std::ranges::fill(managed, managed[0]);
    CHECK(driver::calls().size() == calls);
}

} // namespace cubind::test
