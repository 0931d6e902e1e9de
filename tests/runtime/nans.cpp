#include "fixture.hpp"
#include "support/debugging.hpp"

#include <writers.hpp>

#include <cmath>

namespace cubind::test {
namespace {

constexpr std::uint64_t float_nan = 0x7fc0'0000;
constexpr std::uint64_t float_infinity = 0x7f80'0000;

struct Scanned : DebugMode, OneDevice {
    explicit Scanned(const char* modes = "nan") : DebugMode(modes) {}

    GraphNode put(const Queue& queue, MemoryRef<float> memory, std::size_t index, std::uint64_t bits) const {
        return w.put<float>(queue, {1, 1}, memory, index, bits, 4);
    }

    /// What the next wait throws, or nothing.
    [[nodiscard]] std::string finding() const {
        try {
            stream.synchronize();
            return {};
        } catch (const Error& error) {
            CHECK(error.code() == ErrorCode::NotFinite);
            return error.what();
        }
    }

    /// Whether each value is reported, in a buffer that starts and ends inside a block of 16 bytes.
    template <class T>
    [[nodiscard]] std::string which_are_found(unsigned size, std::initializer_list<std::uint64_t> values) const {
        auto bytes = DeviceMemory<char>::zeroes(context, 64 * size);
        const DeviceSpan<char> part(bytes.data() + size, 62 * size);
        std::string found;
        for (const std::uint64_t bits : values) {
            fill_zero(bytes, stream);
            w.put<T>(stream, {1, 1}, reinterpret_cast<T*>(part.data()), 61, bits, size);
            const std::string text = finding();
            found += text.empty() ? "-" : (text.find("at out[61] ") != std::string::npos ? "x" : text);
        }
        return found;
    }

