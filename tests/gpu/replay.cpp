#include "gpu/fixture.hpp"

#include <cudaTypedefs.h>

namespace cubind::test {
namespace {

TEST_CASE_METHOD(Probes, "work on other memory runs side by side under ByData, and only then") {
    const Order order = GENERATE(Order::Sequential, Order::ByData);
    k.preload();
    // The kernels share a flag behind cubind's back: each is given an empty range of it.
    auto flag = DeviceMemory<int>::zeroes(context, 2);
    Replay(stream, {.order = order}).run([&](CaptureScope& scope) {
        k.await_flag(scope, one, flag.slice(0, 0), out, 100);
        k.raise_flag(scope, one, flag.slice(0, 1));
    });
#ifdef EVERY_MODULE_IS_CHECKED
    check_error(ErrorCode::OutOfBounds, {"probes::await_flag read flag[0]"}, [&] { return result(); });
#else
    CHECK(result() == (order == Order::ByData ? 1 : -1));
#endif
}

TEST_CASE_METHOD(Probes, "foreign work that allocates is patched like other work") {
    const auto allocate = reinterpret_cast<PFN_cuMemAllocAsync_v11020>(driver_function("cuMemAllocAsync", 11020));
    const auto release = reinterpret_cast<PFN_cuMemFreeAsync_v11020>(driver_function("cuMemFreeAsync", 11020));
    Replay replay(stream);
    for (const int value : {1, 10}) {
        replay.run([&](CaptureScope& scope) {
            scope.foreign(0, [&](StreamRef side) {
                CUdeviceptr scratch = 0;
                REQUIRE(allocate(&scratch, sizeof(int), side.native_handle()) == CUDA_SUCCESS);
                k.slow_copy(side, one, out.data(), reinterpret_cast<int*>(scratch), 1, 100, 0);
                k.slow_copy(side, one, reinterpret_cast<int*>(scratch), out.data(), 1, 0, 0);
                REQUIRE(release(scratch, side.native_handle()) == CUDA_SUCCESS);
            });
            k.slow_copy(scope, one, out, out, 1, value, 0);
        });
    }
    CHECK(result() == 211);
    CHECK((replay.counters().patched == 1 || std::getenv("CUBIND_DEBUG") != nullptr));
}

TEST_CASE_METHOD(Probes, "runs that are patched on the device queue up behind a slow kernel") {
    constexpr int length = 1000;
    k.preload();
    Replay replay(stream, {.patching = Patching::Device});
    const auto add = [&](int value) {
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < length; ++i) {
                k.slow_copy(scope, one, out, out, 1, value, 0);
            }
        });
    };
    add(1);
    k.slow_copy(stream, one, out, out, 1, 0, 20);
    for (const int value : {10, 100, 100, 1000}) {
        add(value);
    }
    CHECK(replay.runs_patched_on_device() == 4);
    CHECK(result() == 1211 * length);
}

TEST_CASE_METHOD(Probes, "patches from the device outlast a change of the context's limits") {
    Replay replay(stream, {.patching = Patching::Device});
    const auto add = [&](int value) {
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < 100; ++i) {
                k.slow_copy(scope, one, out, out, 1, value, 0);
            }
        });
        return result();
    };
    CHECK(add(1) == 100);
    CHECK(add(1) == 100);
    CHECK(add(2) == 200);
    const CurrentContext current(context);
    const auto set_limit = reinterpret_cast<PFN_cuCtxSetLimit_v3010>(driver_function("cuCtxSetLimit", 3010));
    for (const std::size_t stack_bytes : {8192U, 1024U}) {
        REQUIRE(set_limit(CU_LIMIT_STACK_SIZE, stack_bytes) == CUDA_SUCCESS);
        CHECK(add(2) == 200);
    }
    CHECK(replay.runs_patched_on_device() == 4);
}

TEST_CASE_METHOD(Probes, "a buffer dropped in a replayed callback outlives the launch") {
    Replay(stream).run([&](CaptureScope& scope) {
        const auto temporary = DeviceMemory<int>::from(context, Ints(4 << 20, 7));
        k.slow_copy(scope, one, temporary.data(), out.data(), 1, 1, 5);
    });
    CHECK(result() == 8);
}

} // namespace
} // namespace cubind::test
