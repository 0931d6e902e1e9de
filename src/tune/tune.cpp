// A search calls the user's callback once for each candidate, with a `CandidateWork` as its queue. It runs each on
// the memory as the user left it and compares the outputs. Then it times them in rounds, so that a drifting clock or
// another user of the card treats all alike, and puts the memory back.

#include "common/sha256.hpp"
#include "jit/cache.hpp"
#include "jit/variants.hpp"
#include "tune/candidate_work.hpp"
#include "tune/winner_file.hpp"
#include "work/submit.hpp"

#include <cubind/tune.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>

namespace cubind::detail {
namespace {

constexpr std::size_t rounds = 9;
/// After so many rounds, a candidate that takes so many times the best one's time is dropped.
constexpr std::size_t rounds_for_all = 3;
constexpr double hopeless_ratio = 1.5;
/// Short work is repeated until a sample is this long, since an event's time is only good to a microsecond or two.
constexpr double sample_microseconds = 400;
constexpr double most_repeats = 64;
constexpr double seconds_between_lines = 3;

/// A candidate that is still in the running.
struct Runner {
    std::size_t place;
    GraphExec exec;
    double repeats;
    std::vector<double> samples{};
};

class Tuner {
public:
    Tuner(const StreamRef& stream, std::string_view name, std::vector<TuneReport::Row> rows,
          const LaunchCandidate& launch, const TuneOptions& options)
        : stream_(stream), context_(stream.context()), name_(name), launch_(launch), options_(options),
          launched_(rows.size()), before_(context_, stream), first_output_(context_, stream) {
        report_.rows = std::move(rows);
    }
    Tuner(const Tuner&) = delete;
    Tuner& operator=(const Tuner&) = delete;

    /// The context lets go of every variant that the winner does not use.
    ~Tuner() {
        for (const Launched& each : launched_) {
            for (const std::string& key : each.variants) {
                if (!has_winner_ || !launched_[report_.winner].variants.contains(key)) {
                    Access::state(context_).forget(key);
                }
            }
        }
    }

    const TuneReport& run() {
        const WinnerFile file(options_.file, key());
        if (options_.search_again || !recall(file)) {
            search_and_restore();
            report_.file = file.add(stored_winner(), concat(name_, " on ", context_.device().name, ": ",
                                                            report_.rows[report_.winner].candidate));
        }
        has_winner_ = true;
        return report_;
    }

private:
    /// What is left of a candidate's `CandidateWork`.
    struct Launched {
        std::string fingerprint;
        std::set<std::string> sources;
        std::set<std::string> variants;
    };

    [[nodiscard]] std::string key() const {
        const DeviceInfo& device = context_.device();
        std::string key;
        append_field(key, name_);
        append_field(key, concat(device.name, " ", device.capability, " ", device.multiprocessors));
        for (const TuneReport::Row& row : report_.rows) {
            append_field(key, row.candidate);
        }
        return sha256(key).substr(0, 16);
    }

    /// Gives a candidate's work to `use`, or else notes why the candidate is passed over.
    void try_candidate(std::size_t place, CallableRef<const CandidateWork&> use) {
        CandidateWork work(context_);
        std::string& failure = report_.rows[place].failure;
        failure.clear();
        try {
            const VariantWatch watch(work.variants);
            launch_(place, Access::queue_of(work));
            if (work.is_empty()) {
                failure = "it gave no work to its queue";
            } else {
                use(work);
            }
        } catch (const std::exception& error) {
            failure = *error.what() != '\0' ? error.what() : "it threw an exception";
        }
        launched_[place].variants.merge(work.variants);
        launched_[place].sources = work.sources;
        launched_[place].fingerprint =
            failure.empty() ? work.fingerprint(options_.tolerance ? describe_value(*options_.tolerance) : "") : "none";
    }

