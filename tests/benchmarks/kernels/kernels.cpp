// Times cubind::kernels beside cuMemsetD32Async and cuBLAS, after checking the results of both. Arguments choose
// among its parts: fill, shapes, models, options, bytes and host.

#include "benchmarks/kernels/cublas.hpp"

#include <cubind/replay.hpp>

#include <chrono>
#include <cstring>

namespace {

using namespace cubind;
using namespace cubind::benchmark;
using kernels::DType;

void time_const_set(const Bench& bench) {
    constexpr std::size_t bytes = std::size_t{1} << 30;
    const auto memset = reinterpret_cast<PFN_cuMemsetD32Async_v3020>(driver_function("cuMemsetD32Async", 3020));
    auto memory = DeviceMemory<std::uint8_t>::zeroes(bench.context, bytes);
    std::uint64_t bits = 0x0123456789ABCDEF;
    for (const DType dtype : {DType::U8, DType::U16, DType::U32, DType::U64}) {
        const std::size_t width = size_of(dtype);
        ++bits;
        const Call ours = [&](StreamRef stream, std::size_t) {
            bench.module.const_set(stream, memory, Layout::contiguous({bytes / width}),
                                   kernels::Scalar::from_bytes(dtype, &bits));
        };
        ours(bench.stream, 0);
        const std::vector<std::uint8_t> result = memory.to_vector(bench.stream);
        require(std::memcmp(result.data(), &bits, width) == 0 &&
                    std::memcmp(result.data(), result.data() + width, bytes - width) == 0,
                "const_set is wrong");
        bench.compare(
            "const_set 1 GiB " + std::string(name_of(dtype)), bytes, "TB/s", ours, [&](StreamRef stream, std::size_t) {
                require(memset(memory.ref().address(), 0x89ABCDEF, bytes / 4, stream.native_handle()) == CUDA_SUCCESS,
                        "cuMemsetD32Async failed");
            });
    }
}

constexpr Shape shapes[] = {
    {4096, 4096, 4096},
    {4096, 4096, 4096, 1, false, true},
    {4096, 4096, 4096, 1, true, false},
    {4096, 4096, 4096, 1, true, true},
    {4095, 4095, 4095},
    {1000, 1000, 1000},
    {128, 128, 128, 256},
    {1, 4096, 4096},
    {1, 4096, 4096, 1, false, true},
    // Few rows or columns.
    {32, 4096, 4096},
    {8, 4095, 4095},
    {4096, 8, 4096},
    {1, 128, 128, 512},
    // Small matrices.
    {4, 4, 65, 32768},
    {17, 17, 17, 32768},
    {1, 1, 128, 65536},
    // Long sums.
    {256, 256, 16384},
    {64, 64, 65536},
    {16, 16, 262144},
    {1, 1, 1048576},
};

/// N and K of the layers of GPT-2, Llama 2 7B and Qwen2.5 1.5B: the attention's input and output, the two of the
/// feed-forward network, and the vocabulary.
constexpr std::pair<int, int> layers[] = {
    {2304, 768},   {768, 768},   {3072, 768},   {768, 3072},   {50257, 768},
    {12288, 4096}, {4096, 4096}, {11008, 4096}, {4096, 11008}, {32000, 4096},
    {2048, 1536},  {1536, 1536}, {8960, 1536},  {1536, 8960},  {151936, 1536},
};

template <class T>
class Products {
public:
    Products(Bench& bench, const Cublas& cublas) : bench_(bench), cublas_(cublas), operands_(bench) {}

    /// It owns its output, and has been checked if `options` leave the sums as they are.
    [[nodiscard]] Call ours(const Shape& shape, kernels::ProductOptions<T> options = {}) const {
        options.workspace = bench_.workspace;
        return checked<T>(shape, options.bias.has_value(),
                          [=, this](const auto& lhs, const auto& rhs, DeviceMemory<T>& out) {
                              bench_.module.matmul(bench_.stream, lhs, rhs, out, shape.layout(), options);
                          });
    }

    void compare(const Shape& shape, const char* note, const Call& own, const Call& baseline,
                 const Call& variant = {}) const {
        bench_.compare(std::string(name_of(kernels::dtype_of<T>)) + " " + shape.name() + note, shape.work(), "TFLOP/s",
                       own, baseline, variant);
    }

    void compare_with_cublas(const Shape& shape, bool fast_fp8 = false) const {
        const Call theirs =
            checked<Cublas::Result<T>>(shape, false, [=, this](const auto& lhs, const auto& rhs, auto& out) {
                cublas_.multiply(shape, lhs.data(), rhs.data(), out.data());
            });
        compare(shape, fast_fp8 ? ", fast_fp8" : "", ours(shape, {.fast_fp8 = fast_fp8}), theirs,
                ours(shape, {.dependent_launch = true, .fast_fp8 = fast_fp8}));
    }

private:
    template <class Result, class Multiply>
    [[nodiscard]] Call checked(const Shape& shape, bool changes_sums, Multiply multiply) const {
        const auto out = std::make_shared<DeviceMemory<Result>>(
            DeviceMemory<Result>::zeroes(bench_.context, shape.layout().result().count()));
        const Call call = [=, this](StreamRef, std::size_t turn) {
            const auto [lhs, rhs] = operands_.of(shape, turn);
            multiply(lhs, rhs, *out);
        };
        call(bench_.stream, 0);
        if (!changes_sums) {
            operands_.check(shape, *out);
        }
        return call;
    }

