// Kernels of a CHECKED module beside the same kernels built plainly, and beside those under compute-sanitizer. For that
// it runs itself again with --plain, which prints only the plain kernels' milliseconds. Any other argument leaves that
// out.

#include "benchmarks/measure.hpp"

#include <bench_checked_kernels.hpp>
#include <bench_unchecked_kernels.hpp>

#include <cubind/bounds.hpp>

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace {

using namespace cubind;

constexpr int elements = 1 << 26;
constexpr int side = 8192;
constexpr int row_length = 1 << 16;

struct Case {
    const char* kernel;
    LaunchConfig config;
    KernelParameters parameters;
    /// Where the first of its results are.
    MemoryRef<float> result;
};

/// The memory of all the cases.
struct Data {
    explicit Data(const Context& its_context) : context(its_context) {
        std::vector<float> values(1 << 20);
        std::generate(values.begin(), values.end(), [] { return static_cast<float>(drand48()); });
        copy(input.slice(0, values.size()), values);
        for (int row = 0; row < 2 * elements / row_length; ++row) {
            rows.push_back(DeviceMemory<float>::zeroes(context, row_length));
        }
        copy(rows.front(), input.slice(0, row_length));
    }

    template <class Row>
    MemoryRef<float*> table(std::size_t count, const Row& row) {
        std::vector<float*> pointers(count);
        std::generate(pointers.begin(), pointers.end(), [&, index = std::size_t{0}]() mutable { return row(index++); });
        return tables.emplace_back(DeviceMemory<float*>::from(context, pointers));
    }

    std::vector<Case> cases() {
        const LaunchConfig line{elements / 256, 256};
        const LaunchConfig plane{{side / 32, side / 8}, {32, 8}};
        const LaunchConfig tiles{{64, 64}, {16, 16}};
        const auto in_struct = [&](int size) {
            const bench_checked_kernels::Params params{size, {input.data(), output.data()}};
            return KernelParameters().add_bytes(&params, sizeof params);
        };
        const auto in_tables = [&](std::size_t count, const auto& from, const auto& to, int size) {
            const std::array tables_of_rows{table(count, from).data(), table(count, to).data()};
            return KernelParameters().add_bytes(&tables_of_rows[0], 8).add_bytes(&tables_of_rows[1], 8).add(size);
        };
        const std::size_t half = rows.size() / 2;
        const MemoryRef<float> sample = output.slice(0, 1 << 20);
        return {{"streaming", line, KernelParameters(input, output, elements), sample},
                {"stencil", plane, KernelParameters(input, output, side), sample},
                {"tiled_product", tiles, KernelParameters(input, input, output, 1024), sample},
                {"naive_product", tiles, KernelParameters(input, input, output, 1024), sample},
                {"streaming_struct", line, in_struct(elements), sample},
                {"stencil_struct", plane, in_struct(side), sample},
                {"streaming_table",
                 {{row_length / 256, elements / row_length}, 256},
                 in_tables(
                     half, [&](std::size_t row) { return rows[row].data(); },
                     [&](std::size_t row) { return rows[half + row].data(); }, row_length),
                 rows[half]},
                {"stencil_table", plane,
                 in_tables(
                     side, [&](std::size_t row) { return input.data() + row * side; },
                     [&](std::size_t row) { return output.data() + row * side; }, side),
                 sample}};
    }

    Context context;
    DeviceMemory<float> input = DeviceMemory<float>::zeroes(context, elements);
    DeviceMemory<float> output = DeviceMemory<float>::zeroes(context, elements);
    std::vector<DeviceMemory<float>> rows;
    std::vector<DeviceMemory<float*>> tables;
};

/// What a `Bounds` costs the host, in nanoseconds, from its making to its end.
double bounds_nanoseconds(float* pool) {
    constexpr int count = 100'000;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) {
        const Bounds part(pool + i, 16, "part");
    }
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / count;
}

/// The plain kernels' times under compute-sanitizer, or none if it is not on the PATH.
std::vector<double> sanitized_milliseconds() {
    const std::string command = "compute-sanitizer /proc/" + std::to_string(getpid()) + "/exe --plain";
    std::vector<double> times;
    // NOLINTNEXTLINE(bugprone-command-processor): the command has no text but ours
    if (FILE* output = popen(command.c_str(), "r")) {
        for (char line[256]; std::fgets(line, sizeof line, output) != nullptr;) {
            if (const double time = std::strtod(line, nullptr); time > 0) {
                times.push_back(time);
            }
        }
        pclose(output);
    }
    return times;
}

} // namespace

int main(int argc, char** argv) {
    const bool is_plain_only = argc > 1 && std::string_view(argv[1]) == "--plain";
    const std::vector<double> sanitized = argc > 1 ? std::vector<double>() : sanitized_milliseconds();
    const Context context = Context::create(0);
    const Stream stream = context.create_stream();
    const RawModule plain = bench_unchecked_kernels::Module::create(context).raw();
    const RawModule checked = bench_checked_kernels::Module::create(context).raw();
    Data data(context);
    const std::vector<Case> cases = data.cases();

    if (!is_plain_only) {
        std::printf("a Bounds takes %.0f ns\n", bounds_nanoseconds(data.input.data()));
        std::printf("%s\n%-17s %9s %11s %8s %18s\n", context.device().name.c_str(), "kernel", "plain ms", "checked ms",
                    "ratio", "sanitizer's ratio");
    }
    for (std::size_t i = 0; i < cases.size(); ++i) {
        const Case& each = cases[i];
        const auto milliseconds = [&](const RawModule& module, int launches) {
            const Function function = module.function(each.kernel);
            function.launch(stream, each.config, each.parameters);
            const Event start = stream.record_event(Timing::On);
            for (int launch = 0; launch < launches; ++launch) {
                function.launch(stream, each.config, each.parameters);
            }
            return static_cast<double>(stream.record_event(Timing::On).milliseconds_since(start)) / launches;
        };
        if (is_plain_only) {
            std::printf("%f\n", milliseconds(plain, 2));
            continue;
        }
        const auto result_of = [&](const RawModule& module) {
            fill_zero(each.result, stream);
            milliseconds(module, 1);
            return to_vector(each.result, stream);
        };
        if (result_of(plain) != result_of(checked)) {
            throw std::runtime_error("the checked kernel gives another result");
        }
        std::vector<double> plain_times;
        std::vector<double> checked_times;
        for (int round = 0; round < 9; ++round) {
            plain_times.push_back(milliseconds(plain, 10));
            checked_times.push_back(milliseconds(checked, 10));
        }
        const double base = benchmark::median(plain_times);
        const double ours = benchmark::median(checked_times);
        std::printf("%-17s %9.3f %11.3f %8.2f", each.kernel, base, ours, ours / base);
        if (sanitized.size() == cases.size()) {
            std::printf(" %18.0f", sanitized[i] / base);
        }
        std::printf("\n");
    }
}
