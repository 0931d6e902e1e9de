// On the stand-in a launch takes a millisecond, so a candidate is as slow as it has launches.

#include "jit/fixture.hpp"
#include "tune/compare.hpp"

#include <cubind/cubind.hpp>
#include <jit_prebuilt.hpp>
#include <jit_tiled.hpp>
#include <standin/standin.hpp>
#include <standin_probe.hpp>

#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

namespace cubind::test {
namespace {

struct Tuning : JitScratch {
    static Context fresh_context() {
        standin::reset({.devices = {90, 80}});
        return Context::create(0);
    }

    void launch(int count, const Queue& queue) const {
        for (int i = 0; i < count; ++i) {
            k.quotient(queue, {}, nullptr, 1, 2);
        }
    }

    int fewest(std::string_view name, const std::vector<int>& counts = {3, 1, 2}, TuneOptions options = {}) {
        options.report = &report;
        return tune(stream, name, counts, [&](int count, Queue queue) { launch(count, queue); }, options);
    }

    bool is_known(std::string_view name, const std::string& file = "") {
        CHECK(fewest(name, {3, 1, 2}, {.file = file}) == 1);
        return report.from_file;
    }

    Context context = fresh_context();
    Stream stream = context.create_stream();
    jit_prebuilt::Kernels k = jit_prebuilt::Kernels::create(context);
    TuneReport report;
};

TEST_CASE_METHOD(Tuning, "tune picks the fastest and passes over what throws or queues nothing") {
    std::vector<std::size_t> steps;
    const auto launch_or_fail = [&](int count, const Queue& queue) {
        if (count < 0) {
            k.quotient(queue, {1, 2048}, nullptr, 1, 2);
        }
        launch(count, queue);
    };
    const auto on_progress = [&](const TuneProgress& progress) {
        steps.push_back(progress.steps - progress.steps_done);
    };
    CHECK(tune(stream, "counts", {5, -1, 4, 0, 9}, launch_or_fail, {.on_progress = on_progress, .report = &report}) ==
          4);
    CHECK((steps.size() > 5 && steps.back() == 0 && std::ranges::is_sorted(steps, std::greater())));
    CHECK_CONTAINS(report.table(), "microseconds   ratio  candidate\n"
                                   "     4000.00    1.00  4\n"
                                   "     5000.00    1.25  5\n"
                                   "     9000.00    2.25  9\n"
                                   " passed over          -1: cannot ");
    CHECK_CONTAINS(report.rows[1].failure, "2048");
    CHECK_CONTAINS(report.rows[3].failure, "no work");

    check_error(ErrorCode::Unsupported, {"'bad'", "\n-1: ", "2048", "\n0: "},
                [&] { return tune(stream, "bad", {-1, 0}, launch_or_fail); });
    check_error(ErrorCode::InvalidArgument, {"'none'", "empty"}, [&] { return fewest("none", {}); });
    check_error(ErrorCode::CaptureViolation, {"'captured'"},
                [&] { return stream.capture([&](CaptureScope&) { fewest("captured"); }); });
    CHECK(standin::misuses().empty());
    CHECK(standin::alive("executable") + standin::alive("graph") == 0);
}

TEST_CASE_METHOD(Tuning, "a winner is kept under the name and candidates and card and code") {
    CHECK_FALSE(is_known("first"));
    const std::size_t launches = standin::work().size();
    CHECK(is_known("first"));
    CHECK(standin::work().size() == launches);
    CHECK_CONTAINS(report.table(), "1 won an earlier search");
    CHECK_FALSE(is_known("second"));
    CHECK((fewest("first", {3, 2, 1}) == 1 && !report.from_file));
    CHECK((fewest("first", {3, 1, 2}, {.search_again = true}) == 1 && !report.from_file));

    const auto is_known_with = [&](int device, const char* winner_tile, bool has_other_module) {
        const Context own = Context::create(device);
        const auto launch_either = [&](int count, Queue queue) {
            const auto tiled = jit_tiled::Kernels::create(own, {.definitions = {winner_tile}});
            for (int i = 0; i < count; ++i) {
                count == 2 && has_other_module ? launch(1, queue) : void(tiled.fill(queue, {}, nullptr, 0, 0));
            }
        };
        CHECK(tune(own.default_stream(), "code", {2, 1}, launch_either, {.report = &report}) == 1);
        return report.from_file;
    };
    CHECK_FALSE(is_known_with(0, "TILE=4", true));
    CHECK(is_known_with(0, "TILE=4", true));
    CHECK_FALSE(is_known_with(0, "TILE=8", true));
    CHECK(is_known_with(0, "TILE=4", true));
    CHECK_FALSE(is_known_with(0, "TILE=4", false));
    CHECK_FALSE(is_known_with(1, "TILE=4", false));
}

TEST_CASE_METHOD(Tuning, "damage to the file of winners costs only the lines that it hits") {
    const std::string file = folder / "new folder/winners";
    CHECK_FALSE(is_known("hit\n", file));
    const std::string hit = contents_of(file);
    CHECK(hit.starts_with("cubind-tuning 1 "));
    CHECK(std::ranges::count(hit, '\n') == 1);
    CHECK_FALSE(is_known("spared", file));
    const std::string spared = contents_of(file).substr(hit.size());

    for (std::size_t at = 0; at < hit.find('#'); at += 2) {
        CAPTURE(at);
        std::string damaged = hit;
        damaged[at] = static_cast<char>(damaged[at] ^ 3);
        const std::string before = spared + (at % 4 == 0 ? damaged : hit.substr(0, at));
        write(file, before);
        CHECK((!is_known("hit\n", file) && is_known("hit\n", file) && is_known("spared", file)));
        CHECK(contents_of(file).starts_with(before));
    }
    write(file, "\xef\xbb\xbf" + hit.substr(0, hit.size() - 1) + "\r\n");
    CHECK(is_known("hit\n", file));
}

TEST_CASE_METHOD(Tuning, "winners go to the cache when their own file cannot take them") {
    CHECK_FALSE(is_known("own", folder));
    CHECK(report.file == cache / "tuning.txt");
    CHECK(is_known("own", folder));
    CHECK_FALSE(is_known("own", folder / "to ship"));

    jit::set_cache_settings(jit::CacheSettings{});
    CHECK(is_known("own", folder / "to ship"));
    CHECK((!is_known("own") && report.file.empty()));
}

TEST_CASE_METHOD(Tuning, "child that tunes", "[.]") {
    for (int i = 0; i < 10; ++i) {
        CHECK_FALSE(is_known(std::getenv("WRITER") + std::to_string(i)));
    }
}

TEST_CASE_METHOD(Tuning, "processes that write at once lose no winner") {
    const std::string file = folder / "shared";
    const std::array<std::string, 3> writers{"a", "b", "c"};
    std::vector<pid_t> children;
    children.reserve(writers.size());
    for (const std::string& writer : writers) {
        children.push_back(start_child("child that tunes", {"WRITER=" + writer, "CUBIND_TUNING_FILE=" + file}));
    }
    CHECK(std::ranges::count_if(children, succeeds) == 3);
    for (std::size_t i = 0; i < 30; ++i) {
        CHECK(is_known(writers.at(i / 10) + std::to_string(i % 10), file));
    }
    CHECK(standin::count("cuEventElapsedTime") == 0);
}

TEST_CASE_METHOD(Tuning, "variants that lose are unloaded and a later process compiles only the winner") {
    const auto variant = [&](int tile) {
        return jit_tiled::Kernels::create(context, {.definitions = {"TILE=" + std::to_string(tile)}});
    };
    std::vector<int> tried;
    const auto launch_variant = [&](int tile, Queue queue) {
        tried.push_back(tile);
        const jit_tiled::Kernels tiled = variant(tile);
        for (int i = 0; i < tile % 5; ++i) {
            tiled.fill(queue, {}, nullptr, 0, 0);
        }
    };
    const std::size_t others = standin::alive("module");
    std::optional held = variant(3);
    CHECK(tune(stream, "tiles", {3, 2, 5, 1024}, launch_variant) == 2);
    CHECK(standin::alive("module") == others + 2);
    held->fill(stream, {}, nullptr, 0, 0);
    held.reset();
    CHECK(standin::alive("module") == others + 1);
    CHECK_FALSE(variant(2).module().raw().artifact().from_cache);

    tried.clear();
    CHECK(tune(stream, "tiles", {3, 2, 5, 1024}, launch_variant) == 2);
    CHECK(tried == std::vector{2});
}

/// Kernels do nothing on the stand-in, so these candidates write by copies.
struct TuningOutput : Tuning {
    /// The candidate with the highest place is the fastest.
    std::size_t winner_of(const std::vector<std::vector<float>>& outputs, std::optional<double> tolerance = {}) {
        std::vector<std::size_t> places(outputs.size());
        std::iota(places.begin(), places.end(), 0);
        const auto write_output = [&](std::size_t place, const Queue& queue) {
            copy(values.slice(0, outputs[place].size()), outputs[place], queue);
            launch(static_cast<int>(outputs.size() - place), queue);
        };
        return tune(stream, "outputs", places, write_output,
                    {.search_again = true, .report = &report, .tolerance = tolerance});
    }

