#include "jit/scratch.hpp"
#include "jit/unguarded.hpp"

#include <cubind/cubind.hpp>
#include <jit_divide.hpp>
#include <jit_standard.hpp>
#include <jit_tiled.hpp>

namespace cubind::test {
namespace {

struct JitGpu : JitScratch {
    Context context = Context::create(0);
    LaunchConfig one = LaunchConfig::for_1d_grid(1, 1);
};

TEST_CASE_METHOD(JitGpu, "a file that is compiled at run time divides bytes") {
    write("include/index.cuh", "__device__ size_t thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }");
    const std::string path = write("divide.cu", R"(
        #include <index.cuh>
        #include <stdint.h>
        extern "C" __global__ void divide(uint8_t* bytes, uint8_t divisor, size_t len) {
            if (thread_index() < len) bytes[thread_index()] /= divisor;
        }
        extern "C" __global__ void halve(float* value) { *value /= 2; })");
    jit::Options options{.include_directories = {folder / "include"}};
    const RawModule module = jit::load_file(context, path, options);
    auto bytes = DeviceMemory<std::uint8_t>::from(context, std::vector<std::uint8_t>(10'000, 32));
    module.function("divide").launch(LaunchConfig::for_1d_grid(bytes.size(), 256),
                                     {bytes, std::uint8_t{2}, bytes.size()});
    CHECK(bytes.to_vector() == std::vector<std::uint8_t>(10'000, 16));

    // Fast math flushes a subnormal number to zero.
    const auto halved = [&](const RawModule& code) {
        auto value = DeviceMemory<float>::from(context, std::vector{0x1p-130F});
        code.function("halve").launch(one, {value});
        return value.to_vector().at(0);
    };
    CHECK(halved(module) == 0x1p-131F);
    options.architecture = std::to_string(context.device().capability);
    options.nvrtc_args = {"--use_fast_math"};
    CHECK(halved(RawModule::load(context, jit::compile_file(path, options).code)) == 0);
}

TEST_CASE_METHOD(JitGpu, "a JIT module runs with its definitions under each profile both cold and cached") {
    for (const bool is_cached : {false, true}) {
        for (const Profile& profile :
             {Profile{.application = "plain"}, Profile{.tier_limit = 75}, Profile{.force_ptx_jit = true}}) {
            const auto module =
                jit_tiled::Module::create(Context::create(0, profile), {.definitions = {"TILE=32", "TUNED"}});
            CHECK(module.raw().artifact().from_cache == is_cached);
            auto out = DeviceMemory<float>::zeroes(context, 2);
            copy(module.globals().shift(), std::vector{1000});
            module.fill_with_memory(LaunchConfig::for_1d_grid(2, 32), out, 0.5F, 2);
            module.subtract_with_memory(one, out, {7, 3});
            CHECK(out.to_vector() == std::vector{4.0F, 1132.5F});

            const auto items = DeviceMemory<std::int64_t>::from(context, std::vector<std::int64_t>{1, 20, 300});
            module.add_with_memory(one, items, 4000);
            CHECK(to_vector(module.globals().total()) == std::vector{4321});
        }
    }
}

TEST_CASE_METHOD(JitGpu, "a JIT module uses the headers of this machine's toolkit") {
    auto out = DeviceMemory<__half>::zeroes(context, 2);
    jit_standard::Module::create(context).halves_with_memory(one, out, {9, -2}, 2);
    CHECK(static_cast<float>(out.to_vector().at(0)) == 3);
    CHECK(static_cast<float>(out.to_vector().at(1)) == 2);
}

TEST_CASE_METHOD(JitGpu, "the real driver's parameter sizes are checked against the bindings") {
    check_unguarded_signatures(context);
}

TEST_CASE_METHOD(JitGpu, "tune tells apart kernels that differ by two microseconds") {
    const Function wait = jit::load(context, R"(
        __device__ unsigned long long now() { return clock64(); }
        extern "C" __global__ void wait(int cycles, int* runs) {
            for (const auto start = now(); now() - start < cycles;) {}
            ++*runs;
        })")
                              .function("wait");
    const Stream stream = context.create_stream();
    auto runs = DeviceMemory<int>::zeroes(context, 1);
    const auto launch = [&](int cycles, const Queue& queue) {
        wait.launch(queue, {1, cycles > 0 ? 1 : 2048}, {cycles, runs});
    };
    TuneReport report;
    CHECK(tune(stream, "wait", {8000, 2'000'000, 4000, 0, 12'000}, launch, {.report = &report}) == 4000);
    INFO(report.table());
    CHECK_CONTAINS(report.rows[3].failure, "2048");
    CHECK(runs.to_vector(stream).front() == 0);

    CHECK(tune(stream, "wait", {8000, 2'000'000, 4000, 0, 12'000}, launch, {.report = &report}) == 4000);
    CHECK(report.from_file);
}

TEST_CASE_METHOD(JitGpu, "tune puts back what kernels wrote in place and passes over one that skips work") {
    const RawModule module = jit::load(context, R"(
        struct Counter { int* runs; };
        extern "C" __global__ void add_one(float* values, Counter counter) {
            values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
            if (blockIdx.x + threadIdx.x == 0) ++*counter.runs;
        })");
    constexpr unsigned count = 1U << 22U;
    const Stream stream = context.create_stream();
    auto values = DeviceMemory<float>::from(context, std::vector<float>(count, 1));
    auto runs = DeviceMemory<int>::zeroes(context, 1);
    const struct {
        int* runs;
    } counter{runs.data()};
    const auto launch = [&](const LaunchConfig& config, const Queue& queue) {
        module.function("add_one").launch(queue, config, {values.data(), counter});
    };
    TuneReport report;
    const std::vector<LaunchConfig> configs{{count / 32, 32}, {count / 256, 256}, {1, 256}};
    CHECK(tune(stream, "in place", configs, launch, {.report = &report}).grid.x != 1);
    CHECK_CONTAINS(report.rows[2].failure, "its output differs");
    CHECK(values.to_vector() == std::vector<float>(count, 1));
    CHECK(runs.to_vector().front() == 0);
}

TEST_CASE_METHOD(JitGpu, "a reloaded module runs the edit while a graph goes on with the old code") {
    const auto reload = [&](const std::string& value) {
        const std::string source = write("divide.cu", R"(
            extern "C" __global__ void divide(unsigned char*, unsigned char, size_t) {}
            extern "C" __global__ void quotient(float* out, float dividend, float divisor) { *out += )" +
                                                          value + "; }");
        return jit_divide::Kernels::create(context, {.source_file = source});
    };
    auto out = DeviceMemory<float>::zeroes(context, 1);
    jit_divide::Kernels k = reload("dividend");
    const GraphExec old = context.capture_executable([&](CaptureScope& scope) { k.quotient(scope, one, out, 1, 20); });
    k = reload("divisor");
    k.quotient(nullptr, one, out, 1, 20);
    old.launch();
    CHECK(out.to_vector().front() == 21);
}

} // namespace
} // namespace cubind::test
