// Whole loops under Replay: the decoder and solver samples. The ways of running each take turns.

#include "benchmarks/measure.hpp"

#include <cubind/cubind.hpp>
#include <decoder/decoder.hpp>
#include <solver/solver.hpp>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>

namespace {

using namespace cubind;
using benchmark::median;
using benchmark::seconds_of;

struct Way {
    const char* name;
    std::function<void()> run;
};

/// The median seconds of each way, until the stream is done. `check` follows each run.
std::vector<double> race(const Stream& stream, const std::vector<Way>& ways, int rounds,
                         const std::function<void(const Way&)>& check) {
    std::vector<std::vector<double>> times(ways.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t i = 0; i < ways.size(); ++i) {
            times[i].push_back(seconds_of([&] {
                ways[i].run();
                stream.synchronize();
            }));
            check(ways[i]);
        }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), median);
    return medians;
}

/// Throws unless every call gives what the first did.
template <class T>
void expect_same(std::optional<std::vector<T>>& first, const std::vector<T>& result, const Way& way) {
    if (result != (first ? *first : first.emplace(result))) {
        throw std::runtime_error(std::string(way.name) + " computed another result than direct launches");
    }
}

const Model gpt2(12, 768, 50257, 256);

enum class Pace {
    Queued,
    /// Each step ends by copying its token to the host, which waits for it. So the host's own time is not hidden.
    Awaited
};

template <class T>
void decode(const Stream& stream, Decoder<T>& decoder, const char* name, Products products, Pace pace) {
    auto tokens = PinnedMemory<int>::zeroes(stream.context(), 1);
    const auto step = [&](const Queue& queue, std::size_t position) {
        decoder.step(queue, products, position, 1);
        if (pace != Pace::Queued) {
            copy(tokens, decoder.tokens(position + 1), queue);
        }
    };
    const auto each_position = [&](const auto& run) {
        return [&, run] {
            for (std::size_t position = 0; position < gpt2.positions; ++position) {
                run(position);
                if (pace == Pace::Awaited) {
                    stream.synchronize();
                }
            }
        };
    };
    const auto replayed = [&](Replay& replay) {
        return each_position(
            [&](std::size_t position) { replay.run([&](CaptureScope& scope) { step(scope, position); }); });
    };
    // Plain captures that are never patched, each of a position in the middle of the 32 that it stands for.
    std::vector<GraphExec> by_hand;
    for (std::size_t position = 16; position < gpt2.positions; position += 32) {
        by_hand.push_back(stream.capture_executable([&](CaptureScope& scope) { step(scope, position); }));
    }
    Replay usual(stream);
    Replay apart(stream, {.overlap = Overlap::Off});
    std::optional<std::vector<int>> last_token;
    const std::vector<double> seconds =
        race(stream,
             {{"direct", each_position([&](std::size_t position) { step(stream, position); })},
              {"by hand", each_position([&](std::size_t position) { by_hand[position / 32].launch(stream); })},
              {"Replay", replayed(usual)},
              {"Overlap::Off", replayed(apart)}},
             3, [&](const Way& way) {
                 if (way.name != std::string_view("by hand")) {
                     expect_same(last_token, to_vector(decoder.tokens(gpt2.positions), stream), way);
                 }
                 fill_zero(decoder.tokens(gpt2.positions), stream);
             });
    const auto rate = [&](std::size_t way) { return static_cast<double>(gpt2.positions) / seconds[way]; };
    std::printf("%-22s %-10s %7.0f %7.0f %7.0f %7.0f %10.3f %10.3f\n", name,
                pace == Pace::Queued ? "queued" : "awaited", rate(0), rate(1), rate(2), rate(3), rate(2) / rate(1),
                rate(2) / rate(3));
}

void vary_the_batch(const Stream& stream, Decoder<__half>& decoder, const char* name, Products products, bool waits) {
    constexpr std::size_t steps = 300;
    const int rounds = waits ? 3 : 1;
    const auto each_step = [&](const auto& run) {
        std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): every way gets the same sizes
        for (std::size_t step = 0; step < steps; ++step) {
            run(step % 8, 1 + random() % 512);
            if (waits) {
                stream.synchronize();
            }
        }
    };
    const auto direct = [&] {
        each_step([&](std::size_t position, std::size_t rows) { decoder.step(stream, products, position, rows); });
    };
    ReplayCounters counters;
    const auto replayed = [&](Overlap overlap) {
        return [&, overlap] {
            Replay replay(stream, {.overlap = overlap});
            each_step([&](std::size_t position, std::size_t rows) {
                replay.run([&](CaptureScope& scope) { decoder.step(scope, products, position, rows); });
            });
            counters = replay.counters();
        };
    };
    direct(); // Loads the kernels, and fills the cache.
    std::optional<std::vector<int>> tokens;
    const std::vector<double> seconds = race(
        stream,
        {{"direct", direct}, {"Overlap::Off", replayed(Overlap::Off)}, {"Replay", replayed(Overlap::Automatic)}},
        rounds, [&](const Way& way) { expect_same(tokens, to_vector(decoder.tokens(8).slice(0, 1), stream), way); });
    std::printf("%-22s %-10s %7.0f %7.0f %7" PRIu64 " %7" PRIu64 " %10.3f %10.3f\n", name, waits ? "awaited" : "queued",
                seconds[0] * 1e6 / steps, seconds[2] * 1e6 / steps, counters.built, counters.direct,
                seconds[0] / seconds[2], seconds[1] / seconds[2]);
}

