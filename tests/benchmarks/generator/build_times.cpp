// What cubind adds to a build, as ratios to nvcc in the same run. It runs from the staged folder, needs nvcc and g++ on
// the PATH and two idle cores, and needs no GPU. `--large` adds 5,000 kernels, which take nvcc minutes. `--cpu` runs
// only the groups that count processor time, which need no idle cores.

#include "benchmarks/measure.hpp"
#include "compile/process.hpp"
#include "emit/emit.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <sys/resource.h>

#include <chrono>
#include <fstream>
#include <future>

namespace cubind::generator {
namespace {

using benchmark::median;
using Command = std::vector<std::string>;

constexpr std::string_view scale_kernel = R"(
#define SCALE(n)                                                                                         \
    extern "C" __global__ void scale_##n(const float* input, float* output, float alpha, int len) {      \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                                             \
        if (i < len) output[i] = input[i] * alpha + n;                                                   \
    }
)";

constexpr std::string_view launch_with_cubind = R"(#include "scale.hpp"
void launch(const scale::Module& module, const float* input, float* output, int len) {
    module.scale_0(cubind::LaunchConfig::for_1d_grid(len, 128), input, output, 2.5f, len);
})";

constexpr std::string_view launch_with_chevrons = R"(#include "scale.cu"
void launch(const float* input, float* output, int len) {
    scale_0<<<(len + 127) / 128, 128>>>(input, output, 2.5f, len);
})";

constexpr std::string_view launch_with_kernels = R"(#include "scale.hpp"
void launch(const scale::Kernels& k, const float* input, float* output, int len) {
    k.scale_0(nullptr, cubind::LaunchConfig::for_1d_grid(len, 128), input, output, 2.5f, len);
})";

constexpr std::string_view sum_template = R"(
template <class T, int Width> __global__ void sum(const T* input, T* output, int len) {
    T total = 0;
    for (int i = threadIdx.x * Width; i < len; i += blockDim.x * Width) {
        for (int j = 0; j < Width; ++j) total += input[i + j];
    }
    atomicAdd(output, total);
}
)";

double seconds_of(const Command& command) {
    return benchmark::seconds_of([&] {
        if (const Outcome outcome = run(command); !outcome.succeeded) {
            throw std::runtime_error(join(command, " ") + " failed:\n" + outcome.output);
        }
    });
}

/// No other command may be running.
double processor_seconds_of(const Command& command) {
    const auto used = [] {
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    };
    const double before = used();
    seconds_of(command);
    return used() - before;
}

/// The median seconds of each command, run in turn.
std::pair<double, double> interleaved(const Command& first, const Command& second,
                                      double (*measure)(const Command&) = seconds_of) {
    std::vector<double> firsts;
    std::vector<double> seconds;
    for (int round = 0; round < 5; ++round) {
        firsts.push_back(measure(first));
        seconds.push_back(measure(second));
    }
    return {median(firsts), median(seconds)};
}

void print_ratio(const std::string& subject, double ours, const std::string& baseline, double theirs) {
    fmt::print("{}: {:.2f} s, {} {:.2f} s, ratio {:.3f}\n", subject, ours, baseline, theirs, ours / theirs);
}

/// A folder with a source of so many kernels, and the commands that work on it.
class Sample {
public:
    explicit Sample(std::size_t kernels) {
        std::string source(scale_kernel);
        for (std::size_t i = 0; i < kernels; ++i) {
            source += fmt::format("SCALE({})\n", i);
        }
        write_file(path("scale.cu"), source);
        write_file(path("launch.cpp"), launch_with_cubind);
        write_file(path("launch.cu"), launch_with_chevrons);
    }

    [[nodiscard]] std::string path(const char* name) const { return folder_.path() / name; }

    [[nodiscard]] Command generate() const {
        return {stage_ / "bin/cubind",          "generate",         "--name=scale", "--arch=90",
                "--source=" + path("scale.cu"), "--out=" + path("")};
    }
    [[nodiscard]] Command nvcc(const std::string& output = "-fatbin") const {
        return {"nvcc", output, "-arch=sm_90", path("scale.cu"), "-o", path("scale.out")};
    }
    [[nodiscard]] Command compile(const char* name) const {
        return {"g++", "-O2", "-std=c++20", "-c", "-I", stage_ / "include", path(name), "-o", path("host.o")};
    }

private:
    fs::path stage_ = fs::canonical("/proc/self/exe").parent_path().parent_path();
    ScratchFolder folder_;
};

void one_kernel() {
    const Sample sample(1);
    seconds_of(sample.generate());
    const auto [ours, theirs] =
        interleaved(sample.compile("launch.cpp"), {"nvcc", "-O2", "-std=c++20", "-c", "-arch=sm_90",
                                                   sample.path("launch.cu"), "-o", sample.path("launch.o")});
    print_ratio("include and launch 1 kernel", ours, "nvcc with <<<>>>", theirs);
}

