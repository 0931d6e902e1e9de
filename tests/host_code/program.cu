// A one-file program with HOST_CODE. With the argument "fake" it runs on a FakeDevice, and otherwise on a GPU.

#ifdef IS_CHECKED
#include <own_checked.hpp>
#else
#include "own.hpp"
#endif
#include <cubind/replay.hpp>
#include <cubind/testing.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#define EXPECT(...) ((__VA_ARGS__) ? void() : (std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__), std::exit(1)))

// No header could declare these ahead.
typedef struct {
    float* out;
    int count;
} Job;
enum Sign { Minus = -1, Plus = 1 };
namespace {
template <class T>
struct Pair {
    T first, second;
};
__device__ int launches;
} // namespace

static __constant__ float gain;
__managed__ int last_count;

static __global__ void amplify(Job job, Sign sign) {
    if (threadIdx.x < job.count) {
        job.out[threadIdx.x] += gain * sign;
    }
    if (threadIdx.x == 0) {
        ++launches;
        last_count = job.count;
    }
}

extern "C" __global__ void add_pairs(const Pair<float>* pairs, float* out) {
    out[threadIdx.x] = pairs[threadIdx.x].first + pairs[threadIdx.x].second;
}

template <class T>
__global__ void fill(T* out, T value) {
    out[threadIdx.x] = value;
}

template <class Body>
__global__ void each(Body body) {
    body(threadIdx.x);
}

// The standard library has a function of this name from C++20 on.
float lerp(float from, float to, float part) {
    return from + (to - from) * part;
}

using Floats = std::vector<float>;

void add_indices(float* out, int count, cudaStream_t stream) {
    each<<<1, count, 0, stream>>>([=] __device__(int i) { out[i] += static_cast<float>(i); });
}

void on_fake_device() {
    cubind::testing::FakeDevice device;
    const auto context = cubind::Context::create(0);
    const auto k = own::Kernels::create(context);
    auto out = cubind::DeviceMemory<float>::zeroes(context, 4);
    auto pairs = cubind::DeviceMemory<Pair<float>>::zeroes(context, 2);

    k.amplify(nullptr, {1, 4}, Job{out.data(), 3}, Minus);
    k.amplify(nullptr, {1, 4}, own::Job{out.data(), 2}, own::Plus);
    k.add_pairs(nullptr, {1, 2}, pairs, out);
    const std::vector<cubind::testing::Launch> log = device.launches();
    EXPECT(log.at(0).argument<own::Job>("job").count == 3 && log[0].argument<own::Sign>("sign") == own::Minus);
    EXPECT(log.at(1).argument<own::Job>("job").count == 2);
    EXPECT(log.at(2).argument<const void*>("pairs") == pairs.data());
    try {
        k.add_pairs(nullptr, {1, 3}, pairs, out);
        EXPECT(!"a buffer of the source's own type has a length");
    } catch (const cubind::Error& error) {
        EXPECT(error.code() == cubind::ErrorCode::OutOfBounds);
    }
    for (const cubind::KernelInfo& kernel : k.module().raw().kernels()) {
        EXPECT(kernel.name.find("cubind") == std::string_view::npos);
    }
}

