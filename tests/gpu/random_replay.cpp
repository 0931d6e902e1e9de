// Random programs of every kind of work, run directly and under Replay.

#include "gpu/fixture.hpp"

#include <array>
#include <random>

namespace cubind::test {
namespace {

constexpr unsigned buffer_words = 256;
constexpr unsigned longest_range = 64;
constexpr unsigned deepest = 2;

struct Place {
    std::size_t buffer = 0;
    std::size_t offset = 0;
};

struct Step {
    enum Kind {
        // Launches, between which Replay overlaps.
        Mix,
        Relay,
        EarlyReturn,
        ManyWaves,
        Cluster,
        Cooperative,
        // Other work.
        Fill,
        Copy,
        Upload,
        RawMix,
        Foreign,
        OnStream,
        HostCall,
        Loop,
        When
    };

    Kind kind = Mix;
    Place from;
    Place to;
    unsigned count = 1;
    unsigned salt = 0;
    unsigned usual_blocks = 1;
    unsigned blocks = 1;
    bool is_prioritised = false;
    std::vector<Step> body;

    [[nodiscard]] LaunchConfig config() const {
        return {.grid = blocks, .block = longest_range, .priority = is_prioritised ? std::optional(-1) : std::nullopt};
    }
};

using Program = std::vector<Step>;

/// What a program works on: two owned buffers, two tracked ones, and flags for each depth of conditions.
class World {
public:
    explicit World(const Probes& on) : context_(on.context), k_(on.k) {
        for (unsigned i = 0; i < 4; ++i) {
            replace(i, i);
        }
    }

    void replace(std::size_t index, unsigned value) {
        const std::vector<unsigned> values(buffer_words, value);
        if (index < 2) {
            plain_.at(index) = DeviceMemory<unsigned>::from(context_, values);
        } else {
            tracked_.at(index - 2) = TrackedMemory<unsigned>::from(context_, values);
        }
    }

    MemoryRef<unsigned> operator[](std::size_t index) {
        return index < 2 ? plain_.at(index).ref() : tracked_.at(index - 2).ref();
    }

    /// With no scope, conditions are decided on the host.
    void run(const Program& program, const Queue& queue, CaptureScope* scope, unsigned depth = 0) {
        for (const Step& step : program) {
            if (step.kind >= Step::Loop) {
                run_conditional(step, queue, scope, depth);
            } else {
                run_plain(step, queue, scope);
            }
        }
    }

    [[nodiscard]] unsigned host_sum() const { return *host_sum_; }

private:
    void run_plain(const Step& step, const Queue& queue, CaptureScope* scope) {
        const auto from = (*this)[step.from.buffer].slice(step.from.offset, step.count);
        const auto to = (*this)[step.to.buffer].slice(step.to.offset, step.count);
        const auto mix_on = [&](const Queue& target) {
            k_.mix(target, step.config(), from, to, step.count, step.salt);
        };
        const auto apart = (*this)[(step.to.buffer + 1) % 4].slice(step.from.offset, step.count);
        if (step.kind == Step::Relay) {
            k_.relay(queue, step.config(), apart, to, step.count, step.salt);
        } else if (step.kind == Step::EarlyReturn || step.kind == Step::ManyWaves) {
            const LaunchConfig many_waves{2000 + step.blocks, 1024};
            k_.mix_last(queue, step.kind == Step::ManyWaves ? many_waves : step.config(), from, to, step.count,
                        step.salt);
        } else if (step.kind == Step::Cluster) {
            k_.mix_together(queue, {.grid = 4, .block = longest_range, .cluster = Dim3{4}}, from, to, step.count,
                            step.salt);
        } else if (step.kind == Step::Cooperative) {
            k_.mix_together(queue, {.grid = 1 + step.blocks, .block = longest_range, .cooperative = true}, from, to,
                            step.count, step.salt);
        } else if (step.kind == Step::Fill) {
            fill_zero(to.slice(0, 1 + step.count / 16), queue);
        } else if (step.kind == Step::Copy) {
            copy(to, apart, queue);
        } else if (step.kind == Step::Upload) {
            copy(to, std::vector<unsigned>(step.count, step.salt), queue);
        } else if (step.kind == Step::RawMix) {
            k_.mix(queue, step.config(), plain_[0].data() + step.from.offset, to, step.count, step.salt);
        } else if (step.kind == Step::HostCall) {
            call_on_host(queue, [sum = host_sum_, salt = step.salt] { *sum = *sum * 31 + salt; });
        } else if (step.kind == Step::Foreign) {
            const ForeignKey key{from, to, step.salt, step.blocks, step.is_prioritised};
            ForeignOptions options{.key = step.count % 2 == 0 ? key : ForeignKey()};
            if (step.count % 3 != 0) {
                options.reads = {from};
                options.writes = {to};
            }
            foreign(queue, options, mix_on);
        } else if (step.kind == Step::OnStream && scope != nullptr) {
            mix_on(scope->stream());
        } else {
            mix_on(queue);
        }
    }

