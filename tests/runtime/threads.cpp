// On the stand-in these run under ThreadSanitizer. Catch2's assertions are not thread-safe, so threads report through
// exceptions.

#include "child.hpp"
#include "fixture.hpp"

#include <algorithm>
#include <functional>
#include <latch>
#include <thread>

namespace cubind::test {
namespace {

constexpr int thread_count = 8;
constexpr int rounds = 25;

/// Runs `body(thread, round)` on fresh threads that start at once, and checks that none throws.
void on_threads(const std::function<void(int, int)>& body) {
    Lines errors(thread_count);
    std::latch start(thread_count);
    {
        std::vector<std::jthread> threads;
        threads.reserve(thread_count);
        for (int thread = 0; thread < thread_count; ++thread) {
            threads.emplace_back([&, thread] {
                start.arrive_and_wait();
                try {
                    for (int round = 0; round < rounds; ++round) {
                        body(thread, round);
                        std::this_thread::yield();
                    }
                } catch (const std::exception& error) {
                    errors[static_cast<std::size_t>(thread)] = error.what();
                }
            });
        }
    }
    CHECK(errors == Lines(thread_count));
}

} // namespace

TEST_CASE_METHOD(OneDevice, "the sanitizer sees a race through the stand-in's lock", only_standin) {
    if (is_child()) {
        int raced = 0;
        on_threads([&](int, int) {
            k.mark(stream, config, 1);
            ++raced;
        });
        return;
    }
    const ChildResult child = run_as_child();
    CHECK(child.status != 0);
    CHECK_CONTAINS(child.output, "data race");
}

TEST_CASE_METHOD(Machine, "threads create and drop the first and last handles at once") {
    on_threads([](int thread, int) {
        const Device device;
        device.k.function("mark").launch(device.stream, {}, {thread});
    });
    CHECK(marks().size() == thread_count * rounds);
}

TEST_CASE_METHOD(Machine, "threads share one load of a module and of its kernels") {
    const Context context = Context::create(0);
    on_threads([&](int thread, int) {
        const auto k = probe::Kernels::create(context);
        k.mark(nullptr, {}, thread);
        static_cast<void>(k.module().raw().kernels());
        static_cast<void>(k.module().raw().artifact());
    });
    CHECK(driver::count("cuModuleLoadDataEx") == 1);
    CHECK(driver::count("cuModuleGetFunction") == 1);
}

TEST_CASE_METHOD(OneDevice, "threads that want different shared memory never lower the limit") {
    on_threads([&](int thread, int round) {
        const auto bytes = static_cast<std::size_t>(thread % 2 == 0 ? 4 : 65536 + 1024 * (round + thread));
        k.tiled(stream, {.shared_bytes = bytes}, buffer);
    });
    CHECK(driver::launches().size() == thread_count * rounds);
}

TEST_CASE_METHOD(OneDevice, "no capture fails while other threads allocate and free") {
    on_threads([&](int thread, int round) {
        const Stream own = context.create_stream();
        const auto churn = [&] {
            auto tracked = TrackedMemory<int>::from(context, {round});
            k.step(own, config, tracked, Buffer::stream_ordered(own, 1), 0);
            tracked.copy_to_host(PinnedMemory<int>::zeroes(context, 1), own);
            own.synchronize();
        };
        if (thread % 2 == 0) {
            churn();
            return;
        }
        context
            .capture_executable(CaptureMode::Global,
                                [&](CaptureScope& scope) {
                                    k.mark(scope, config, thread);
                                    // So that some always falls inside a capture, however threads are scheduled.
                                    std::thread(churn).join();
                                })
            .launch(own);
    });
    CHECK(marks().size() == thread_count / 2 * rounds);
    CHECK(driver::alive("memory") == 1);
}

// Any thread's launch may get any other's buffer, so `CUBIND_DEBUG=races` would report these.
TEST_CASE_METHOD(Unobserved, "threads launch and update a graph that another captured") {
    GraphNode node;
    GraphExec exec = stream.capture_executable([&](CaptureScope& scope) { node = k.tiled(scope, config, buffer); });
    on_threads([&](int, int) {
        k.tiled({exec, node}, config, make_buffer());
        exec.launch(context.create_stream());
    });
    CHECK(driver::launches().size() == thread_count * rounds);
}

TEST_CASE_METHOD(OneDevice, "threads' writes to tracked memory fall in one order") {
    auto tracked = TrackedMemory<int>::zeroes(context, 1);
    std::vector<Replay> replays;
    replays.reserve(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) {
        replays.emplace_back(context.create_stream());
    }
    on_threads([&](int thread, int round) {
        k.step(context.create_stream(), config, buffer, tracked, round);
        replays[static_cast<std::size_t>(thread)].run(
            [&](CaptureScope& scope) { k.step(scope, config, buffer, tracked, round); });
    });
    const std::vector<Work> writes = driver::launches();
    CHECK(writes.size() == 2 * thread_count * rounds);
    const auto overlap = [](const Work& earlier, const Work& later) { return !later.follows(earlier); };
    CHECK((std::adjacent_find(writes.begin(), writes.end(), overlap) == writes.end()));
}

} // namespace cubind::test