    DeviceMemory<float> values = DeviceMemory<float>::from(context, {5, 6, 7});
};

TEST_CASE_METHOD(TuningOutput, "a candidate whose output differs from the first's is passed over and named") {
    CHECK(winner_of({{1, 0, 3}, {1.0001F, 1e-5F, 3}, {1, 0, 4}, {1}}) == 1);
    CHECK_CONTAINS(report.rows[2].failure,
                   "its output differs from that of 0: in the memory written by 'copy 12 bytes'");
    CHECK_CONTAINS(report.rows[3].failure, "differs");
    CHECK(winner_of({{1, 2, 3}, {1.0001F, 2, 3}}, 0) == 0);
    CHECK(winner_of({{1, 2, 3}, {1, 2, 4}}, 0.25) == 1);
    CHECK(winner_of({{1, 2, 3}, {NAN, 2, 3}}, 0.25) == 0);
    CHECK(winner_of({{1, 2, 3}, {NAN}}, INFINITY) == 1);
    CHECK(values.to_vector() == std::vector<float>{5, 6, 7});
    check_error(ErrorCode::InvalidArgument, {"tolerance is -1"}, [&] { return winner_of({{1}}, -1); });
}

TEST_CASE_METHOD(TuningOutput, "what a candidate only passes between its steps, or has to itself, is not compared") {
    auto scratch = DeviceMemory<float>::zeroes(context, 2);
    const auto through_scratch = [&](int count, const Queue& queue) {
        copy(scratch, std::vector{1.0F, static_cast<float>(count)}, queue);
        copy(values.slice(0, 1), scratch.slice(0, 1), queue);
        copy(DeviceMemory<int>::uninitialized(context, 1), std::vector{count}, queue);
        launch(count, queue);
    };
    CHECK(tune(stream, "scratch", {2, 1}, through_scratch) == 1);
    CHECK(scratch.to_vector() == std::vector<float>(2));
}

TEST_CASE_METHOD(TuningOutput, "candidates that each make their output are compared where either wrote") {
    const auto into_own = [&](int count, const Queue& queue) {
        auto own = DeviceMemory<float>::from(context, {0, 0, static_cast<float>(count)});
        copy(own.slice(0, 2), std::vector{1.0F, count == 1 ? 9.0F : 2.0F}, queue);
        k.divide(queue, {}, own.slice(0, 3).as<unsigned char>(), 2, 0);
        launch(count, queue);
    };
    CHECK(tune(stream, "own", {3, 2, 1}, into_own, {.report = &report}) == 2);
    CHECK_CONTAINS(report.rows[2].failure, "its output differs from that of 3");
}

TEST_CASE_METHOD(TuningOutput, "what a callback sets at once is not undone before its candidate runs") {
    auto out = DeviceMemory<float>::zeroes(context, 1);
    const auto from_own_start = [&](int count, const Queue& queue) {
        copy(values.slice(0, 1), std::vector{static_cast<float>(count)}, stream);
        copy(out, values.slice(0, 1), queue);
        fill_zero(values.slice(0, 1), queue);
        launch(count, queue);
    };
    CHECK(tune(stream, "starts", {2, 1}, from_own_start, {.report = &report}) == 2);
    CHECK_CONTAINS(report.rows[1].failure, "differs");
}

TEST_CASE_METHOD(TuningOutput, "memory and textures are put back, also when a search is given up") {
    auto surface = Surface<float>::from(context, {3}, values);
    const auto overwrite = [&](int count, const Queue& queue) {
        fill_zero(values.subspan(1, 2), queue);
        copy(surface.texels().window({1}, {2}), values.slice(1, 2), queue);
        launch(count, queue);
    };
    const auto give_up = [](const TuneProgress& progress) {
        if (progress.steps_done == 4) {
            throw std::range_error("too slow");
        }
    };
    CHECK_THROWS_AS(tune(stream, "given up", {2, 1}, overwrite, {.on_progress = give_up}), std::range_error);
    CHECK(values.to_vector() == std::vector<float>{5, 6, 7});
    CHECK(surface.to_vector() == std::vector<float>{5, 6, 7});
}

TEST_CASE_METHOD(Tuning, "the variables of a kernel's module are put back") {
    const auto probes = probe::Kernels::create(context);
    const DeviceSpan<int> offset = probes.globals().offset();
    copy(offset, std::vector{5});
    // The stand-in runs no kernels, so the variable is changed for them.
    const auto change = [&](const TuneProgress& progress) {
        if (progress.steps_done == 2) {
            copy(offset, std::vector{6});
        }
    };
    const auto mark = [&](int value, const Queue& queue) { probes.mark(queue, {}, value); };
    static_cast<void>(tune(stream, "marks", {1, 2}, mark, {.on_progress = change}));
    CHECK(to_vector(offset) == std::vector{5});
}

TEST_CASE_METHOD(Tuning, "a winner holds only for work of its own sizes") {
    auto memory = DeviceMemory<unsigned char>::zeroes(context, 64);
    const auto is_known_for = [&](std::size_t bytes, unsigned grid, unsigned length) {
        const auto launch_sized = [&](int count, const Queue& queue) {
            k.divide(queue, {grid}, memory.slice(0, bytes), 2, length);
            launch(count, queue);
        };
        CHECK(tune(stream, "sized", {2, 1}, launch_sized, {.report = &report}) == 1);
        return report.from_file;
    };
    for (std::size_t bytes = 1; bytes <= 10; ++bytes) {
        CHECK_FALSE(is_known_for(bytes, 1, 256));
    }
    CHECK(is_known_for(1, 1, 256));
    CHECK(is_known_for(1, 1, 257));
    CHECK_FALSE(is_known_for(10, 2, 256));
    CHECK_FALSE(is_known_for(1, 1, 4'000'000));
}

TEST_CASE("outputs are compared as the type that the bindings give") {
    using detail::element_type;
    CHECK(element_type(detail::type_id<const float*>.name) == DType::F32);
    CHECK(element_type(detail::type_id<DeviceSpan<const double>>.name) == DType::F64);
    CHECK(element_type(detail::type_id<long*>.name) == DType::I64);
    CHECK(element_type("__nv_bfloat162") == DType::BF16);
    CHECK(element_type("__nv_fp8_e5m2") == DType::F8E5M2);
    CHECK(element_type("uchar4") == DType::U8);
    CHECK_FALSE((element_type("") || element_type("void") || element_type("2") || element_type("Particle")));

    const auto difference = []<class T>(DType type, T expected, T actual) {
        const auto bytes = [](const T& value) {
            return std::string_view(reinterpret_cast<const char*>(&value), sizeof value);
        };
        return detail::first_difference(bytes(expected), bytes(actual), type, {});
    };
    CHECK(difference(DType::I32, -100'000, -100'001) == "element 0 is -100001, and not -100000");
    CHECK(difference(DType::F32, 0.0F, -0.0F).empty());
    CHECK(difference(DType::F32, NAN, -NAN).empty());
    CHECK_FALSE(difference(DType::F32, INFINITY, 1.0F).empty());
    CHECK(difference(DType::F64, 1.5, 1.5001) == "element 0 is 1.5001, and not 1.5");
    CHECK(difference(DType::F16, std::uint16_t{0x3c00}, std::uint16_t{0x3c01}).empty());
    CHECK(difference(DType::F16, std::uint16_t{0x3c00}, std::uint16_t{0xc100}) == "element 0 is -2.5, and not 1");
}

struct Named {
    friend std::string to_string(Named) { return "named"; }
};

TEST_CASE("a candidate is described by its values and never by an address or padding") {
    enum class Mode : char { Fast = 7 };
    struct One {
        double gain;
    };
    struct Tile {
        char rows;
        long columns[2];
        const char* name;
        Mode mode;
        One one;
        std::optional<bool> flag;
        const int* address;
    };
    struct Derived : One {
        int more;
    };
    using detail::describe_value;
    CHECK(describe_value(Tile{4, {-1, 1L << 60}, "a", Mode::Fast, {0.1}, true, nullptr}) ==
          "{4, {-1, 1152921504606846976}, a, 7, {0.1}, true, ?}");
    CHECK(describe_value(std::tuple(DType::F16, Named(), Derived(), fs::path("a/b"),
                                    std::vector<std::string>{"A=1"})) == "{f16, named, ?, a/b, {A=1}}");
    CHECK(describe_value(LaunchConfig{.grid = 4, .block = {8, 2}, .shared_bytes = 16, .priority = -1}) ==
          "grid {4, 1, 1} block {8, 2, 1} shared 16 priority -1");
}

} // namespace
} // namespace cubind::test
