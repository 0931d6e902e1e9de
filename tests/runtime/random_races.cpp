// Random programs over several streams, events and graphs. A model that knows nothing of clocks says which pieces race.

#include "fixture.hpp"
#include "support/debugging.hpp"

#include <bitset>
#include <random>

namespace cubind::test {
namespace {

struct RandomProgram {
    static constexpr std::size_t stream_count = 4;
    static constexpr std::size_t buffer_count = 8;
    static constexpr std::size_t most_pieces = 64;
    using Pieces = std::bitset<most_pieces>;

    /// A piece is known in messages by its number: as a kernel's value, or as the length of a copy or a fill.
    struct Piece {
        enum class Kind : std::uint8_t { Kernel, Copy, Fill };
        Kind kind;
        std::size_t read;
        std::size_t written;
    };

    /// The pieces from `first` to `end`, given to one stream at once. Only the nodes of a graph may run in any order.
    struct Step {
        enum class Kind : std::uint8_t { Direct, Graph, ChildGraph, Capture, Condition, Replay };
        Kind kind;
        std::size_t stream;
        std::size_t first;
        std::size_t end;

        [[nodiscard]] bool has_edges() const { return kind == Kind::Graph || kind == Kind::ChildGraph; }
    };

    /// Piece `later` comes after piece `earlier`: by an edge within a step, or by the event at the end of another.
    struct Wait {
        std::size_t earlier;
        std::size_t later;
        bool is_on_host;
    };

    explicit RandomProgram(std::mt19937& random) {
        while (steps.size() < 14) {
            const auto kind = static_cast<Step::Kind>(random() % 2 == 0 ? 0 : random() % 6);
            const std::size_t count = kind == Step::Kind::Direct ? 1 : 2 + random() % 3;
            steps.push_back({kind, random() % stream_count, pieces.size(), pieces.size() + count});
            while (pieces.size() < steps.back().end) {
                const std::size_t read = random() % buffer_count;
                pieces.push_back({static_cast<Piece::Kind>(random() % 5 % 3), read,
                                  (read + 1 + random() % (buffer_count - 1)) % buffer_count});
                step_of.push_back(steps.size() - 1);
            }
            for (auto found = races(); !found.empty(); found = races()) {
                waits.push_back({found.back().first, found.back().second, random() % 6 == 0});
            }
        }
    }

    /// For each piece, those that are sure to be done before it begins.
    [[nodiscard]] std::vector<Pieces> order() const {
        std::vector<Pieces> before(pieces.size());
        std::vector<Pieces> after_step;
        std::array<Pieces, stream_count> on_stream;
        Pieces on_host;
        for (const Step& step : steps) {
            Pieces& done = on_stream.at(step.stream);
            for (const Wait& wait : waits) {
                if (step_of[wait.later] == after_step.size() && wait.earlier < step.first) {
                    (wait.is_on_host ? on_host : done) |= after_step[step_of[wait.earlier]];
                }
            }
            const Pieces at_start = done | on_host;
            for (std::size_t i = step.first; i < step.end; ++i) {
                before[i] = step.has_edges() ? at_start : done | on_host;
                for (const Wait& wait : waits) {
                    if (wait.later == i && wait.earlier >= step.first) {
                        before[i] |= Pieces(before[wait.earlier]).set(wait.earlier);
                    }
                }
                done.set(i);
            }
            after_step.push_back(done | on_host);
        }
        return before;
    }

    /// All pairs that race, in the order of the later piece.
    [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> races() const {
        const auto writes_for = [](const Piece& writer, const Piece& user) {
            return writer.written == user.written || (writer.written == user.read && user.kind != Piece::Kind::Fill);
        };
        const std::vector<Pieces> before = order();
        std::vector<std::pair<std::size_t, std::size_t>> found;
        for (std::size_t later = 0; later < pieces.size(); ++later) {
            for (std::size_t earlier = 0; earlier < later; ++earlier) {
                if (!before[later][earlier] &&
                    (writes_for(pieces[earlier], pieces[later]) || writes_for(pieces[later], pieces[earlier]))) {
                    found.emplace_back(earlier, later);
                }
            }
        }
        return found;
    }

    [[nodiscard]] bool is_named(std::size_t piece, const std::string& message) const {
        const std::string bytes = std::to_string((piece + 1) * sizeof(int)) + " bytes";
        const std::array names{"value = " + std::to_string(piece) + ")", "copy " + bytes, "zero " + bytes};
        return message.find(names.at(static_cast<std::size_t>(pieces[piece].kind))) != std::string::npos;
    }

    std::vector<Piece> pieces;
    std::vector<std::size_t> step_of;
    std::vector<Step> steps;
    std::vector<Wait> waits;
};

class ProgramRunner : Device {
public:
    ProgramRunner() {
        while (buffers_.size() < RandomProgram::buffer_count) {
            buffers_.push_back(Buffer::zeroes(context, RandomProgram::most_pieces));
        }
        while (streams_.size() < RandomProgram::stream_count) {
            streams_.push_back(context.create_stream());
        }
    }

