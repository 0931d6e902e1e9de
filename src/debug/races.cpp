#include "debug/races.hpp"

#include "debug/graph_footprints.hpp"
#include "debug/observer.hpp"

#include <cstdio>

namespace cubind::detail {
namespace {

class RaceFinder final : public Observer {
    /// Work that is recorded takes its footprint along, to be checked when its graph is launched.
    GraphNode submit(const Queue& queue, const Work& work, const Rest& rest) const override {
        if (Access::sink(queue) == nullptr && process().captures == 0) {
            return rest.submit(queue, work);
        }
        const auto footprint = std::make_shared<const Footprint>(work);
        Work noted = work;
        noted.footprint = &footprint;
        return rest.submit(queue, noted);
    }

    void run(const StreamWork& work, const Rest& rest) const override {
        const auto own = work.piece != nullptr ? std::make_shared<const Footprint>(*work.piece) : nullptr;
        if (work.graph != nullptr) {
            if (const std::optional<Error>& race = work.graph->find_race()) {
                report_finding(*race);
            }
        }
        if (!is_capturing(work.stream)) {
            run_on_stream(work, work.graph != nullptr ? work.graph->all() : Footprints(&own, own ? 1 : 0), rest);
            return;
        }
        rest.run(work);
        if (const CaptureInfo capture = capture_info(work.stream); own && capture.frontier.size() == 1) {
            note_foreign_node(capture.frontier[0], own);
        }
    }

    static void run_on_stream(const StreamWork& work, Footprints footprints, const Rest& rest) {
        report_earlier_finding(work);
        RaceWatch& watch = race_watch();
        if (!watch.sees_all_calls && work.device.pending.timeline_of(work.stream).index == foreign_timeline) {
            note_other_code();
        }
        const bool has_unseen_order =
            work.piece == nullptr && (work.graph == nullptr || work.graph->has_unseen_order());
        if (has_unseen_order) {
            watch.streams.finish_all();
        }
        Moment* last_launch = work.graph != nullptr ? &work.graph->last_launch : nullptr;
        if (const std::optional<Error> race = watch.streams.add(work.stream, footprints, last_launch)) {
            report_if_sure(*race);
        }
        // A host function can tell any thread that the work before it is done, even before the call below returns.
        if (has_unseen_order || std::ranges::any_of(footprints, [](const auto& each) { return each->calls_host; })) {
            watch.streams.finish(work.stream);
        }
        try {
            // A library call or a user's callback makes driver calls of its own, which have to be seen.
            const OwnCalls own(work.piece == nullptr || !work.piece->is(Operation::Kind::Foreign));
            rest.run(work);
        } catch (...) {
            watch.streams.withdraw(work.stream, footprints);
            throw;
        }
        for (const std::shared_ptr<const Footprint>& footprint : footprints) {
            // The event of a graph's node counts as recorded at the graph's end.
            if (footprint->event != nullptr) {
                watch.streams.record(footprint->event, work.stream);
            }
        }
    }

    static void report_if_sure(const Error& race) {
        RaceWatch& watch = race_watch();
        if (watch.sees_all_calls || !process().has_other_code) {
            report_finding(race);
        } else if (!watch.has_said_what_it_misses.exchange(true)) {
            const std::lock_guard lock(watch.mutex);
            std::fputs(
                concat("cubind: races between streams are not reported, since other code uses CUDA here and its ",
                       "waits cannot be seen: ", watch.cupti_failure.value_or(""), "\n")
                    .c_str(),
                stderr);
        }
    }
};

std::string try_to_watch_foreign_calls() {
    try {
        watch_foreign_calls();
        return {};
    } catch (const Error& failure) {
        return failure.what();
    }
}

} // namespace

const Observer& race_finder() noexcept {
    static constexpr RaceFinder finder;
    return finder;
}

void watch_for_races(bool is_on) {
    const Driver& table = driver();
    if (!is_on && !table.is_watched) {
        return;
    }
    RaceWatch& watch = race_watch();
    const std::lock_guard lock(watch.mutex);
    if (!table.is_watched) {
        watch.plain = table;
        watch.watched = with_watched_calls(table);
        // It has missed some waits, or this is a new fake driver.
        watch.streams.clear();
    }
    watch.has_said_what_it_misses = false;
    process().driver = is_on ? &watch.watched : &watch.plain;
    if (is_on && !table.is_fake && !watch.cupti_failure) {
        watch.cupti_failure = try_to_watch_foreign_calls();
    }
    // Other code reaches a fake driver only through `driver_function`, which gives the watched functions.
    watch.sees_all_calls = table.is_fake || watch.cupti_failure == "";
}

void note_foreign_node(CUgraphNode node, const std::shared_ptr<const Footprint>& work) {
    if (race_watch().sees_all_calls && !driver().is_fake) {
        race_watch().foreign_graphs.add(node, work);
    }
}

void rely_on_incidental_waits() noexcept {
    if (is_observed(Watch::Races) && !this_thread().has_incidental_waits) {
        race_watch().streams.rely_on_incidental_waits();
    }
}

} // namespace cubind::detail
