#include "support/errors.hpp"

#include <case_lengths.hpp>
#include <cubind/replay.hpp>
#include <cubind/surface.hpp>
#include <cubind/testing.hpp>
#include <cubind/texture.hpp>

namespace cubind::test {
namespace {

struct Shapes {
    /// The start of the pool.
    [[nodiscard]] MemoryRef<float> first(std::size_t length) { return pool.slice(0, length); }
    /// Apart from any `first`.
    [[nodiscard]] MemoryRef<float> other(std::size_t length) { return pool.slice(8192, length); }

    /// Nothing may have reached the device.
    void check_refused(const std::string& message, const std::function<void()>& launch) {
        const std::size_t before = device.launches().size();
        check_error(ErrorCode::OutOfBounds, {message}, launch);
        CHECK(device.launches().size() == before);
    }

    /// `launch` passes with this length, twice, and is refused with one element fewer.
    void check_needs(std::size_t length, const std::string& message,
                     const std::function<void(MemoryRef<float>)>& launch) {
        launch(first(length));
        check_refused(message, [&] { launch(first(length - 1)); });
        launch(first(length));
    }

    testing::FakeDevice device;
    Context context = Context::create(0);
    Stream stream = context.create_stream();
    case_lengths::Kernels k = case_lengths::Kernels::create(context);
    DeviceMemory<float> pool = DeviceMemory<float>::zeroes(context, 16384);
    DeviceMemory<int> ints = DeviceMemory<int>::zeroes(context, 64);
};

TEST_CASE_METHOD(Shapes, "a refusal names the kernel, the parameter, the index, the length and the numbers") {
    CHECK(std::string(error_of([&] { k.guarded(stream, {4, 256}, other(1024), first(1000), 1024); }).what()) ==
          "cannot launch case_lengths::guarded<<<4, 256>>>: with n = 1024 it writes out[1023], and 'out' has 1000 "
          "elements");
    check_refused("with first = 0 it reads in[-1], and 'in' has 8 elements",
                  [&] { k.difference(stream, {1, 8}, first(8), other(8), 0); });
    auto bytes = DeviceMemory<char>::uninitialized(context, 16);
    const DeviceSpan<char> huge(bytes.span().data(), std::size_t{1} << 33U);
    check_refused("it writes bytes[-2147483648]", [&] { k.wrapping(stream, {1, 3}, huge, 1U << 30U); });
}

TEST_CASE_METHOD(Shapes, "a buffer of just the needed length passes, and one element fewer is refused") {
    check_needs(1000, "reads in[999]", [&](auto in) { k.guarded(stream, {4, 256}, in, other(1000), 1000); });
    check_needs(512, "writes out[511]", [&](auto out) { k.guarded(stream, {2, 256}, other(1000), out, 1000); });
    for (const int n : {1, 100, 385, 1537, 5003}) {
        const auto length = static_cast<std::size_t>(n);
        const std::string last = "values[" + std::to_string(n - 1) + "]";
        check_needs(length, last, [&](auto values) { k.strided(stream, {3, 128}, values, length); });
        check_needs(length, last, [&](auto values) { k.unrolled(stream, {3, 128}, values, n); });
    }
    for (const int depth : {1, 4, 7}) {
        const LaunchConfig config{{2, 3}, {8, 4}};
        const auto size = static_cast<std::size_t>(depth);
        check_needs(10 * size, "with m = 10, n = 13 and k = ", [&](auto a) {
            k.product(stream, config, a, other(999), other(999), 10, 13, depth);
        });
        check_needs(13 * size, "reads b[",
                    [&](auto b) { k.product(stream, config, other(999), b, other(999), 10, 13, depth); });
        check_needs(130, "writes c[129]",
                    [&](auto c) { k.product(stream, config, other(999), other(999), c, 10, 13, depth); });
    }
    check_needs(37, "reads bias[36]", [&](auto bias) { k.add_bias(stream, {2, 128}, other(185), bias, 5, 37); });
    check_needs(128, "writes values[127]", [&](auto values) { k.clear_wide(stream, {1, 32}, values); });
    check_needs(32, "writes out[31]", [&](auto out) { k.gather(stream, {1, 32}, other(1), ints, out); });
    check_needs(32, "reads bias[31]", [&](auto bias) { k.optional(stream, {1, 32}, bias, other(32)); });
    k.optional(stream, {1, 32}, nullptr, other(32));
}

TEST_CASE_METHOD(Shapes, "a span is held to its length, inside a struct too") {
    check_refused("with values.size() = 8 it writes values[8]", [&] { k.past_span(stream, {1, 32}, first(8)); });
    const auto in_struct = [&](std::size_t length) {
        k.in_struct(stream, {1, 32}, {20, {{}, pool.span().subspan(0, length)}});
    };
    in_struct(20);
    check_refused("with given.count = 20 it writes given.planes[1][19], and 'given.planes[1]' has 19 elements",
                  [&] { in_struct(19); });
}

TEST_CASE_METHOD(Shapes, "a misaligned argument is refused, and so is too little shared memory") {
    check_refused("it writes 16 bytes of 'values' at a time, from an address that is not a multiple of 16",
                  [&] { k.clear_wide(stream, {1, 32}, pool.slice(1, 128)); });
    k.clear_rows(stream, {3, 2}, pool, 12);
    k.clear_rows(stream, {1, 2}, pool, 10);
    check_refused("with width = 10 it writes 16 bytes", [&] { k.clear_rows(stream, {3, 2}, pool, 10); });
    k.reverse(stream, {1, 64, 256}, pool);
    check_refused("byte 255 of the shared array 'staged', and shared_bytes is 252",
                  [&] { k.reverse(stream, {1, 64, 252}, pool); });
    k.tiled(stream, {1, 64}, pool);
    check_refused("it writes byte 259 of the shared array 'tile', which has 256 bytes",
                  [&] { k.tiled(stream, {1, 65}, pool); });
}

TEST_CASE_METHOD(Shapes, "what is not certain passes, and so does a raw pointer") {
    k.guarded(stream, {4, 256}, pool, pool.span().data() + 16000, 1024);
    k.guarded(stream, {0, 256}, first(1), other(1), 1024);
    k.counted_on_device(stream, {1, 32}, ints, first(1));
    k.stops_at_zero(stream, {1, 32}, ints, first(1), 1000);
    k.asserts(stream, {1, 32}, first(8), 8);
    k.leaves_in_call(stream, {1, 32}, first(8), 8);
    k.distance(stream, {1, 4}, first(4), pool.slice(100, 4), other(4));
    k.last_less_first(stream, {1, 1}, first(4), pool.slice(4, 0), other(1));
    CHECK(device.launches().size() == 7);
}

TEST_CASE_METHOD(Shapes, "every queue refuses an overrun, by name too") {
    const auto launch = [&](const Queue& queue, int n) {
        return k.guarded(queue, {4, 256}, other(1024), first(1000), n);
    };
    Graph graph = context.create_graph();
    const GraphNode node = launch({graph, {}}, 1000);
    GraphExec exec = graph.instantiate();
    Replay replay(stream);
    replay.run([&](CaptureScope& scope) { launch(scope, 1000); });
    check_refused("out[1000]", [&] { launch({graph, {node}}, 1001); });
    check_refused("out[1001]", [&] { launch({exec, node}, 1002); });
    check_refused("out[1002]", [&] { replay.run([&](CaptureScope& scope) { launch(scope, 1003); }); });
    check_refused("out[1003]", [&] {
        (void)stream.capture(CaptureMode::Relaxed, [&](CaptureScope& scope) { launch(scope, 1004); });
    });
    check_refused("out[1004]",
                  [&] { k.function("guarded").launch(stream, {4, 256}, {other(1024), first(1000), 1005}); });
}

TEST_CASE_METHOD(Shapes, "work is ordered by what its code does to an argument, whatever its const says") {
    const auto edges_after = [&](const std::function<void(CaptureScope&)>& second) {
        Replay replay(stream, {.order = Order::ByData});
        replay.run([&](CaptureScope& scope) {
            k.guarded(scope, {1, 32}, first(32), other(32), 32);
            second(scope);
        });
        return replay.to_dot().find(" -> ") != std::string::npos;
    };
    CHECK_FALSE(
        edges_after([&](CaptureScope& scope) { k.gather(scope, {1, 32}, first(32), ints, pool.slice(100, 32)); }));
    CHECK(edges_after([&](CaptureScope& scope) { k.casts_const_away(scope, {1, 1}, first(32), nullptr); }));
}

TEST_CASE_METHOD(Shapes, "a texture or a surface of another rank or type than the code uses is refused") {
    using Bytes = Texture<unsigned char>;
    auto canvas = Surface<float>::zeroes(context, {2, 2});
    const auto check_mismatch = [&](const std::string& message, const auto& image, Surface<float>& surface) {
        check_error(ErrorCode::ArgumentMismatch, {message}, [&] { k.sample(stream, {1, 1}, image, surface); });
    };
    k.sample(stream, {1, 1}, Texture<float>::uninitialized(context, {2, 2}), canvas);
    k.sample(stream, {1, 1}, Bytes::uninitialized(context, {2, 2}, {.normalized_values = true}), canvas);
    check_mismatch("uses parameter 'image' as 2-D floats, and what it was given is 1-D integers",
                   Bytes::uninitialized(context, {4}), canvas);
    check_mismatch("normalized_values", Bytes::uninitialized(context, {2, 2}), canvas);
    auto volume = Surface<float>::zeroes(context, {2, 2, 2});
    check_mismatch("uses parameter 'canvas' as 2-D, and what it was given is 3-D",
                   Texture<float>::uninitialized(context, {2, 2}), volume);
    CHECK(device.launches().size() == 2);
}

TEST_CASE_METHOD(Shapes, "a kernel with no wait of its own can be a dependent launch") {
    k.guarded(stream, {.dependent_launch = true}, first(1), other(1), 1);
    CHECK(device.launches().back().config.dependent_launch);
}

} // namespace
} // namespace cubind::test
