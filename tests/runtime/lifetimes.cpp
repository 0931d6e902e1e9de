// What waits before it is freed, and what happens to a handle whose object is gone.

#include "fixture.hpp"

#include <thread>

namespace cubind::test {
namespace {

struct FreesDoNotWait {
    Machine machine{{.frees_wait = false}};
    Device first{0};
};

template <class Handle, class Use>
void check_moved_from(Handle handle, const Use& use) {
    {
        const Handle taken = std::move(handle);
    }
    CHECK_ERROR(use(handle), InvalidArgument, "moved from"); // NOLINT(bugprone-use-after-move): that is the test
}

} // namespace

TEST_CASE_METHOD(FreesDoNotWait, "dropping memory or code waits for running work whatever the driver does") {
    std::optional<Stream> other = first.context.create_stream();
    const StreamRef stream = GENERATE(0, 1) == 0 ? first.context.default_stream() : StreamRef(*other);
    first.k.tiled(stream, {}, first.buffer.data());
    const Work work = last_work();
    REQUIRE(driver::is_running(work));

    SECTION("device memory") {
        first.buffer = {};
    }
    SECTION("after its stream") {
        other.reset();
        first.buffer = {};
    }
    SECTION("while its stream is captured") {
        const auto drop_elsewhere = [&](CaptureScope&) { std::thread([&] { first.buffer = {}; }).join(); };
        CHECK((other && !other->capture(drop_elsewhere)));
    }
    SECTION("pinned memory") {
        static_cast<void>(PinnedMemory<int>::zeroes(first.context, 1));
    }
    SECTION("a module") {
        static_cast<void>(RawModule::load_file(first.context, built_file("prebuilt.ptx")));
    }
    CHECK(!driver::is_running(work));
}

TEST_CASE("pinned memory waits for the other devices that have used it", only_standin) {
    const Machine machine({.devices = {90, 90}, .frees_wait = false});
    const Device first(0);
    Device second(1);
    second.buffer.copy_from_host(PinnedMemory<int>::zeroes(first.context, 4), second.stream);
    CHECK(!driver::is_running(last_work()));
}

TEST_CASE_METHOD(OneDevice, "an upload is done with a pageable source when it returns") {
    const Ints small{1, 2, 3, 4};
    buffer.copy_from_host(small, stream);
    CHECK(driver::is_running(last_work()));
    // The driver reads a copy of ours, which must still be there.
    CHECK(last_work().source != small.data());
    CHECK(std::memcmp(last_work().source, small.data(), sizeof(int) * small.size()) == 0);

    const Buffer large = Buffer::from(stream, Ints(300'000));
    CHECK(!driver::is_running(last_work()));

    const auto pinned = PinnedMemory<int>::zeroes(context, 4);
    buffer.copy_from_host(std::span(pinned.data(), 4), stream);
    CHECK(last_work().source == pinned.data());
    CHECK(driver::is_running(last_work()));
}

TEST_CASE_METHOD(OneDevice, "every handle refuses to be used after a move") {
    Graph graph = context.create_graph();
    const auto function = [&] { return RawModule::load_file(context, built_file("prebuilt.ptx")).function("store"); };
    check_moved_from(function(), [](const Function& moved) { return moved.info(); });
    check_moved_from(function(), [](const Function& moved) { return moved.attributes(); });
    check_moved_from(function(), [](const Function& moved) { return moved.native_handle(); });
    check_moved_from(function(), [](const Function& moved) { moved.launch({}, {nullptr, 1}); });
    check_moved_from(context, [](const Context& moved) { moved.synchronize(); });
    check_moved_from(k, [](const probe::Kernels& moved) { moved.mark(nullptr, {}, 1); });
    check_moved_from(k.module().raw(), [](const RawModule& moved) { moved.preload(); });
    check_moved_from(context.create_stream(), [&](const Stream& moved) { buffer.fill_zero(moved); });
    check_moved_from(stream.record_event(), [](const Event& moved) { moved.synchronize(); });
    check_moved_from(context.create_graph(), [&](Graph& moved) { buffer.fill_zero({moved, {}}); });
    check_moved_from(graph.instantiate(), [](const GraphExec& moved) { moved.launch(); });
    check_moved_from(GraphRef(graph), [](const GraphRef& moved) { return moved.to_dot(); });
    check_moved_from(Replay(stream), [](const Replay& moved) { return moved.counters(); });
    check_moved_from(make_buffer(), [](const Buffer& moved) { return moved.context(); });
}

TEST_CASE_METHOD(OneDevice, "every result that ends the use of the device is a lost context") {
    const int result = GENERATE(4, 226, 700, 709, 721, 810, 911);
    driver::fail_next("cuLaunchKernel", result);
    CHECK_ERROR(k.mark(stream, config, 1), ContextLost);
}

TEST_CASE_METHOD(Unobserved, "a free leaves alone the stream that another thread captures") {
    Buffer dropped = make_buffer();
    k.mark(stream, config, 1);
    const Work running = last_work();
    static_cast<void>(stream.capture([&](CaptureScope&) {
        const std::size_t questions = driver::count("cuStreamGetCaptureInfo");
        const std::size_t records = driver::count("cuEventRecord");
        std::thread([&] { dropped = {}; }).join();
        // Only the default stream is asked about, before and after it gets its event.
        CHECK(driver::count("cuStreamGetCaptureInfo") == questions + 2);
        CHECK(driver::count("cuEventRecord") == records + 1);
    }));
    CHECK(!driver::is_running(running));
}

} // namespace cubind::test