void many_kernels() {
    const Sample all(500);
    const auto [ours, theirs] = interleaved(all.generate(), all.nvcc());
    const Sample few(500);
    Command generate = few.generate();
    generate.emplace_back("--form=launch");
    seconds_of(generate);
    const auto [all_forms, one_form] = interleaved(all.compile("launch.cpp"), few.compile("launch.cpp"));
    print_ratio("generate 500 kernels", ours, "nvcc -fatbin", theirs);
    fmt::print("include 500 kernels and launch 1: {:.2f} s with ten forms, {:.2f} s with one\n", all_forms, one_form);
}

/// The header that the generator would write, made without waiting for nvcc.
std::string header_of(std::size_t kernels, const std::string& form) {
    const auto pointer = [](bool is_const) {
        return Type{.kind = Type::Kind::Pointer, .parts = {{.name = "float", .is_const = is_const}}};
    };
    Interface interface;
    interface.module = interface.cpp_namespace = "scale";
    interface.forms = form.empty() ? choose_forms({}) : choose_forms({{form}});
    for (std::size_t i = 0; i < kernels; ++i) {
        interface.kernels.push_back({.name = fmt::format("scale_{}", i),
                                     .parameters = {{"input", pointer(true)},
                                                    {"output", pointer(false)},
                                                    {"alpha", {.name = "float"}},
                                                    {"len", {.name = "int"}}}});
    }
    return emit_bindings(interface).header;
}

void headers() {
    const Sample all(0);
    const Sample none(0);
    write_file(all.path("scale.hpp"), header_of(500, ""));
    write_file(none.path("launch.cpp"), launch_with_kernels);
    write_file(none.path("scale.hpp"), header_of(500, "none"));
    const auto [ours, theirs] =
        interleaved(none.compile("launch.cpp"), all.compile("launch.cpp"), processor_seconds_of);
    print_ratio("include 500 kernels with FORMS none and launch 1", ours, "ten forms", theirs);
    for (const std::size_t kernels : {1U, 1000U, 2000U, 5000U}) {
        write_file(none.path("scale.hpp"), header_of(kernels, "none"));
        const auto once = [&] { return processor_seconds_of(none.compile("launch.cpp")); };
        fmt::print("the same with {}: {:.2f} s\n", kernels, median({once(), once(), once()}));
    }
}

void instances() {
    for (const std::size_t count : {0U, 3U, 150U}) {
        const Sample sample(1);
        std::string launches;
        for (std::size_t i = 0; i < count; ++i) {
            launches += fmt::format("sum<{}, {}><<<1, 32>>>(nullptr, nullptr, 0);\n",
                                    std::array{"int", "float", "double"}.at(i % 3), 1 + i / 3);
        }
        write_file(sample.path("scale.cu"), fmt::format("{}{}void run() {{\n{}}}\n", read_file(sample.path("scale.cu")),
                                                        sum_template, launches));
        const std::string subject = fmt::format("generate a kernel and {} instances", count);
        for (const std::string output : {"-fatbin", "-c"}) {
            const auto [ours, theirs] = interleaved(sample.generate(), sample.nvcc(output), processor_seconds_of);
            print_ratio(subject, ours, "nvcc " + output, theirs);
        }
    }
}

/// The most memory that a process has held so far, or 0 if it has ended.
std::size_t peak_kilobytes(const std::string& process) {
    std::ifstream status("/proc/" + process + "/status");
    std::size_t kilobytes = 0;
    for (std::string word; status >> word;) {
        if (word == "VmHWM:") {
            status >> kilobytes;
        }
    }
    return kilobytes;
}

void very_many_kernels() {
    const Sample sample(5000);
    // The usage that `wait` reports would include nvcc's, so the process is watched by its number.
    Command generate = sample.generate();
    generate.insert(generate.begin(), {"sh", "-c", R"(echo $$ >"$0"; exec "$@")", sample.path("process")});
    write_file(sample.path("process"), "");
    auto baseline = std::async(std::launch::async, [&] { return seconds_of(sample.nvcc()); });
    auto generated = std::async(std::launch::async, [&] { return seconds_of(generate); });
    std::size_t peak = 0;
    while (generated.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
        peak = std::max(peak, peak_kilobytes(std::string(trim(read_file(sample.path("process"))))));
    }
    const double theirs = baseline.get();
    print_ratio("generate 5000 kernels", generated.get(), "nvcc -fatbin", theirs);
    fmt::print("generate 5000 kernels: {} MB of its own\n", peak / 1024);
    const double images = seconds_of(sample.compile("scale.images.cpp"));
    print_ratio(fmt::format("compile {} MB of images", fs::file_size(sample.path("host.o")) >> 20U), images,
                "nvcc -fatbin", theirs);
}

} // namespace
} // namespace cubind::generator

int main(int argc, char** argv) {
    using namespace cubind::generator;
    const std::string_view option = argc > 1 ? argv[1] : "";
    headers();
    instances();
    if (option != "--cpu") {
        one_kernel();
        many_kernels();
    }
    if (option == "--large") {
        very_many_kernels();
    }
}