void on_gpu() {
    float* raw = nullptr;
    EXPECT(cudaMalloc(&raw, 4 * sizeof(float)) == cudaSuccess);
    const cubind::DeviceSpan<float> out(raw, 4);
    const Job job{raw, 4};
    const float two = 2;
    EXPECT(cudaMemcpyToSymbol(gain, &two, sizeof two) == cudaSuccess);
    // Before the bindings are loaded.
    fill<<<1, 4>>>(raw, 0.0F);
    amplify<<<1, 4>>>(job, Plus);

    const auto context = cubind::Context::create(0);
    const auto k = own::Kernels::create(context);
    k.amplify(nullptr, {1, 4}, job, Plus);
    EXPECT(cubind::to_vector(out) == Floats(4, 4));
    EXPECT(cubind::to_vector(k.globals().launches()) == std::vector{2} && last_count == 4);

    cubind::copy(k.globals().gain(), Floats{3});
    amplify<<<1, 4>>>(job, Minus);
    EXPECT(cubind::to_vector(out) == Floats(4, 1));
    void* address = nullptr;
    EXPECT(cudaGetSymbolAddress(&address, gain) == cudaSuccess && address == k.globals().gain().data());
    cudaFunction_t function = nullptr;
    EXPECT(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(add_pairs)) == cudaSuccess);
    EXPECT(function == k.function("add_pairs").native_handle());

    // One instance is bound because this file launches it, and the other because it is exported.
    k.fill(nullptr, {1, 4}, raw, 5);
    EXPECT(cubind::to_vector(out) == Floats(4, 5));
    auto wide = cubind::DeviceMemory<double>::zeroes(context, 1);
    k.fill<double>(nullptr, {1, 1}, wide, 0.5);
    EXPECT(wide.to_vector() == std::vector{0.5});

    const auto pairs = cubind::DeviceMemory<Pair<float>>::from(context, {{1, 2}, {3, 4}, {5, 6}, {7, 8}});
    const cubind::Stream stream = context.create_stream();
    cubind::Replay replay(stream);
    for (int count = 1; count <= 4; ++count) {
        replay.run([&](cubind::CaptureScope& scope) {
            k.add_pairs(scope, {1, 4}, pairs, out);
            cubind::foreign(scope, [&](cubind::StreamRef on) { add_indices(raw, count, on.native_handle()); });
            k.amplify(scope, {1, 4}, Job{raw, count}, Plus);
        });
    }
    EXPECT(cubind::to_vector(out, stream) == Floats{6, 11, 16, 21});
    EXPECT(replay.counters().built == 1 && cudaGetLastError() == cudaSuccess);

    try {
        static_cast<void>(own::Kernels::create(context, {"75"}));
        EXPECT(!"only the CUDA runtime chooses the image");
    } catch (const cubind::Error&) {
    }
}

/// Runs `launch` in a new process, which must end with a report that has this text.
template <class Launch>
void expect_report(const char* text, Launch launch) {
    std::FILE* errors = std::tmpfile();
    if (fork() == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        float* out = nullptr;
        cudaMalloc(&out, 4 * sizeof(float));
        try {
            launch(out);
        } catch (const cubind::Error& error) {
            std::fputs(error.what(), stderr);
            std::_Exit(1);
        }
        cudaDeviceSynchronize();
        std::_Exit(0);
    }
    int status = 0;
    wait(&status);
    char report[1024]{};
    std::rewind(errors);
    std::fread(report, 1, sizeof report - 1, errors);
    std::printf("%s\n", report);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 1 && std::strstr(report, text) != nullptr);
}

bool has_gpu() {
    if (fork() == 0) {
        std::_Exit(cubind::Context::device_count());
    }
    int status = 0;
    return wait(&status) > 0 && WEXITSTATUS(status) > 0;
}

int main(int argc, char** argv) {
    if (argc > 1 && std::string_view(argv[1]) == "fake") {
        on_fake_device();
        return 0;
    }
    if (!has_gpu()) {
        return std::getenv("CUBIND_REQUIRE_GPU") != nullptr ? 1 : 77;
    }
    expect_report("job.out[4]", [](float* out) { amplify<<<1, 5>>>(Job{out, 5}, Plus); });
#ifdef IS_CHECKED
    // From the middle of an allocation, only the instrumented copies find these.
    expect_report("each<", [](float* out) { add_indices(out + 1, 4, nullptr); });
    expect_report("job.out[", [](float* out) {
        const auto context = cubind::Context::create(0);
        own::Kernels::create(context).amplify(nullptr, {1, 4}, Job{out + 1, 4}, Plus);
        context.synchronize();
    });
#endif
    on_gpu();
    std::puts("All is right.");
}
