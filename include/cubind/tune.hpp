#pragma once

#include <cubind/detail/describe.hpp>
#include <cubind/queue.hpp>

#include <functional>
#include <initializer_list>
#include <vector>

namespace cubind {

/// How far a search has got. A step is the preparing of one candidate, or one round of timing them all.
struct TuneProgress {
    std::string_view name;
    std::size_t steps_done = 0;
    std::size_t steps = 0;
    double seconds = 0;
};

/// What a call of `tune` found.
struct TuneReport {
    struct Row {
        std::string candidate;
        /// The median time of its work. Nothing if it was passed over, or if no search was made.
        std::optional<double> microseconds{};
        /// Why it was passed over.
        std::string failure{};
    };

    /// One for each candidate, in their order.
    std::vector<Row> rows;
    std::size_t winner = 0;
    /// The winner was read from a file, and nothing was timed.
    bool from_file = false;
    /// The file that has the winner. Empty if none could be written.
    std::string file;

    /// The rows as lines of text, fastest first.
    [[nodiscard]] std::string table() const;
};

/// The last argument of `tune`.
struct TuneOptions {
    /// The file of winners. The default is what `CUBIND_TUNING_FILE` names, or else `tuning.txt` in the folder of
    /// `jit::cache_settings()`. That one also takes the winners that a read-only file cannot.
    std::string file{};
    /// Searches even if the file has a winner.
    bool search_again = false;
    /// Called after each step. Without it, a search writes a line to the standard error every few seconds.
    std::function<void(const TuneProgress&)> on_progress{};
    /// Filled in, if given.
    TuneReport* report = nullptr;
    /// How far a number in a candidate's output may be from the first candidate's, as a part of that number's magnitude
    /// plus the buffer's median one. The default suits each type, and is 0 for integers. Infinity compares nothing.
    ///
    /// The defaults are 1e-8 for `double`, 1e-3 for `float`, 0.01 for `__half`, 0.05 for `__nv_bfloat16`, 0.125 for
    /// `__nv_fp8_e4m3` and 0.25 for `__nv_fp8_e5m2`. Elements of unknown type, such as structs, agree if they do so
    /// when read as any of the first four.
    std::optional<double> tolerance{};
};

namespace detail {

using LaunchCandidate = std::function<void(std::size_t, const Queue&)>;

/// Returns the winner's place.
[[nodiscard]] std::size_t tune(const StreamRef& stream, std::string_view name, std::vector<TuneReport::Row> rows,
                               const LaunchCandidate& launch, const TuneOptions& options);

} // namespace detail

/// Returns the candidate whose work is fastest on this stream's device. `launch(candidate, queue)` must give all that
/// work to the queue. A search runs it many times, and then puts back the memory that it wrote. It passes over a
/// candidate that throws, queues nothing, or gives another output than the first. If none is left, it throws
/// `Unsupported` with the reasons.
///
/// The winner is kept on disk under the name, the candidates, the card, the code and the sizes of the work. A later
/// call that finds it there runs nothing on the device.
template <class Candidates, class Launch>
[[nodiscard]] auto tune(const StreamRef& stream, std::string_view name, const Candidates& candidates, Launch&& launch,
                        const TuneOptions& options = {}) {
    std::vector<TuneReport::Row> rows;
    for (const auto& candidate : candidates) {
        // NOLINTNEXTLINE(performance-inefficient-vector-operation): a range need not know its size
        rows.push_back({detail::describe_value(candidate)});
    }
    const auto at = [&](std::size_t place) {
        auto position = std::begin(candidates);
        for (; place > 0; --place) {
            ++position;
        }
        return position;
    };
    const auto launch_at = [&](std::size_t place, Queue queue) { launch(*at(place), queue); };
    return *at(detail::tune(stream, name, std::move(rows), launch_at, options));
}

/// The same for a list in braces.
template <class Candidate, class Launch>
[[nodiscard]] Candidate tune(const StreamRef& stream, std::string_view name,
                             std::initializer_list<Candidate> candidates, Launch&& launch,
                             const TuneOptions& options = {}) {
    return cubind::tune(stream, name, HostSpan<const Candidate>(candidates.begin(), candidates.size()), launch,
                        options);
}

} // namespace cubind
