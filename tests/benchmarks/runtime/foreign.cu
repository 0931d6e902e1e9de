// Steps of small kernels around the work of other libraries, which allocates in stream order.

#include "benchmarks/measure.hpp"

#include <bench_step.hpp>
#include <cubind/replay.hpp>

#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cstdio>
#include <functional>
#include <numeric>

namespace {

using namespace cubind;

constexpr int count = 1 << 16;

struct Bench {
    Context context = Context::create(0);
    Stream stream = context.create_stream();
    bench_step::Kernels k = bench_step::Kernels::create(context);
    DeviceMemory<float> in = DeviceMemory<float>::from(context, std::vector<float>(std::size_t{4} << 20U, 1));
    DeviceMemory<float> out = DeviceMemory<float>::zeroes(context, std::size_t{1} << 20U);
};

/// A step is `calls` times some kernels and then the foreign work.
void measure(Bench& on, const char* name, int calls, int kernels, const std::function<void(StreamRef)>& work) {
    const auto step = [&](const Queue& queue, const ForeignOptions& options) {
        for (int call = 0; call < calls; ++call) {
            for (int i = 0; i < kernels; ++i) {
                on.k.advance(queue, {8, 128}, on.in, on.out, static_cast<float>(i % 3 - call), 1000);
            }
            foreign(queue, options, work);
        }
    };
    Replay with_no_key(on.stream);
    Replay with_key(on.stream);
    const std::function<void()> ways[] = {
        [&] { step(on.stream, {}); }, [&] { with_no_key.run([&](CaptureScope& scope) { step(scope, {}); }); },
        [&] { with_key.run([&](CaptureScope& scope) { step(scope, {ForeignKey(0)}); }); }};
    for (const bool waits : {false, true}) {
        constexpr int steps = 20;
        std::vector<double> seconds[3];
        std::vector<float> expected;
        for (int round = 0; round < 5; ++round) {
            for (int way = 0; way < 3; ++way) {
                on.out.fill_zero();
                seconds[way].push_back(benchmark::seconds_of([&] {
                    for (int i = 0; i < steps; ++i) {
                        ways[way]();
                        if (waits || i + 1 == steps) {
                            on.stream.synchronize();
                        }
                    }
                }));
                const std::vector<float> result = to_vector(on.out.slice(0, count), on.stream);
                expected = way == 0 ? result : expected;
                if (result != expected) {
                    throw std::runtime_error(std::string(name) + " computed another result than direct launches");
                }
            }
        }
        const double direct = benchmark::median(seconds[0]);
        std::printf("%-22s %5d %7d %-8s %9.1f %9.2f %9.2f %6d\n", name, calls, kernels, waits ? "awaited" : "queued",
                    direct * 1e6 / steps, direct / benchmark::median(seconds[1]),
                    direct / benchmark::median(seconds[2]),
                    static_cast<int>(with_no_key.counters().built + with_key.counters().built));
    }
}

} // namespace

int main() {
    Bench on;
    cublasHandle_t handle = nullptr;
    if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) {
        throw std::runtime_error("cannot start cuBLAS");
    }
    const auto product = [&](int m, int n, int k) {
        return [&, m, n, k](StreamRef stream) {
            const float one = 1;
            cublasSetStream(handle, stream.native_handle());
            if (cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, on.in.data(), k, on.in.data(), k, &one,
                            on.out.data(), m) != CUBLAS_STATUS_SUCCESS) {
                throw std::runtime_error("cuBLAS refused a product");
            }
        };
    };
    const auto sort = [&](StreamRef stream) {
        thrust::sort(thrust::cuda::par_nosync.on(stream.native_handle()), on.out.data(), on.out.data() + count);
    };
    std::printf("%s\n%-22s %5s %7s %-8s %9s %9s %9s %6s\n", on.context.device().name.c_str(),
                "Speed to direct launches", "calls", "kernels", "", "direct us", "no key", "key", "built");
    for (const auto& [calls, kernels] : {std::pair(1, 4), std::pair(1, 20), std::pair(12, 4)}) {
        measure(on, "Sgemm 256 cubed", calls, kernels, product(256, 256, 256));
        measure(on, "Sgemm 768 x 64 x 3072", calls, kernels, product(768, 64, 3072));
        measure(on, "Sort of 65,536", calls, kernels, sort);
    }
    cublasDestroy(handle);
}
