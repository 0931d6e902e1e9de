#include "debug/observer.hpp"

#include "work/submit.hpp"

#include <cstdio>

namespace cubind::detail {
namespace {

/// Prints a line for each piece of work.
class Tracer final : public Observer {
    GraphNode submit(const Queue& queue, const Work& work, const Rest& rest) const override {
        has_line = false;
        const GraphNode node = rest.submit(queue, work);
        if (!has_line) {
            print("recorded", work.operation.describe(work));
        }
        return node;
    }

    void run(const StreamWork& work, const Rest& rest) const override {
        print(is_capturing(work.stream) ? "recorded" : name_of(work.stream), work.describe());
        rest.run(work);
    }

    static std::string name_of(CUstream stream) {
        if (stream == CU_STREAM_LEGACY) {
            return "default stream";
        }
        unsigned long long id = 0;
        return driver().stream_get_id(stream, &id).ok() ? concat("stream ", id) : "stream";
    }

    static void print(std::string_view place, const std::string& description) {
        // One write, so that the lines of two threads do not mix.
        std::fputs(concat("cubind: [", place, "] ", description, "\n").c_str(), stderr);
        has_line = true;
    }

    /// Whether the work that this thread is submitting has been printed.
    static inline constinit thread_local bool has_line = false;
};

/// Waits before and after each piece of work, so that a fault is thrown by the call that caused it.
class Synchronizer final : public Observer {
    void run(const StreamWork& work, const Rest& rest) const override {
        if (is_capturing(work.stream)) {
            rest.run(work);
            return;
        }
        wait(work, "an earlier kernel faulted, before this work was queued");
        try {
            rest.run(work);
        } catch (const Error&) {
            // A quick fault can fail one of the calls that follow the work's own.
            wait(work, "this work faulted");
            throw;
        }
        wait(work, "this work faulted");
        work.device.reports.throw_any();
    }

    /// `culprit` ends the error message.
    static void wait(const StreamWork& work, std::string_view culprit) {
        const IncidentalWaits incidental;
        if (const Status status = driver().stream_synchronize(work.stream); !status.ok()) {
            throw driver_error(status, work.describe(), culprit);
        }
    }
};

/// The first mode from `index` on that is on, or null. It leaves `index` just past that mode.
const Observer* take_next_mode(std::size_t& index) {
    static constexpr Tracer tracer;
    static constexpr Synchronizer synchronizer;
    // Each runs around those below it.
    const std::array<std::pair<bool, const Observer*>, 5> modes{
        {{is_observed(Watch::Sync) || driver_in_use().is_fake, &address_checker()},
         {is_observed(Watch::Trace), &tracer},
         {is_observed(Watch::Sync), &synchronizer},
         {is_observed(Watch::Races), &race_finder()},
         {is_observed(Watch::Nan | Watch::Inf), &nan_finder()}}};
    while (index < modes.size()) {
        if (const auto [is_on, observer] = modes[index++]; is_on) {
            return observer;
        }
    }
    return nullptr;
}

} // namespace

GraphNode Rest::submit(const Queue& queue, const Work& work) const {
    Rest rest = *this;
    if (const Observer* mode = take_next_mode(rest.first_mode_)) {
        return mode->submit(queue, work, rest);
    }
    Sink* sink = Access::sink(queue);
    return sink != nullptr ? sink->take(work, queue) : submit_to_stream(Access::stream(queue), work);
}

void Rest::run(const StreamWork& work) const {
    Rest rest = *this;
    if (const Observer* mode = take_next_mode(rest.first_mode_)) {
        mode->run(work, rest);
    } else {
        (*queue_on_)(work.stream);
    }
}

GraphNode submit_observed(const Queue& queue, const Work& work) {
    return Rest().submit(queue, work);
}

void run_observed(const StreamWork& work, CallableRef<CUstream> queue_on) {
    Rest(&queue_on).run(work);
}

void report_earlier_finding(const StreamWork& work) {
    if (!work.device.reports.has_finding()) {
        return;
    }
    // Otherwise the kernels that are queued would pass a NaN on, and be reported next.
    const IncidentalWaits incidental;
    check(driver().stream_synchronize(work.stream), "finish a stream's work");
    if (const std::optional<Error> finding = work.device.reports.take_finding()) {
        report_finding(*finding);
    }
}

} // namespace cubind::detail
