// One step of many small kernels, some of whose arguments change at every step, run in several ways that take turns.

#include "benchmarks/runtime/bench.hpp"

#include <cubind/replay.hpp>

#include <numeric>
#include <random>

namespace {

using namespace cubind::benchmark;

struct Workload {
    int kernels;
    int changed;
    int steps;

    [[nodiscard]] bool changes(int kernel) const { return changed != 0 && kernel % (kernels / changed) == 0; }
    [[nodiscard]] float rate(int kernel, int step) const {
        return changes(kernel) ? static_cast<float>(1 + step % 3) : 1;
    }
};

/// A graph of the workload that is kept up to date with the driver alone.
class BareGraph {
public:
    BareGraph(Bench& on, const Workload& work) : on_(on), work_(work), graph_(capture(0)) {
        expect(BARE(cuGraphInstantiateWithFlags, 11040)(&exec_, graph_, 0));
        nodes_.resize(static_cast<std::size_t>(work.kernels));
        std::size_t count = nodes_.size();
        expect(BARE(cuGraphGetNodes, 10000)(graph_, nodes_.data(), &count));
    }
    BareGraph(const BareGraph&) = delete;
    BareGraph& operator=(const BareGraph&) = delete;
    ~BareGraph() {
        destroy_exec_(exec_);
        destroy_graph_(graph_);
    }

    void recapture(int step) {
        CUgraph fresh = capture(step);
        CUgraphExecUpdateResultInfo info{};
        expect(update_(exec_, fresh, &info));
        expect(launch_(exec_, on_.native_stream));
        expect(destroy_graph_(fresh));
    }