    writers::Kernels w = writers::Kernels::create(context);
    DeviceMemory<float> floats = DeviceMemory<float>::zeroes(context, 3000);
    DeviceMemory<float> more = DeviceMemory<float>::zeroes(context, 8);
};

} // namespace

TEST_CASE("each floating type has its own NaNs and infinities") {
    const auto [modes, usual, of_e4m3] = GENERATE(table<const char*, std::string, std::string>(
        {{"nan", "---xx", "---xx"}, {"inf", "-xx--", "-----"}, {"nan,inf", "-xxxx", "---xx"}}));
    const Scanned on(modes);
    // The largest finite value, the two infinities, the smallest NaN and the largest negative one.
    CHECK(on.which_are_found<double>(8, {0x7fef'ffff'ffff'ffff, 0x7ff0ULL << 48U, 0xfff0ULL << 48U,
                                         (0x7ff0ULL << 48U) + 1, UINT64_MAX}) == usual);
    CHECK(on.which_are_found<float>(4, {0x7f7f'ffff, 0x7f80'0000, 0xff80'0000, 0x7f80'0001, 0xffff'ffff}) == usual);
    CHECK(on.which_are_found<__half>(2, {0x7bff, 0x7c00, 0xfc00, 0x7c01, 0xffff}) == usual);
    CHECK(on.which_are_found<__nv_bfloat16>(2, {0x7f7f, 0x7f80, 0xff80, 0x7f81, 0xffff}) == usual);
    CHECK(on.which_are_found<__nv_fp8_e5m2>(1, {0x7b, 0x7c, 0xfc, 0x7d, 0xff}) == usual);
    CHECK(on.which_are_found<__nv_fp8_e4m3>(1, {0x7e, 0x7c, 0xfe, 0x7f, 0xff}) == of_e4m3);
    CHECK(on.which_are_found<int>(4, {0x7f80'0000, 0xffff'ffff}) == "--");
}

TEST_CASE_METHOD(Scanned, "a NaN is found at either end of a slice, wherever that lies") {
    const std::size_t first = GENERATE(range(0U, 4U));
    const std::size_t count = GENERATE(1U, 2U, 7U);
    for (const std::size_t index : {std::size_t{0}, count - 1}) {
        CAPTURE(first, count, index);
        floats.fill_zero(stream);
        put(stream, floats.slice(first, count), index, float_nan);
        CHECK_CONTAINS(finding(), "at out[" + std::to_string(index) + "]");
    }
}

TEST_CASE_METHOD(Scanned, "only the first kernel to leave a NaN is named, and not for one that was there") {
    Floats garbage(floats.size(), NAN);
    garbage[2001] = 0;
    copy(floats, garbage, stream);
    put(stream, floats, 0, 0);
    put(stream, floats, 1, float_nan);
    put(stream, floats, 2, float_infinity);
    CHECK(finding().empty());

    const GraphExec exec = context.capture_executable([&](CaptureScope& scope) {
        put(scope, floats.slice(1, 2500), 2000, float_nan);
        put(scope, more, 3, float_nan);
    });
    exec.launch(stream);
    CHECK_CONTAINS(finding(), "writers::put<float> is the first to leave a NaN in 'out', at out[2000] (out = 0x");
    CHECK(finding().empty());

    // A launch throws it too, for a program that never waits.
    put(stream, floats, 0, float_nan);
    CHECK_ERROR(k.mark(stream, config, 1), NotFinite, "at out[0]");
    CHECK(marks().empty());
}

TEST_CASE("with nan and inf, an infinity that turns into a NaN is reported, and with sync by its launch") {
    Scanned on("sync,nan,inf");
    CHECK_ERROR(on.put(on.stream, on.more, 5, float_infinity), NotFinite, "leave an infinity in 'out', at out[5]");
    CHECK_ERROR(on.put(on.stream, on.more, 5, float_nan), NotFinite, "leave a NaN in 'out', at out[5]");
}

TEST_CASE("with continue, a NaN is printed by a wait as by a launch, and neither throws") {
    Scanned on("nan,continue");
    on.put(on.stream, on.more, 5, float_nan);
    CHECK_CONTAINS(stderr_of([&] { CHECK(on.finding().empty()); }), "at out[5]");
    on.put(on.stream, on.more, 6, float_nan);
    CHECK_CONTAINS(stderr_of([&] { on.put(on.stream, on.more, 0, 0); }), "at out[6]");
}

TEST_CASE_METHOD(Scanned, "NaNs are found behind untyped pointers, in structs and in any of many outputs") {
    w.put_untyped(stream, {1, 1}, more, 6, NAN);
    CHECK_CONTAINS(finding(), "at out[6]");
    auto halves = DeviceMemory<__half>::zeroes(context, 4);
    const writers::Outputs outputs{floats.span(), halves.data()};
    w.put_in_fields(stream, {1, 1}, outputs, 1, NAN, 0);
    CHECK_CONTAINS(finding(), "at outputs.values[1]");
    w.put_in_fields(stream, {1, 1}, outputs, 2, 0, 0x7e00);
    CHECK_CONTAINS(finding(), "at outputs.more[2]");

    const auto one = [&](std::size_t index) { return floats.slice(10 + index, 1); };
    w.put_in_five(stream, {1, 1}, one(0), one(1), one(2), one(3), one(4), 1, NAN);
    CHECK_CONTAINS(finding(), "at e[0]");
    w.put_in_five(stream, {1, 1}, one(0), one(1), one(2), one(3), one(4), 4, NAN);
    CHECK_CONTAINS(finding(), "at b[0]");
}

TEST_CASE_METHOD(Scanned, "a raw pointer is scanned only up to the next output in its allocation") {
    const auto index = Buffer::from(context, {99});
    const writers::Arena arena{floats.data(), reinterpret_cast<int*>(floats.data() + 100)};
    w.scatter(stream, {1, 1}, arena, index, 1);
    CHECK(finding().empty());
    w.scatter(stream, {1, 1}, arena, index, NAN);
    CHECK_CONTAINS(finding(), "at arena.values[99]");
}

TEST_CASE_METHOD(Scanned, "a graph's nodes are scanned as the executable has them now") {
    Graph graph = context.create_graph();
    const GraphNode node = put({graph, {}}, more, 1, float_nan);
    fill_zero(more, {graph, {node}});
    GraphExec exec = graph.instantiate();
    exec.launch(stream);
    CHECK_CONTAINS(finding(), "at out[1]");
    exec.disable_node(node);
    exec.launch(stream);
    CHECK(finding().empty());
    exec.enable_node(node);
    put({exec, node}, floats, 2999, float_nan);
    exec.launch(stream);
    CHECK_CONTAINS(finding(), "at out[2999]");

    Graph parent = context.create_graph();
    parent.add_child_graph_node({}, graph);
    parent.instantiate().launch(stream);
    CHECK_CONTAINS(finding(), "at out[1]");
}

TEST_CASE_METHOD(Scanned, "a Replay is scanned in its conditions and its foreign work, and is still patched") {
    const ReplayOptions options = GENERATE(ReplayOptions{}, ReplayOptions{.order = Order::ByData});
    Replay replay(stream, options);
    const auto flag = Buffer::from(context, {1});
    for (std::size_t culprit = 0; culprit < 4; ++culprit) {
        const auto step = [&](const Queue& queue, std::size_t number) {
            put(queue, more, number, number == culprit ? float_nan : 0);
        };
        replay.run([&](CaptureScope& scope) {
            step(scope, 1);
            scope.when(flag, [&](CaptureScope& body) { step(body, 2); });
            foreign(scope, [&](StreamRef side) { step(side, 3); });
            fill_zero(more, scope);
        });
        const std::string text = finding();
        CAPTURE(text);
        CHECK((culprit == 0 ? text.empty() : text.find("at out[" + std::to_string(culprit) + "]") != text.npos));
    }
    CHECK(replay.counters().built == 1);
}

TEST_CASE_METHOD(Scanned, "a Replay has one scan between two kernels, which keeps their marks apart") {
    copy(more, Floats{NAN, 0, 0, 0, 0, 0, 0, 0}, stream);
    Replay replay(stream);
    for (const std::uint64_t last : {std::uint64_t{0}, float_nan}) {
        const std::size_t before = driver::launches().size();
        replay.run([&](CaptureScope& scope) {
            put(scope, more, 1, 0);
            put(scope, floats, 1, 0);
            put(scope, more, 2, 0);
            put(scope, floats, 0, last);
        });
        CHECK(finding().empty() == (last == 0));
        // A GPU does not list these kernels.
        CHECK((driver::is_real() || driver::launches().size() - before >= 9));
        CHECK(driver::launches().size() - before <= 10);
    }
}

TEST_CASE_METHOD(Scanned, "a capture that other code began is scanned too, or the launch says why not") {
    CUgraph native = nullptr;
    REQUIRE(DRIVER(cuStreamBeginCapture, 10010)(stream.native_handle(), CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS);
    if (driver::is_real()) {
        put(stream, more, 4, float_nan);
    } else {
        // The stand-in cannot tie memory to a graph.
        CHECK_ERROR(put(stream, more, 4, float_nan), Unsupported, "tie the marks of NaNs to a captured graph");
    }
    REQUIRE(DRIVER(cuStreamEndCapture, 10000)(stream.native_handle(), &native) == CUDA_SUCCESS);
    CHECK(finding().empty());
    Graph::adopt(context, native).instantiate().launch(stream);
    CHECK((finding().find("at out[4]") != std::string::npos) == driver::is_real());
}

} // namespace cubind::test