    bool recall(const WinnerFile& file) {
        const auto still_holds = [&](const Fingerprinted& candidate) {
            if (candidate.first >= launched_.size()) {
                return false;
            }
            if (launched_[candidate.first].fingerprint.empty()) {
                try_candidate(candidate.first, [](const CandidateWork&) {});
            }
            return launched_[candidate.first].fingerprint.starts_with(candidate.second);
        };
        for (const auto& [winner, path] : file.read()) {
            if (std::ranges::all_of(winner, still_holds)) {
                report_.winner = winner.front().first;
                report_.from_file = true;
                report_.file = path;
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] StoredWinner stored_winner() const {
        StoredWinner found{{report_.winner, launched_[report_.winner].fingerprint}};
        std::set<std::string> covered = launched_[report_.winner].sources;
        for (std::size_t place = 0; place < launched_.size(); ++place) {
            const Launched& loser = launched_[place];
            if (report_.rows[place].failure.empty() && !std::ranges::includes(covered, loser.sources)) {
                covered.insert(loser.sources.begin(), loser.sources.end());
                found.emplace_back(place, loser.fingerprint);
            }
        }
        return found;
    }

    void search_and_restore() {
        if (is_recorded(stream_, *Access::state(context_).device)) {
            fail(ErrorCode::CaptureViolation, "cannot tune '", name_, "' on a stream that is being captured");
        }
        try {
            search();
        } catch (const Error& error) {
            if (error.code() != ErrorCode::ContextLost) {
                before_.restore();
            }
            throw;
        } catch (...) {
            before_.restore();
            throw;
        }
        before_.restore();
    }

    void search() {
        for (std::size_t place = 0; place < report_.rows.size(); ++place) {
            // Before the callback, which may itself set some of that memory.
            before_.restore();
            try_candidate(place, [&](const CandidateWork& work) { warm_up(place, work); });
            // A kernel that faults ends the context, and so the search.
            stream_.synchronize();
            note_step();
        }
        if (runners_.empty()) {
            std::string reasons;
            for (const TuneReport::Row& row : report_.rows) {
                reasons += concat("\n", row.candidate, ": ", row.failure);
            }
            fail(ErrorCode::Unsupported, "cannot tune '", name_, "': every candidate was passed over", reasons);
        }
        for (std::size_t round = 1; round <= rounds; ++round) {
            time_round();
            const auto time_of = [&](const Runner& runner) {
                return report_.rows[runner.place].microseconds.value_or(0);
            };
            const Runner& best = *std::ranges::min_element(
                runners_, {}, [&](const Runner& runner) { return std::pair(time_of(runner), runner.place); });
            report_.winner = best.place;
            const double limit = time_of(best) * hopeless_ratio;
            std::erase_if(runners_,
                          [&](const Runner& runner) { return round >= rounds_for_all && time_of(runner) > limit; });
            std::rotate(runners_.begin(), runners_.begin() + 1, runners_.end());
            note_step();
        }
        runners_.clear();
    }

    void warm_up(std::size_t place, const CandidateWork& work) {
        const GraphExec once = work.repeated(1);
        before_.save(work.written);
        once.launch(stream_);
        check_output(work);
        // The device may have gone idle during the comparison.
        once.launch(stream_);
        const Event start = stream_.record_event(Timing::On);
        once.launch(stream_);
        const double microseconds = 1000.0 * stream_.record_event(Timing::On).milliseconds_since(start);
        const auto repeats =
            static_cast<std::size_t>(std::clamp(sample_microseconds / std::max(microseconds, 1.0), 1.0, most_repeats));
        GraphExec exec = work.repeated(repeats);
        exec.launch(stream_);
        stream_.synchronize();
        runners_.push_back({place, std::move(exec), static_cast<double>(repeats)});
    }

    /// Throws if what the candidate has just written differs from what the first that ran did.
    void check_output(const CandidateWork& work) {
        if (options_.tolerance == std::numeric_limits<double>::infinity()) {
            return;
        }
        if (runners_.empty()) {
            first_output_ = {context_, stream_};
            first_output_.save(work.written);
        } else if (const std::string found = first_output_.difference(work.written, before_, options_.tolerance);
                   !found.empty()) {
            fail(ErrorCode::Unsupported, "its output differs from that of ",
                 report_.rows[runners_.front().place].candidate, ": ", found);
        }
    }

    /// The whole round is queued at once, behind one launch that is not timed, so the device never waits for the host.
    void time_round() {
        runners_.back().exec.launch(stream_);
        std::vector<Event> events;
        events.push_back(stream_.record_event(Timing::On));
        for (const Runner& runner : runners_) {
            runner.exec.launch(stream_);
            events.push_back(stream_.record_event(Timing::On));
        }
        for (std::size_t i = 0; i < runners_.size(); ++i) {
            std::vector<double>& samples = runners_[i].samples;
            samples.push_back(1000.0 * events[i + 1].milliseconds_since(events[i]) / runners_[i].repeats);
            std::ranges::sort(samples);
            report_.rows[runners_[i].place].microseconds = samples[(samples.size() - 1) / 2];
        }
    }

    void note_step() {
        const TuneProgress progress{name_, ++steps_done_, report_.rows.size() + rounds,
                                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count()};
        if (options_.on_progress) {
            options_.on_progress(progress);
        } else if (progress.seconds >= next_line_at_) {
            std::fputs(concat("cubind: tuning '", name_, "', step ", progress.steps_done, " of ", progress.steps, "\n")
                           .c_str(),
                       stderr);
            next_line_at_ = progress.seconds + seconds_between_lines;
        }
    }

    StreamRef stream_;
    Context context_;
    std::string_view name_;
    const LaunchCandidate& launch_;
    const TuneOptions& options_;

    TuneReport report_;
    bool has_winner_ = false;
    std::vector<Launched> launched_;
    std::vector<Runner> runners_;
    SavedRanges before_;
    SavedRanges first_output_;

    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::size_t steps_done_ = 0;
    double next_line_at_ = seconds_between_lines;
};

} // namespace

std::size_t tune(const StreamRef& stream, std::string_view name, std::vector<TuneReport::Row> rows,
                 const LaunchCandidate& launch, const TuneOptions& options) {
    if (rows.empty()) {
        fail(ErrorCode::InvalidArgument, "cannot tune '", name, "': its list of candidates is empty");
    }
    if (options.tolerance && !(*options.tolerance >= 0)) {
        fail(ErrorCode::InvalidArgument, "cannot tune '", name, "': the tolerance is ",
             describe_value(*options.tolerance), ", and must be 0 or more");
    }
    Tuner tuner(stream, name, std::move(rows), launch, options);
    const TuneReport& report = tuner.run();
    if (options.report != nullptr) {
        *options.report = report;
    }
    return report.winner;
}

} // namespace cubind::detail