    void run_conditional(const Step& step, const Queue& queue, CaptureScope* scope, unsigned depth) {
        const int rounds = static_cast<int>(step.salt % 3);
        const auto flag = flags_.slice(2 * depth + step.count % 2, 1);
        copy(flag, counts_.slice(step.salt % 3, 1), queue);
        if (scope == nullptr) {
            for (int round = 0; round < (step.kind == Step::Loop ? rounds : std::min(rounds, 1)); ++round) {
                run(step.body, queue, nullptr, depth + 1);
            }
        } else if (step.kind == Step::When) {
            scope->when(flag, [&](CaptureScope& body) { run(step.body, body, &body, depth + 1); });
        } else {
            scope->repeat_while(flag, [&](CaptureScope& body) {
                run(step.body, body, &body, depth + 1);
                k_.count_down(body, {}, flag);
            });
        }
    }

    Context context_;
    probes::Kernels k_;
    std::array<DeviceMemory<unsigned>, 2> plain_;
    std::array<TrackedMemory<unsigned>, 2> tracked_;
    DeviceMemory<int> flags_ = DeviceMemory<int>::zeroes(context_, std::size_t{2} * deepest);
    const DeviceMemory<int> counts_ = DeviceMemory<int>::from(context_, {0, 1, 2});
    std::shared_ptr<unsigned> host_sum_ = std::make_shared<unsigned>();
};

class Programs {
public:
    /// Long programs seldom change their shape, so that most of their runs are patched.
    Programs(unsigned seed, bool are_long) : random_(seed), calm_(are_long ? 200 : 1) {
        for (Program& program : programs_) {
            program = make(are_long ? 60 + below(100) : below(12), 0);
        }
    }

    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

    /// Mostly the last program again, with some of its arguments changed.
    const Program& next() {
        current_ = below(4) == 0 ? below(programs_.size()) : current_;
        vary(programs_.at(current_));
        return programs_.at(current_);
    }

private:
    Program make(std::size_t length, unsigned depth) {
        Program program(length);
        for (Step& step : program) {
            step.kind = static_cast<Step::Kind>(below(below(2) == 0 ? Step::Cluster : Step::When + 1));
            const bool is_rare = step.kind == Step::OnStream || step.kind >= Step::Loop;
            // A body cannot use pageable memory or the host.
            const bool is_barred = depth != 0 && (step.kind == Step::Upload || step.kind == Step::HostCall);
            if ((is_rare && below(calm_) != 0) || is_barred || (step.kind >= Step::Loop && depth == deepest)) {
                step.kind = Step::Mix;
            }
            step.body = make(step.kind >= Step::Loop ? below(5) : 0, depth + 1);
            step.blocks = step.usual_blocks = below(5);
            move(step);
        }
        return program;
    }

    void move(Step& step) {
        step.count = 1 + below(longest_range);
        step.from = {below(4), below(buffer_words - longest_range)};
        step.to = below(8) == 0 ? step.from : Place{below(4), below(buffer_words - longest_range)};
    }

    void vary(Program& program) {
        for (Step& step : program) {
            if (below(3) == 0) {
                step.salt = below(step.kind == Step::Foreign ? 3 : 1000);
                step.blocks = below(calm_) == 0 ? below(5) : step.usual_blocks;
            }
            if (below(6 + calm_) == 0) {
                move(step);
            }
            step.is_prioritised = step.is_prioritised != (below(100 * calm_) == 0);
            vary(step.body);
        }
    }

