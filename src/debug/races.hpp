#pragma once

// `CUBIND_DEBUG=races`. The observer in `races.cpp` gives each piece of work to a history, and the order comes from the
// calls that the driver is given: cubind's own through `own_calls.cpp`, and other code's through `foreign_calls.cpp`.

#include "debug/foreign_graphs.hpp"
#include "debug/stream_history.hpp"

namespace cubind::detail {

struct RaceWatch {
    StreamHistory streams;
    ForeignGraphs foreign_graphs;

    /// Whether other code's calls are seen too. If not, streams are checked only until there is a sign of such code.
    std::atomic<bool> sees_all_calls{false};
    std::atomic<bool> has_said_what_it_misses{false};

    /// Guards what follows, which changes only while a device is opened.
    std::mutex mutex;
    /// The driver's own functions, and the table that the runtime uses in their place.
    Driver plain;
    Driver watched;
    /// Empty until CUPTI has been tried, and then why it is of no use, or nothing.
    std::optional<std::string> cupti_failure;
};

[[nodiscard]] inline RaceWatch& race_watch() {
    return process().race_watch.get();
}

/// A copy of the table whose functions also tell `race_watch()` how they order work. They call those of `plain` there.
[[nodiscard]] Driver with_watched_calls(Driver table);

/// Has CUPTI report the driver calls of other code. Throws `LibraryUnavailable`.
void watch_foreign_calls();

} // namespace cubind::detail
