#include "gpu/overruns_fixture.hpp"
#include "gpu/planted.hpp"

#include <numeric>

namespace cubind::test {
namespace {

TEST_CASE_METHOD(Overruns, "an overrun from one slice of a pool into the next is skipped and reported once") {
    k.scale(stream, {4, 256}, pool.slice(1000, 2000), pool.slice(0, 1000), 1024);
    CHECK(report() == "overruns.cu:22: overruns::scale wrote output[1000], and 'output' has 1000 elements "
                      "(block 3, thread 232)");
    CHECK(report().empty());
    Floats expected(3000, 0);
    std::fill_n(expected.begin(), 1000, 1);
    CHECK(pool.to_vector() == expected);

    k.scale(stream, {4, 256}, pool.slice(0, 999), pool.slice(2000, 1000), 1000);
    CHECK_CONTAINS(report(), "read input[999], and 'input' has 999 elements (block 3, thread 231)");
    // A read that is skipped gives zero.
    CHECK(to_vector(pool.slice(2998, 2)) == Floats{3, 1});
}

TEST_CASE_METHOD(Overruns, "every kind of wait throws a report, and an upload does not") {
    const auto overrun = [&] { k.poke(nullptr, one, ints.slice(4, 4), 4); };
    const auto check_throws = [&](const auto& wait) {
        overrun();
        check_error(ErrorCode::OutOfBounds, {"values[4]"}, wait);
    };
    check_throws([&] { context.synchronize(); });
    check_throws([&] { context.default_stream().record_event().synchronize(); });
    check_throws([&] { return ints.to_vector(); });
    check_throws([&] { return ints.to_vector(context.default_stream()); });
    overrun();
    pool.copy_from_host(Floats(3000, 0));
    CHECK_CONTAINS(report(), "values[4]");
}

TEST_CASE_METHOD(Overruns, "a million faulty threads give the first of their accesses, and kernels come in order") {
    k.poke(stream, one, ints, -1);
    k.scale(stream, {4096, 256}, pool, pool.slice(0, 10), 1 << 20);
    CHECK(report() ==
          "overruns.cu:27: overruns::poke wrote values[-1], and 'values' has 256 elements (block 0, thread 0)\n"
          "overruns.cu:22: overruns::scale wrote output[10], and 'output' has 10 elements (block 0, thread 10)");
}

TEST_CASE_METHOD(Overruns, "checks hold in every way to launch") {
    const auto input = pool.slice(0, 100);
    const auto output = pool.slice(100, 8);
    const LaunchConfig config{1, 32};
    const std::string expected = "wrote output[8], and 'output' has 8 elements";
    const auto check_reported = [&] {
        check_error(ErrorCode::OutOfBounds, {expected}, [&] { context.synchronize(); });
        CHECK(to_vector(pool.slice(107, 2)) == Floats{1, 0});
    };
    SECTION("on a stream") {
        module.scale_with_memory(config, input, output, 9);
        check_reported();
        module.scale_with_memory_on(config, stream, input, output, 9);
        check_reported();
        module.raw().function("scale").launch(stream, config, {input, output, 9});
        check_reported();
    }
    SECTION("captured") {
        const GraphExec exec = stream.capture_executable(
            [&](CaptureScope& scope) { module.scale_with_memory_record(scope, config, input, output, 9); });
        for (int launch = 0; launch < 2; ++launch) {
            exec.launch(stream);
            check_reported();
        }
    }
    SECTION("as a node, whose update brings its own ranges") {
        Graph graph = context.create_graph();
        const auto node = module.scale_with_memory_node(graph, {}, config, input, output, 9);
        GraphExec exec = graph.instantiate();
        exec.launch(stream);
        check_reported();
        module.scale_with_memory_set_node_params(exec, node, config, input, pool.slice(200, 9), 9);
        exec.launch(stream);
        CHECK(report().empty());
        k.scale({exec, node}, config, input, output, 9);
        exec.launch(stream);
        check_reported();
    }
    SECTION("under Replay, where only a length changes") {
        for (const std::size_t launches : {1U, 300U}) {
            Replay replay(stream);
            for (const std::size_t length : {9U, 8U, 10U, 9U, 8U, 9U, 8U}) {
                replay.run([&](CaptureScope& scope) {
                    for (std::size_t i = 0; i < launches; ++i) {
                        k.scale(scope, config, input, pool.slice(200, length), 9);
                    }
                });
                CHECK((report().find(expected) != std::string::npos) == (length == 8));
            }
            CHECK(replay.counters().built == 1);
        }
    }
}

TEST_CASE_METHOD(Overruns, "checks hold in the five methods that take raw pointers") {
    const auto check_reported = [&] {
        check_error(ErrorCode::OutOfBounds, {"read input[0], and 'input' has 0"}, [&] { context.synchronize(); });
    };
    float* const output = pool.data();
    module.scale(one, nullptr, output, 1);
    check_reported();
    module.scale_on(one, stream, nullptr, output, 1);
    check_reported();
    stream.capture_executable([&](CaptureScope& scope) { module.scale_record(scope, one, nullptr, output, 1); })
        .launch();
    check_reported();
    Graph graph = context.create_graph();
    const auto node = module.scale_node(graph, {}, one, nullptr, output, 1);
    GraphExec exec = graph.instantiate();
    exec.launch();
    check_reported();
    module.scale_set_node_params(exec, node, one, output, output, 1);
    exec.launch(stream);
    CHECK(report().empty());
    module.scale_set_node_params(exec, node, one, nullptr, output, 1);
    exec.launch();
    check_reported();
}

TEST_CASE_METHOD(Overruns, "under ByData a report shows that a declared use is untrue") {
    Replay replay(stream, {.order = Order::ByData});
    for (const int count : {8, 9, 8}) {
        replay.run([&](CaptureScope& scope) {
            k.scale(scope, {1, 32}, pool.slice(100, 32), pool.slice(0, 8), count);
            k.scale(scope, {1, 32}, pool.slice(8, 8), pool.slice(200, 8), 8);
        });
        CHECK((report().find("wrote output[8]") != std::string::npos) == (count == 9));
        CHECK(replay.to_dot().find("->") == std::string::npos);
    }
}

TEST_CASE_METHOD(Overruns, "a raw pointer may reach all of its allocation, unless it is null or const") {
    module.scale_on({1, 32}, stream, pool.data() + 100, pool.data(), 32);
    module.raw().function("scale").launch(stream, {1, 32}, [&] {
        float* const pointer = pool.data();
        return KernelParameters().add_bytes(&pointer, sizeof pointer).add_bytes(&pointer, sizeof pointer).add(32);
    }());
    CHECK(report().empty());
    module.scale_on(one, stream, nullptr, pool.data(), 1);
    CHECK_CONTAINS(report(), "read input[0], and 'input' has 0 elements");
    module.through_const_on(one, stream, ints.data(), 2);
    CHECK_CONTAINS(report(), "overruns.cu:31: overruns::through_const updated values[2], and 'values' is const");
    k.through_const(stream, one, ints, 3);
    CHECK_CONTAINS(report(), "updated values[3], and 'values' is const");
    CHECK(ints_set() == 0);
}

TEST_CASE_METHOD(Overruns, "wide, predicated and asynchronous accesses are checked to the byte") {
    const auto bytes = pool.slice(0, 100).as<char>();
    const auto out = ints.slice(0, 4).as<int4>();
    k.wide(stream, one, bytes.slice(0, 32), 1, out);
    k.guarded(stream, one, ints, 256, 0);
    k.partial_copy(stream, one, bytes.slice(0, 21), 16, 5, out);
    k.partial_copy(stream, one, bytes.slice(0, 21), 64, 0, out);
    CHECK(report().empty());
    k.wide(stream, one, bytes.slice(0, 31), 1, out);
    CHECK_CONTAINS(report(), "read bytes[31], and 'bytes' has 31 elements");
    k.guarded(stream, one, ints.slice(0, 9), 9, 1);
    CHECK_CONTAINS(report(), "wrote values[9]");
    k.partial_copy(stream, one, bytes.slice(0, 21), 16, 6, out);
    CHECK_CONTAINS(report(), "read source[21]");
    CHECK(ints_set() == 0);
}

TEST_CASE_METHOD(Overruns, "a bulk copy that is skipped leaves nobody waiting") {
    copy(ints.slice(0, 64), Ints(64, 1));
    k.bulk_copy(stream, one, ints.slice(0, 64), 64, ints.slice(64, 16), 16);
    CHECK(report().empty());
    k.bulk_copy(stream, one, ints.slice(0, 64), 64, ints.slice(128, 15), 16);
    CHECK_CONTAINS(report(), "wrote out[15]");
    CHECK(ints_set() == 80);
    k.bulk_copy(stream, one, ints.slice(0, 63), 64, ints.slice(64, 16), 16);
    CHECK_CONTAINS(report(), "read source[63]");
}

TEST_CASE_METHOD(Overruns, "a module's variables have bounds") {
    k.variables(stream, one, 7, 3);
    CHECK(report().empty());
    CHECK(to_vector(module.globals().table()).back() == 4);
    k.variables(stream, one, 8, 0);
    CHECK_CONTAINS(report(), "overruns.cu:39: overruns::variables wrote table[8], and 'table' has 8 elements");
    k.variables(stream, one, 0, -1);
    CHECK_CONTAINS(report(), "read weights[-1], and 'weights' has 4 elements");
}

TEST_CASE_METHOD(Overruns, "addresses that wander between objects are not reported") {
    auto bytes = DeviceMemory<char>::zeroes(context, 64);
    const auto links = DeviceMemory<char*>::from(context, {bytes.data() + 32, bytes.data() + 48});
    k.unusual(stream, {1, 64}, bytes.slice(0, 4), bytes.slice(0, 4), bytes.slice(16, 6), bytes.slice(34, 1), links, 1);
    CHECK(report().empty());
    std::vector<char> expected(64);
    expected[0] = 1;
    expected[1] = 4;
    expected[16] = 2;
    expected[21] = 5;
    expected[50] = 3;
    CHECK(bytes.to_vector() == expected);

    k.count_down(stream, one, ints.slice(0, 5), ints.slice(5, 0));
    CHECK(report().empty());
    CHECK(ints_set() == 5);
}

TEST_CASE_METHOD(Overruns, "what the compiler makes of equal or aligned addresses is not reported") {
    auto values = DeviceMemory<int>::from(context, {3, 0, 0, 0, 0, 0});
    k.through_others(stream, one, values.slice(0, 1), values.slice(0, 1), values.slice(2, 2), 2, values.slice(4, 2));
    CHECK(report().empty());
    CHECK(values.to_vector() == std::vector{6, 0, 0, 7, 0, 0});

    auto bytes = DeviceMemory<char>::zeroes(context, 32);
    k.peel(stream, one, bytes.slice(1, 31));
    CHECK(report().empty());
    CHECK(bytes.to_vector()[16] == 1);
}

/// The ways in which a report may name the byte at this offset.
std::vector<std::string> planted_names(planting::Route route, int offset) {
    using planting::Route;
    const std::string index = "[" + std::to_string(offset) + "]";
    const std::string byte = "byte " + std::to_string(offset) + " of ";
    switch (route) {
    case Route::Span:
        return {"span" + index};
    case Route::SpanField:
        return {"carrier.inner.span" + index};
    case Route::Shared:
        return {byte + "the shared array 'tile'"};
    case Route::RawField:
        return {byte + "carrier.inner.raw[1], and 'carrier.inner.raw[1]' points to 'target'"};
    case Route::View:
        return {"view" + index + ", and 'view' points to 'target'"};
    case Route::Call: // A function that has a shared array of its own looks its arguments up.
        return {byte + "second", "target" + index};
    default:
        return {route >= Route::Table ? "target" + index : byte + "second"};
    }
}

TEST_CASE_METHOD(Overruns, "every planted off-by-one is found, and only when it leaves the range") {
    using namespace planting;
    constexpr int count = element_count;
    auto sink = DeviceMemory<char>::zeroes(context, 128 * 16);
    auto arena = DeviceMemory<char>::zeroes(context, 4 * count * 16);
    auto stored = DeviceMemory<void*>::zeroes(context, 4);
    for (unsigned number = 0; number < PLANTED_KERNELS; ++number) {
        CAPTURE(number);
        const Recipe recipe(number);
        const std::size_t bytes = count * recipe.width;
        // Neighbours, so that each slip lands in another argument.
        const bool is_span = recipe.route == Route::Span;
        const auto target = arena.slice(bytes, bytes);
        const auto after = arena.slice(2 * bytes, bytes);
        const std::array parts{Bounds(target.data(), bytes, "target"), Bounds(after.data(), bytes, "after")};
        // It is both a table and a list of two links.
        stored.copy_from_host(std::vector<void*>{stored.data() + 2, after.data(), nullptr, target.data()});
        const overruns::Carrier carrier{0,
                                        {{target.data(), bytes}, {after.data(), target.data()}},
                                        stored.data(),
                                        reinterpret_cast<const overruns::Link*>(stored.data())};
        const cuda::std::mdspan<char, cuda::std::dextents<int, 1>> view(target.data(), static_cast<int>(bytes));
        const Function planted = module.raw().function("planted<" + std::to_string(number) + ">");
        const auto run = [&](int margin) {
            arena.fill_zero();
            planted.launch(stream, {2, 64},
                           {arena.slice(0, bytes), is_span ? after : target, is_span ? target : after, sink, margin,
                            count - margin, 3, carrier, view});
            return report();
        };
        CHECK(run(1).empty());

        const int offset = (recipe.slip == Slip::Previous ? -1 : count) * static_cast<int>(recipe.width);
        const bool writes = recipe.touch == Touch::Write || recipe.touch == Touch::Volatile;
        const std::string verb = recipe.touch == Touch::Atomic ? "updated " : (writes ? "wrote " : "read ");
        const std::string found = run(0);
        CAPTURE(found, verb, offset);
        CHECK(std::ranges::any_of(planted_names(recipe.route, offset), [&](const std::string& name) {
            return found.find(verb + name) != std::string::npos;
        }));
        CHECK(to_vector(arena.slice(0, bytes)) == std::vector<char>(bytes));
        CHECK(to_vector(after) == std::vector<char>(bytes));
    }
}

} // namespace
} // namespace cubind::test