    Bench& bench_;
    const Cublas& cublas_;
    Operands<T> operands_;
};

template <class T>
void time_shapes(const Products<T>& products, std::span<const Shape> some) {
    for (const Shape& shape : some) {
        products.compare_with_cublas(shape);
    }
}

void time_models(const Products<__half>& halves) {
    for (const auto& [n, k] : layers) {
        for (const int rows : {1, 8, 32, 128, 512, 2048}) {
            halves.compare_with_cublas({rows, n, k, 1, false, true});
        }
    }
}

void time_options(const Bench& bench, const Products<__half>& halves) {
    for (const Shape& shape : {Shape{1, 3072, 768, 1, false, true}, {32, 3072, 768, 1, false, true}, shapes[1]}) {
        const auto bias = DeviceMemory<__half>::zeroes(bench.context, shape.n);
        const auto compare = [&](const char* note, const kernels::ProductOptions<__half>& options) {
            halves.compare(shape, note, halves.ours(shape, options), halves.ours(shape));
        };
        compare(", bias, GELU, to none", {.bias = bias, .activation = kernels::Activation::GeluTanh});
        compare(", bias, adding, to none", {.bias = bias, .accumulate = true});
    }
}

/// The host's time for a product that it has seen before, beside that for the simplest launch. Both are only recorded,
/// as in the steps of a `Replay`, so that the driver's time does not hide them.
void time_host(Bench& bench) {
    using Clock = std::chrono::steady_clock;
    constexpr int calls = 100;
    auto memory = DeviceMemory<__half>::zeroes(bench.context, std::size_t{1} << 23U);
    const auto nanoseconds = [&](const std::function<void(CaptureScope&)>& call) {
        Replay replay(bench.stream);
        std::vector<double> times;
        for (int run = 0; run < 31; ++run) {
            replay.run([&](CaptureScope& scope) {
                const auto start = Clock::now();
                for (int i = 0; i < calls; ++i) {
                    call(scope);
                }
                times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count() / calls);
            });
        }
        return median(times);
    };
    for (const int rows : {1, 32}) {
        const kernels::ProductLayout layout = Shape{rows, 3072, 768, 1, false, true}.layout();
        const auto out = memory.slice(memory.size() / 2, memory.size() / 2);
        const Layout row = Layout::contiguous({3072});
        const double fill = nanoseconds([&](CaptureScope& scope) { bench.module.const_set(scope, out, row, 0); });
        const double product =
            nanoseconds([&](CaptureScope& scope) { bench.module.matmul(scope, memory, memory, out, layout); });
        std::printf("recording f16 %dx3072x768: %.0f ns, and const_set %.0f ns: %.2f\n", rows, product, fill,
                    product / fill);
    }
}

template <class T>
void time_bytes(const Products<T>& bytes, const Products<__half>& halves) {
    for (const Shape& shape : std::span(shapes, 2)) {
        bytes.compare(shape, ", to our f16", bytes.ours(shape), halves.ours(shape));
        if constexpr (!std::is_same_v<T, __nv_fp8_e5m2>) {
            if (std::is_integral_v<T> || shape.rhs_transposed) {
                bytes.compare_with_cublas(shape);
            }
            if (!std::is_integral_v<T> && shape.rhs_transposed) {
                bytes.compare_with_cublas(shape, true);
                bytes.compare_with_cublas({32, 4096, 4096, 1, false, true}, true);
                bytes.compare_with_cublas({1024, 1024, 1024, 1, false, true}, true);
            }
        }
    }
}

} // namespace

int main(int count, char** arguments) {
    const auto wants = [&](std::string_view part) {
        return count == 1 || std::find(arguments + 1, arguments + count, part) != arguments + count;
    };
    Bench bench;
    const Cublas cublas(bench);
    std::printf("%-46s %9s %9s %8s %8s %-8s %5s %9s\n", bench.context.device().name.c_str(), "cubind us", "other us",
                "cubind", "other", "", "ratio", "dependent");
    const Products<__half> halves(bench, cublas);
    if (wants("fill")) {
        time_const_set(bench);
    }
    if (wants("shapes")) {
        time_shapes(Products<float>(bench, cublas), shapes);
        time_shapes(halves, shapes);
        time_shapes(Products<__nv_bfloat16>(bench, cublas), shapes);
        time_shapes(Products<double>(bench, cublas), std::span(shapes, 6));
    }
    if (wants("models")) {
        time_models(halves);
    }
    if (wants("options")) {
        time_options(bench, halves);
    }
    if (wants("host")) {
        time_host(bench);
    }
    if (wants("bytes")) {
        time_bytes(Products<__nv_fp8_e5m2>(bench, cublas), halves);
        time_bytes(Products<std::int8_t>(bench, cublas), halves);
        time_bytes(Products<__nv_fp8_e4m3>(bench, cublas), halves);
    }
}
