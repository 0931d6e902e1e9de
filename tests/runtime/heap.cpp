#include "fixture.hpp"

namespace cubind::test {
namespace {

std::size_t allocations_in(Action action) {
    const std::size_t before = driver::heap_allocations();
    action();
    return driver::heap_allocations() - before;
}

} // namespace

TEST_CASE_METHOD(Unobserved, "a warm launch allocates nothing") {
    const auto on_streams = [&] {
        k.step(stream.native_handle(), config, buffer.data(), buffer.data(), 1);
        k.step(stream, {.shared_bytes = 65536, .cluster = Dim3{}}, buffer, buffer, 1);
        module.step_with_memory_on(config, stream, buffer, buffer, 1);
    };
    const auto with_no_stream = [&] {
        k.step(nullptr, config, buffer.data(), buffer.data(), 1);
        k.step(nullptr, config, buffer, buffer, 1);
        module.step(config, buffer.data(), buffer.data(), 1);
    };
    CHECK(allocations_in(on_streams) > 0);
    CHECK(allocations_in(on_streams) == 0);
    with_no_stream();
    CHECK(allocations_in(with_no_stream) == 0);
}

TEST_CASE_METHOD(Unobserved, "a warm replay allocates nothing even while the device lags") {
    const bool device_keeps_up = GENERATE(true, false);
    const unsigned pairs = GENERATE(1U, 32U);
    const Order order = GENERATE(Order::Sequential, Order::ByData);
    Replay replay(stream, {.order = order, .patching = pairs == 1 ? Patching::Automatic : Patching::Device});
    Buffer other = make_buffer();
    auto tracked = TrackedMemory<int>::zeroes(context, 1);
    int value = 0;
    const auto run = [&](int runs) {
        for (int i = 0; i < runs; ++i) {
            std::swap(buffer, other);
            replay.run([&](CaptureScope& scope) {
                other.fill_zero(scope);
                scope.foreign(std::tuple(pairs, 0.5), [&](StreamRef side) { k.mark(side, config, 0); });
                for (unsigned pair = 0; pair < pairs; ++pair) {
                    k.step(scope, config, buffer, other, ++value);
                    k.step(scope, config, other, tracked, ++value);
                }
            });
            if (device_keeps_up) {
                driver::finish_work();
            }
        }
    };
    // The key of the foreign work is checked in run 32, and next in run 64.
    CHECK(allocations_in([&] { run(32); }) > 0);
    CHECK(allocations_in([&] { run(31); }) == 0);
    CHECK(replay.counters().patched_nodes == 62 * (2 * pairs + 1));
    CHECK(replay.runs_patched_on_device() == (pairs == 1 ? 0 : 62));
}

} // namespace cubind::test