    std::mt19937 random_;
    std::size_t calm_;
    std::array<Program, 5> programs_;
    std::size_t current_ = 0;
};

TEST_CASE_METHOD(Probes, "replayed runs give the results of direct launches") {
    const bool is_debugged = std::getenv("CUBIND_DEBUG") != nullptr;
    const unsigned seed = GENERATE_COPY(range(1U, is_debugged ? 2U : 4U));
    const bool are_long = GENERATE(false, true);
    const Order order = GENERATE(Order::Sequential, Order::ByData);
    const Patching patching = GENERATE(Patching::Automatic, Patching::Host, Patching::Device);
    CAPTURE(seed, are_long, order, patching);
    Programs programs(seed + 100 * static_cast<unsigned>(patching), are_long);
    World direct(*this);
    World replayed(*this);
    const Stream direct_stream = context.create_stream();
    const Stream side = context.create_stream();
    Replay replay(stream, {.order = order, .capacity = 3, .patching = patching});

    for (int run = 0; run < 100; ++run) {
        CAPTURE(run);
        const Program& program = programs.next();
        const auto record = [&](CaptureScope& scope) { replayed.run(program, scope, &scope); };
        if (programs.below(20) == 0) {
            CHECK_THROWS_AS(replay.run([&](CaptureScope& scope) {
                record(scope);
                throw std::domain_error("abandoned");
            }),
                            std::domain_error);
            continue;
        }
        if (programs.below(15) != 0) {
            replay.run(record);
        } else if (const std::optional<Graph> graph = context.capture(record)) {
            graph->instantiate().launch(stream);
        }
        direct.run(program, direct_stream, nullptr);
        // Tracked memory is also written from another stream, with no event.
        for (World* world : {&direct, &replayed}) {
            k.stir(side, {.block = buffer_words}, (*world)[2], 0, true);
        }
        for (std::size_t i = 0; i < 4 && run % 4 == 3; ++i) {
            REQUIRE(to_vector(replayed[i], stream) == to_vector(direct[i], direct_stream));
            REQUIRE(replayed.host_sum() == direct.host_sum());
        }
        if (programs.below(25) == 0) {
            const std::size_t index = programs.below(4);
            replayed.replace(index, static_cast<unsigned>(run));
            direct.replace(index, static_cast<unsigned>(run));
        }
    }
    INFO(replay.explain());
    CHECK(replay.counters().patched > 0);

    CHECK((replay.runs_patched_on_device() > 0 || patching != Patching::Device || !are_long || is_debugged));
}

TEST_CASE_METHOD(Probes, "chains of overlapped kernels give the results of direct launches") {
    constexpr unsigned count = 64;
    const Patching patching = GENERATE(Patching::Automatic, Patching::Host, Patching::Device);
    const Order order = GENERATE(Order::Sequential, Order::ByData);
    CAPTURE(patching, order);
    auto direct = DeviceMemory<unsigned>::zeroes(context, std::size_t{2} * count);
    auto replayed = DeviceMemory<unsigned>::zeroes(context, std::size_t{2} * count);
    // Each kernel reads what the last wrote, and overwrites what that one read. Every grid changes at each run.
    const auto chain = [&](const Queue& queue, DeviceMemory<unsigned>& halves, unsigned run) {
        for (unsigned i = 0; i < 48; ++i) {
            const auto from = halves.slice(std::size_t{i % 2} * count, count);
            const auto to = halves.slice(std::size_t{1 - i % 2} * count, count);
            k.relay(queue, {1 + (run * 37 + i) % 300, count}, from, to, count, 4 * (run + i) + 3);
            k.mix_last(queue, {(run + i) % 3, count}, to, to, count, run + i / 3);
        }
    };
    Replay replay(stream, {.order = order, .patching = patching});
    for (unsigned run = 0; run < 20; ++run) {
        chain(stream, direct, run);
        replay.run([&](CaptureScope& scope) { chain(scope, replayed, run); });
        REQUIRE(replayed.to_vector(stream) == direct.to_vector(stream));
        // Later runs may find that they are faster with no overlap.
        if (run == 0 && std::getenv("CUBIND_DEBUG") == nullptr) {
            CHECK_CONTAINS(replay.to_dot(), "dependent");
        }
    }
}

TEST_CASE_METHOD(Probes, "a dependent launch of a kernel with no wait of its own comes after the kernel ahead") {
    for (int i = 0; i < 8; ++i) {
        k.add_late(stream, {.dependent_launch = true}, out, 1);
    }
    CHECK(result() == 8);
}

} // namespace
} // namespace cubind::test
