// What CUBIND_DEBUG=races and nan cost, as ratios to the same work with no mode. The device is opened anew for each.

#include "benchmarks/measure.hpp"

#include <cubind/cubind.hpp>
#include <decoder/decoder.hpp>

#include <malloc.h>

#include <cstdio>
#include <cstdlib>

namespace {

using namespace cubind;
using benchmark::median;
using benchmark::seconds_of;

Context open_device(const char* modes) {
    setenv("CUBIND_DEBUG", modes, 1);
    return Context::create(0);
}

/// Two streams that never wait for each other take turns, so that each launch is held against the other's work.
struct Launcher {
    /// `start` moves along a large buffer.
    void launch(std::size_t turn, std::size_t start) {
        const MemoryRef<float> out = outputs.at(turn % 2).slice(start, 32);
        k.finish<float>(streams.at(turn % 2), {1, 32}, input, input, out, 32, false, false);
    }

    Context context;
    layers::Kernels k = layers::Kernels::create(context);
    std::array<Stream, 2> streams{context.create_stream(), context.create_stream()};
    DeviceMemory<float> input = DeviceMemory<float>::zeroes(context, 32);
    std::array<DeviceMemory<float>, 2> outputs{DeviceMemory<float>::zeroes(context, 1U << 25U),
                                               DeviceMemory<float>::zeroes(context, 1U << 25U)};
};

/// The host's time for one launch, in batches that never fill the queue.
double launch_seconds(const char* modes) {
    constexpr std::size_t batch = 200;
    Launcher on{open_device(modes)};
    std::vector<double> seconds;
    while (seconds.size() < 300) {
        seconds.push_back(seconds_of([&] {
            for (std::size_t turn = 0; turn < batch; ++turn) {
                on.launch(turn, 0);
            }
        }));
        on.context.synchronize();
    }
    return median(seconds) / batch;
}

/// No launch repeats a range, and nothing waits.
void print_heap_over_a_million_launches() {
    constexpr std::size_t part = 200'000;
    Launcher on{open_device("races")};
    const std::size_t before = mallinfo2().uordblks;
    std::printf("races, most MB of heap in each %zu launches of new ranges:", part);
    std::size_t most = before;
    for (std::size_t turn = 1; turn <= 5 * part; ++turn) {
        on.launch(turn, turn * 32);
        most = turn % 1000 == 0 ? std::max(most, mallinfo2().uordblks) : most;
        if (turn % part == 0) {
            std::printf(" %.1f", static_cast<double>(std::exchange(most, before) - before) / 1e6);
        }
    }
    std::printf("\n");
}

/// The seconds of one step, until it is done: separate passes and then fused, each direct and then under `Replay`.
std::vector<double> step_seconds(const char* modes) {
    const Context context = open_device(modes);
    const Model gpt2(12, 768, 50257, 256);
    Decoder<__half> decoder(context, gpt2, 1);
    const Stream stream = context.create_stream();
    std::vector<double> medians;
    for (const Products products : {Products::Separate, Products::Fused}) {
        Replay replay(stream);
        for (const bool is_replayed : {false, true}) {
            std::vector<double> seconds;
            while (seconds.size() < 3) {
                seconds.push_back(seconds_of([&] {
                    for (std::size_t position = 0; position < gpt2.positions; ++position) {
                        const auto step = [&](const Queue& queue) { decoder.step(queue, products, position, 1); };
                        is_replayed ? replay.run([&](CaptureScope& scope) { step(scope); }) : step(stream);
                    }
                    stream.synchronize();
                }));
            }
            medians.push_back(median(seconds) / static_cast<double>(gpt2.positions));
        }
    }
    return medians;
}

} // namespace

int main() {
    std::printf("%s\n", open_device("").device().name.c_str());
    const std::vector<double> plain_steps = step_seconds("");
    const std::vector<double> scanned_steps = step_seconds("nan");
    constexpr std::array ways{"separate, direct", "separate, Replay", "fused, direct", "fused, Replay"};
    for (std::size_t i = 0; i < ways.size(); ++i) {
        std::printf("nan, a decoder step, %-17s %7.1f us against %7.1f: %.2f\n", ways.at(i), scanned_steps[i] * 1e6,
                    plain_steps[i] * 1e6, scanned_steps[i] / plain_steps[i]);
    }
    // Last, since CUPTI then stays attached.
    const double plain = launch_seconds("");
    const double watched = launch_seconds("races");
    std::printf("races, a launch: %.2f us against %.2f: %.2f\n", watched * 1e6, plain * 1e6, watched / plain);
    print_heap_over_a_million_launches();
}