/// Eight products in a row, long enough that overlapping has little to gain and could lose.
template <class T>
void multiply(const Stream& stream, std::size_t m, std::size_t n, std::size_t k) {
    using kernels::Layout;
    const Context context = stream.context();
    const auto shipped = kernels::Module::create(context);
    const auto lhs = DeviceMemory<T>::from(context, std::vector<T>(m * k, T(0.25F)));
    const auto rhs = DeviceMemory<T>::from(context, std::vector<T>(k * n, T(0.125F)));
    auto out = DeviceMemory<T>::uninitialized(context, m * n);
    auto workspace = DeviceMemory<std::byte>::uninitialized(context, std::size_t{32} << 20U);
    std::array replays{Replay(stream), Replay(stream, {.overlap = Overlap::Off})};
    const auto replayed = [&](std::size_t way) {
        return [&, way] {
            replays.at(way).run([&](CaptureScope& scope) {
                for (int i = 0; i < 8; ++i) {
                    shipped.matmul(scope, lhs, rhs, out, {Layout::contiguous({m, k}), Layout::contiguous({k, n})},
                                   {.workspace = workspace});
                }
            });
        };
    };
    // Most of the runs come after those in which Replay times both ways.
    const std::vector<double> seconds =
        race(stream, {{"Replay", replayed(0)}, {"Overlap::Off", replayed(1)}}, 61, [](const Way&) {});
    std::printf("f%zu %5zu x %5zu x %5zu %10.1f %10.3f\n", sizeof(T) * 8, m, n, k, seconds[0] * 1e6 / 8,
                seconds[1] / seconds[0]);
}

void solve(const Stream& stream) {
    constexpr double tolerance = 1e-8;
    Solver solver(stream.context(), 1000);
    std::vector<double> values(solver.count);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = std::cos(static_cast<double>(i * i));
    }
    const auto load = Solver::Numbers::from(solver.context, values);
    auto flag = PinnedMemory<int>::zeroes(solver.context, 1);
    const auto on_host = [&] {
        solver.start(stream, load);
        for (flag[0] = 1; flag[0] != 0; stream.synchronize()) {
            solver.round(stream, tolerance);
            copy(flag, solver.keep_going, stream);
        }
    };
    Replay usual(stream);
    Replay apart(stream, {.overlap = Overlap::Off});
    const auto on_device = [&](Replay& replay) {
        return [&] {
            replay.run([&](CaptureScope& scope) {
                solver.start(scope, load);
                scope.repeat_while(solver.keep_going, [&](CaptureScope& body) { solver.round(body, tolerance); });
            });
        };
    };
    std::optional<std::vector<double>> x;
    const std::vector<double> seconds = race(
        stream, {{"the host's loop", on_host}, {"repeat_while", on_device(usual)}, {"Overlap::Off", on_device(apart)}},
        9, [&](const Way& way) { expect_same(x, solver.x.to_vector(stream), way); });
    std::printf("%d rounds of five kernels: %.1f ms reading the flag on the host, %.1f with repeat_while, %.2f times "
                "faster, and %.3f of Overlap::Off\n",
                solver.progress.to_vector(stream)[0].rounds, seconds[0] * 1e3, seconds[1] * 1e3,
                seconds[0] / seconds[1], seconds[2] / seconds[1]);
}

void decode_all(const Stream& stream) {
    std::printf("\n%-33s %7s %7s %7s %7s %10s %10s\n", "Tokens a second", "direct", "by hand", "Replay", "Off",
                "to by hand", "to Off");
    Decoder<__half> halves(stream.context(), gpt2, 1);
    Decoder<float> floats(stream.context(), gpt2, 1);
    for (const Pace pace : {Pace::Queued, Pace::Awaited}) {
        decode(stream, halves, "f16, separate passes", Products::Separate, pace);
        decode(stream, halves, "f16, fused", Products::Fused, pace);
        decode(stream, floats, "f32, cuBLAS", Products::Cublas, pace);
    }
}

void vary_all(const Stream& stream, bool waits) {
    Decoder<__half> batched(stream.context(), Model(12, 768, 50257, 8), 512);
    std::printf("\n%-33s %7s %7s %7s %7s %10s %10s\n", "1 to 512 rows at random, us a step", "direct", "Replay",
                "built", "direct", "to direct", "to Off");
    vary_the_batch(stream, batched, "f16, separate passes", Products::Separate, waits);
    vary_the_batch(stream, batched, "f16, fused", Products::Fused, waits);
    vary_the_batch(stream, batched, "f16, cuBLAS", Products::Cublas, waits);
}

void multiply_all(const Stream& stream) {
    std::printf("\n%-25s %10s %10s\n", "Products in a row", "us each", "to Off");
    for (const auto& [m, n, k] : std::vector<std::array<std::size_t, 3>>{
             {256, 256, 16384}, {32, 4096, 4096}, {1000, 1000, 1000}, {1023, 1023, 1023}, {2048, 2048, 2048}}) {
        multiply<__half>(stream, m, n, k);
        multiply<float>(stream, m, n, k);
    }
}

} // namespace

/// The arguments, if any, choose among the parts.
int main(int count, char** arguments) {
    const auto is_wanted = [&](std::string_view part) {
        return count == 1 || std::find(arguments, arguments + count, part) != arguments + count;
    };
    const Context context = Context::create(0);
    const Stream stream = context.create_stream();
    std::printf("%s\n", context.device().name.c_str());
    if (is_wanted("solver")) {
        solve(stream);
    }
    if (is_wanted("decoder")) {
        decode_all(stream);
    }
    for (const bool waits : {false, true}) {
        if (is_wanted(waits ? "awaited-batches" : "queued-batches")) {
            vary_all(stream, waits);
        }
    }
    if (is_wanted("products")) {
        multiply_all(stream);
    }
}