    /// The step that threw, and its message.
    std::optional<std::pair<std::size_t, std::string>> run(const RandomProgram& program) {
        context.synchronize();
        // Dropping either would wait for its work.
        std::vector<GraphExec> execs;
        std::vector<Replay> replays;
        std::vector<Event> events;
        for (const Step& step : program.steps) {
            const Stream& on = streams_[step.stream];
            for (const RandomProgram::Wait& wait : program.waits) {
                if (program.step_of[wait.later] == events.size() && wait.earlier < step.first) {
                    const Event& event = events[program.step_of[wait.earlier]];
                    wait.is_on_host ? event.synchronize() : on.wait(event);
                }
            }
            try {
                const auto record = [&](CaptureScope& scope) { give_all(program, step, scope); };
                if (step.kind == Step::Kind::Direct) {
                    give(program, step.first, on);
                } else if (step.kind == Step::Kind::Replay) {
                    replays.emplace_back(on).run(record);
                } else {
                    execs.emplace_back(graph_of(program, step, record).instantiate()).launch(on);
                }
            } catch (const Error& error) {
                CHECK(error.code() == ErrorCode::Race);
                return std::pair(events.size(), error.what());
            }
            events.push_back(on.record_event());
        }
        return std::nullopt;
    }

private:
    using Step = RandomProgram::Step;

    GraphNode give(const RandomProgram& program, std::size_t number, const Queue& queue) {
        const auto [kind, read, written] = program.pieces[number];
        const MemoryRef<int> from = buffers_[read].slice(0, number + 1);
        const MemoryRef<int> to = buffers_[written].slice(0, number + 1);
        if (kind == RandomProgram::Piece::Kind::Kernel) {
            return k.step(queue, config, from, to, number);
        }
        return kind == RandomProgram::Piece::Kind::Copy ? copy(to, from, queue) : fill_zero(to, queue);
    }

    void give_all(const RandomProgram& program, const Step& step, CaptureScope& scope) {
        for (std::size_t number = step.first; number < step.end; ++number) {
            give(program, number, scope);
        }
    }

    Graph graph_of(const RandomProgram& program, const Step& step, CaptureCallback record) {
        if (step.kind == Step::Kind::Capture) {
            return context.capture_nonempty(record);
        }
        if (step.kind == Step::Kind::Condition) {
            return context.capture_nonempty([&](CaptureScope& scope) { scope.when(buffer.slice(0, 1), record); });
        }
        Graph graph = context.create_graph();
        std::vector<GraphNode> nodes;
        for (std::size_t number = step.first; number < step.end; ++number) {
            std::vector<GraphNode> dependencies;
            for (const RandomProgram::Wait& wait : program.waits) {
                if (wait.later == number && wait.earlier >= step.first) {
                    dependencies.push_back(nodes[wait.earlier - step.first]);
                }
            }
            nodes.push_back(give(program, number, {graph, dependencies}));
        }
        if (step.kind == Step::Kind::Graph) {
            return graph;
        }
        Graph parent = context.create_graph();
        parent.add_child_graph_node({}, graph);
        return parent;
    }

    std::vector<Buffer> buffers_;
    std::vector<Stream> streams_;
};

} // namespace

TEST_CASE("a random program races only when a wait that it needs is taken out, and that pair is named") {
    const DebugMode mode("races");
    const Machine machine;
    ProgramRunner runner;
    std::mt19937 random(CUBIND_TEST_SEED); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    int needed = 0;
    for (int round = 0; round < 8; ++round) {
        const RandomProgram whole(random);
        CHECK(runner.run(whole).value_or(std::pair(0, "")).second.empty());
        for (int attempt = 0; attempt < 4 && !whole.waits.empty(); ++attempt) {
            RandomProgram program = whole;
            program.waits.erase(program.waits.begin() + static_cast<std::ptrdiff_t>(random() % program.waits.size()));
            const auto races = program.races();
            const auto [step, message] = runner.run(program).value_or(std::pair(0, ""));
            CAPTURE(round, attempt, message);
            REQUIRE(message.empty() == races.empty());
            if (!races.empty()) {
                ++needed;
                CHECK(step == program.step_of[races.front().second]);
                CHECK(std::ranges::any_of(races, [&, text = message](const auto& pair) {
                    return program.is_named(pair.first, text) && program.is_named(pair.second, text);
                }));
            }
        }
    }
    CHECK(needed >= 16);
}

} // namespace cubind::test