    void patch(int step) {
        float rate = 0;
        int length = Bench::count;
        std::array<void*, 4> arguments{&on_.in_pointer, &on_.out_pointer, &rate, &length};
        const CUDA_KERNEL_NODE_PARAMS parameters{on_.function,     1,       1,       1,      Bench::count, 1, 1, 0,
                                                 arguments.data(), nullptr, nullptr, nullptr};
        for (int kernel = 0; kernel < work_.kernels; ++kernel) {
            if (work_.changes(kernel)) {
                rate = work_.rate(kernel, step);
                expect(set_parameters_(exec_, nodes_[static_cast<std::size_t>(kernel)], &parameters));
            }
        }
        expect(launch_(exec_, on_.native_stream));
    }

private:
    CUgraph capture(int step) {
        expect(begin_(on_.native_stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        for (int kernel = 0; kernel < work_.kernels; ++kernel) {
            on_.launch_bare(work_.rate(kernel, step));
        }
        CUgraph graph = nullptr;
        expect(end_(on_.native_stream, &graph));
        return graph;
    }

    PFN_cuStreamBeginCapture_v10010 begin_ = BARE(cuStreamBeginCapture, 10010);
    PFN_cuStreamEndCapture_v10000 end_ = BARE(cuStreamEndCapture, 10000);
    PFN_cuGraphExecUpdate_v12000 update_ = BARE(cuGraphExecUpdate, 12000);
    PFN_cuGraphExecKernelNodeSetParams_v12000 set_parameters_ = BARE(cuGraphExecKernelNodeSetParams, 12000);
    PFN_cuGraphLaunch_v10000 launch_ = BARE(cuGraphLaunch, 10000);
    PFN_cuGraphDestroy_v10000 destroy_graph_ = BARE(cuGraphDestroy, 10000);
    PFN_cuGraphExecDestroy_v10000 destroy_exec_ = BARE(cuGraphExecDestroy, 10000);
    Bench& on_;
    const Workload& work_;
    CUgraph graph_;
    CUgraphExec exec_ = nullptr;
    std::vector<CUgraphNode> nodes_;
};

struct Way {
    const char* name;
    std::function<void(int)> run;
    std::vector<double> host{};
    std::vector<double> done{};
    std::size_t allocated = 0;
};

/// Each way has a few steps in a row, as it would in a program, so that none starts in another's caches.
void time_steps(Bench& on, std::span<Way> ways, int first_step, int steps) {
    constexpr int in_a_row = 5;
    std::vector<std::size_t> order(ways.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): every run takes the same turns
    for (int first = first_step; first < first_step + steps; first += in_a_row) {
        std::ranges::shuffle(order, random);
        for (const std::size_t turn : order) {
            Way& way = ways[turn];
            for (int step = first; step < first + in_a_row; ++step) {
                const std::size_t before = allocations();
                const double host = seconds_of([&] { way.run(step); });
                const double wait = seconds_of([&] { on.stream.synchronize(); });
                way.allocated += allocations() - before;
                way.host.push_back(host);
                way.done.push_back(host + wait);
            }
        }
    }
    on.out.fill_zero();
}

void print(std::span<const Way> ways) {
    std::printf("%-28s %10s %10s %12s\n", "", "host us", "done us", "allocations");
    for (const Way& way : ways) {
        std::printf("%-28s %10.1f %10.1f %12zu\n", way.name, median(way.host) * 1e6, median(way.done) * 1e6,
                    way.allocated);
    }
}

/// Long enough for `Patching::Automatic` to settle.
constexpr int warm_up = 60;

void record(Bench& on, const Workload& work, cubind::CaptureScope& scope, int step) {
    for (int kernel = 0; kernel < work.kernels; ++kernel) {
        on.k.advance(scope, on.config, on.in, on.out, work.rate(kernel, step), Bench::count);
    }
}

void measure(Bench& on, const Workload& work) {
    BareGraph recaptured(on, work);
    BareGraph patched(on, work);
    cubind::Replay usual(on.stream);
    cubind::Replay on_host(on.stream, {.patching = cubind::Patching::Host});
    cubind::Replay on_device(on.stream, {.patching = cubind::Patching::Device});
    cubind::Replay apart(on.stream, {.overlap = cubind::Overlap::Off});
    const auto with_chevrons = [&](int step) {
        for (int kernel = 0; kernel < work.kernels; ++kernel) {
            launch_with_chevrons(on.native_stream, on.in_pointer, on.out_pointer, work.rate(kernel, step),
                                 Bench::count);
        }
    };
    const auto with = [&](cubind::Replay& replay) {
        return [&](int step) { replay.run([&](cubind::CaptureScope& scope) { record(on, work, scope, step); }); };
    };
    std::array ways{Way{"Replay", with(usual)},
                    Way{"Patching::Host", with(on_host)},
                    Way{"Patching::Device", with(on_device)},
                    Way{"<<<>>>", with_chevrons},
                    Way{"recapture and update", [&](int step) { recaptured.recapture(step); }},
                    Way{"patched by hand", [&](int step) { patched.patch(step); }},
                    Way{"Overlap::Off", with(apart)}};
    for (int step = 0; step < warm_up; ++step) {
        for (Way& way : std::span(ways).first(step < 4 ? ways.size() : 1)) {
            way.run(step);
            on.check_sum(static_cast<float>(work.kernels + work.changed * (step % 3)), way.name);
        }
    }
    time_steps(on, ways, warm_up, work.steps);

    std::printf("\n%d kernels, %d changed, medians of %d steps\n", work.kernels, work.changed, work.steps);
    print(ways);
    std::printf("Replay until done: %.2f times faster than <<<>>>, %.3f of the better way of patching, and %.3f of "
                "Overlap::Off\n",
                median(ways[3].done) / median(ways[0].done),
                std::min(median(ways[1].done), median(ways[2].done)) / median(ways[0].done),
                median(ways[6].done) / median(ways[0].done));
}

void measure_first_runs(Bench& on) {
    const Workload work{150, 150, 0};
    cubind::Replay replay(on.stream);
    std::vector<double> seconds(256);
    for (int step = 0; double& time : seconds) {
        time = seconds_of([&] {
            replay.run([&](cubind::CaptureScope& scope) { record(on, work, scope, step); });
            on.stream.synchronize();
        });
        ++step;
    }
    on.out.fill_zero();
    std::printf("The process's first run of 150 kernels took %.1f ms, and the slowest of the next 255 took %.1f\n",
                seconds[0] * 1e3, *std::max_element(seconds.begin() + 1, seconds.end()) * 1e3);
}

void measure_fill_and_grid(Bench& on) {
    const Workload work{100, 100, 1000};
    auto spare = cubind::DeviceMemory<float>::zeroes(on.context, Bench::count);
    cubind::Replay plain(on.stream);
    cubind::Replay mixed(on.stream);
    const auto run_plain = [&](int step) {
        plain.run([&](cubind::CaptureScope& scope) { record(on, work, scope, step); });
    };
    const auto run_mixed = [&](int step) {
        mixed.run([&](cubind::CaptureScope& scope) {
            spare.fill_zero(scope);
            record(on, {99, 99, 0}, scope, step);
            on.k.advance(scope, {1 + step, Bench::count}, on.in, on.out, work.rate(99, step), Bench::count);
        });
    };
    std::array ways{Way{"plain", run_plain}, Way{"a fill and a growing grid", run_mixed}};
    for (int step = 0; step < warm_up; ++step) {
        for (Way& way : ways) {
            way.run(step);
            on.check_sum(static_cast<float>(100 + 100 * (step % 3)), way.name);
        }
    }
    time_steps(on, ways, warm_up, work.steps);
    std::printf("\n100 kernels, all changed\n");
    print(ways);
    std::printf("The fill and the grid take %.2f times the host time\n", median(ways[1].host) / median(ways[0].host));
}

void measure_chains(Bench& on, std::size_t chains, unsigned cycles) {
    constexpr std::size_t kernels = 96;
    auto sums = cubind::DeviceMemory<float>::zeroes(on.context, chains * Bench::count);
    cubind::Replay sequential(on.stream);
    cubind::Replay by_data(on.stream, {.order = cubind::Order::ByData});
    cubind::Replay apart(on.stream, {.order = cubind::Order::ByData, .overlap = cubind::Overlap::Off});
    const auto with = [&](cubind::Replay& replay) {
        return [&](int /*step*/) {
            replay.run([&](cubind::CaptureScope& scope) {
                for (std::size_t i = 0; i < kernels; ++i) {
                    on.k.linger(scope, on.config, sums.slice(i % chains * Bench::count, Bench::count), cycles);
                }
            });
        };
    };
    std::array ways{Way{"Sequential", with(sequential)}, Way{"ByData", with(by_data)},
                    Way{"ByData and Overlap::Off", with(apart)}};
    constexpr int steps = 300;
    time_steps(on, ways, 0, steps);
    const std::size_t each = ways.size() * steps * kernels / chains;
    if (sums.to_vector() != std::vector<float>(sums.size(), static_cast<float>(each))) {
        throw std::runtime_error("the chains computed a wrong result");
    }
    std::printf("\n%zu kernels of %u cycles, in %zu chains\n", kernels, cycles, chains);
    print(ways);
    std::printf("ByData is %.2f times faster until done, and %.3f of Overlap::Off\n",
                median(ways[0].done) / median(ways[1].done), median(ways[2].done) / median(ways[1].done));
}

/// Two kernels that take turns, with grids from a fraction of the device to many waves.
void measure_long_kernels(Bench& on) {
    struct Shape {
        int blocks;
        int threads;
        int rounds;
    };
    constexpr std::array shapes{Shape{32, 256, 4000},  Shape{100, 1024, 2000}, Shape{132, 256, 4000},
                                Shape{528, 256, 2000}, Shape{1500, 256, 500},  Shape{32768, 256, 10}};
    auto values = cubind::DeviceMemory<float>::zeroes(on.context, std::size_t{32768} * 256);
    std::printf("\nLong kernels in pairs: the speed of Replay to Overlap::Off\n");
    for (const Shape& first : shapes) {
        std::printf("%5d x %4d with each:", first.blocks, first.threads);
        for (const Shape& second : shapes) {
            cubind::Replay usual(on.stream);
            cubind::Replay apart(on.stream, {.overlap = cubind::Overlap::Off});
            const auto with = [&](cubind::Replay& replay) {
                return [&](int /*step*/) {
                    replay.run([&](cubind::CaptureScope& scope) {
                        for (int i = 0; i < 16; ++i) {
                            const Shape& shape = i % 2 == 0 ? first : second;
                            on.k.churn(scope, {shape.blocks, shape.threads}, values, shape.rounds);
                        }
                    });
                };
            };
            std::array ways{Way{"Replay", with(usual)}, Way{"Overlap::Off", with(apart)}};
            time_steps(on, ways, 0, 40);
            std::printf(" %.3f", median(ways[1].done) / median(ways[0].done));
        }
        std::printf("\n");
    }
}

/// What the prologue of a bound kernel costs where nothing overlaps.
void measure_plain_captures(Bench& on) {
    const Workload work{100, 0, 500};
    const cubind::GraphExec bound =
        on.stream.capture_executable([&](cubind::CaptureScope& scope) { record(on, work, scope, 0); });
    const cubind::GraphExec unedited = on.stream.capture_executable([&](cubind::CaptureScope& scope) {
        for (int kernel = 0; kernel < work.kernels; ++kernel) {
            launch_with_chevrons(scope.stream().native_handle(), on.in_pointer, on.out_pointer, 1, Bench::count);
        }
    });
    std::array ways{Way{"bound", [&](int) { bound.launch(on.stream); }},
                    Way{"as nvcc compiles it", [&](int) { unedited.launch(on.stream); }}};
    time_steps(on, ways, 0, work.steps);
    std::printf("\nA plain capture of 100 kernels\n");
    print(ways);
}

} // namespace

int main() {
    Bench on;
    std::printf("%s\n", on.context.device().name.c_str());
    measure_first_runs(on);
    for (const Workload& work : {Workload{100, 100, 500}, Workload{100, 25, 500}, Workload{100, 10, 500},
                                 Workload{100, 0, 500}, Workload{1000, 1000, 100}, Workload{10000, 10000, 20}}) {
        measure(on, work);
    }
    measure_fill_and_grid(on);
    measure_chains(on, 8, 0);
    measure_chains(on, 8, 8000); // About 5 us a kernel, with its launch.
    measure_chains(on, 1, 0);
    measure_long_kernels(on);
    measure_plain_captures(on);
}
