#include "fixture.hpp"

#include <indirect.hpp>

namespace cubind::test {
namespace {

/// A real device keeps its limits from one test to the next.
struct DeviceLimits : OneDevice {
    DeviceLimits() = default;
    DeviceLimits(const DeviceLimits&) = delete;
    DeviceLimits& operator=(const DeviceLimits&) = delete;
    ~DeviceLimits() {
        const Pushed current(context);
        DRIVER(cuCtxSetLimit, 3010)(CU_LIMIT_STACK_SIZE, first_stack_limit);
    }

    /// Each call takes about 100 bytes.
    void recurse(const Queue& queue, int depth) { other.recurse(queue, {}, buffer.span(), depth); }
    [[nodiscard]] bool reached(int depth) const { return !driver::is_real() || buffer.to_vector().front() == depth; }

    indirect::Kernels other = indirect::Kernels::create(context);
    std::size_t first_stack_limit = context.stack_limit();
};

TEST_CASE_METHOD(DeviceLimits, "the first launch of a kernel that recurses raises the stack limit, in a capture too") {
    other.through_struct(stream, {}, {buffer.data()}, 1);
    CHECK(context.stack_limit() == first_stack_limit);
    if (GENERATE(false, true)) {
        stream.capture_executable([&](CaptureScope& scope) { recurse(scope, 100); }).launch(stream);
    } else {
        recurse(stream, 100);
    }
    CHECK(context.stack_limit() == 16384);
    CHECK(reached(100));
}

TEST_CASE_METHOD(DeviceLimits, "a stack limit that was set stays as it is") {
    context.set_stack_limit(4096);
    recurse(stream, 25);
    CHECK(context.stack_limit() == 4096);
    CHECK(reached(25));
    CHECK_ERROR(context.set_stack_limit(1 << 20), InvalidArgument, "stack limit", "1048576", "512 KiB");
}

TEST_CASE("the stack takes no more than an eighth of the free memory", only_standin) {
    // The stand-in runs 8,192 threads at once.
    const Machine machine({.memory_bytes = std::size_t{330} << 20U});
    Device device;
    indirect::Kernels::create(device.context).recurse(device.stream, {}, device.buffer.span(), 1);
    CHECK(device.context.stack_limit() == 5120);
}

TEST_CASE_METHOD(DeviceLimits, "a fault names the stack if a kernel has recursed", only_standin) {
    recurse(stream, 1);
    standin::fault(0);
    CHECK_ERROR(stream.synchronize(), ContextLost, "set_stack_limit");
}

TEST_CASE_METHOD(OneDevice, "the heap limit can be set") {
    const std::size_t first = context.heap_limit();
    context.set_heap_limit(first + (32U << 20U));
    CHECK(context.heap_limit() == first + (32U << 20U));
    context.set_heap_limit(first);
}

TEST_CASE_METHOD(OneDevice, "a kernel's preferred shared memory is set for all its handles") {
    CHECK(!k.function("mark").attributes().preferred_shared_percent);
    k.function("mark").set_preferred_shared_percent(100);
    CHECK(k.function("mark").attributes().preferred_shared_percent == 100U);
    CHECK(!k.function("step").attributes().preferred_shared_percent);
    CHECK_ERROR(k.function("mark").set_preferred_shared_percent(101), InvalidArgument, "mark", "101");
    k.function("mark").set_preferred_shared_percent(std::nullopt);
    CHECK(!k.function("mark").attributes().preferred_shared_percent);
}

} // namespace
} // namespace cubind::test
