#pragma once

#include "graph/child_graph.hpp"
#include "record/captured_content.hpp"

#include <unordered_map>

namespace cubind::detail {

/// The captures of a recorder's foreign work, by their keys.
class ForeignCache {
public:
    /// Forgets old keys, if there are many or if they keep much memory alive.
    void begin_run();

    /// The graph of a `ForeignOperation`'s work, which is captured on `stream` if need be. It is valid until the next
    /// call. If it cannot be a child graph and `may_run_apart`, it has an executable, unless it leaves memory
    /// allocated. Throws `CaptureViolation` if the key has proved false. For `series`, see `ActiveCapture`.
    [[nodiscard]] const CapturedForeign& capture_of(const Work& work, const StreamRef& stream, std::uint64_t series,
                                                    bool is_in_body, bool may_run_apart);

    /// How often it has called some work to capture it.
    std::uint64_t captures = 0;
    /// How often a key was new.
    std::uint64_t new_keys = 0;
    /// The action of the last work whose key was new, and of the last whose key could be neither confirmed nor proved
    /// false.
    std::string with_new_key;
    std::string with_unconfirmed_key;

private:
    struct Known {
        CapturedForeign captured;
        /// Of `captured`, once that has been compared.
        std::optional<CapturedContent> content{};
        std::uint64_t last_use = 0;
        /// For work with no key: how many more calls from the same place this run has had.
        std::uint64_t repeats = 0;
        /// How many runs have used it.
        std::uint64_t runs = 0;
        /// For the user's work whose capture keeps buffers alive: the last run that used it. Otherwise 0.
        std::uint64_t last_run_as_holder = 0;
        /// Once two captures may have differed, the key is never relied on again.
        bool is_doubted = false;
        /// A capture that a condition's body refused was never run, and a later run must not take it for its own.
        bool was_in_body = false;
    };

    void forget_idle_holders();
    /// Work with no key is known by its place in the program, and by which of this run's calls from there it is.
    [[nodiscard]] auto find(const ForeignOperation& operation, std::uint64_t series)
        -> std::unordered_map<std::string, Known>::iterator;
    /// Keeps the known capture if the fresh one is surely the same, and otherwise replaces it.
    void compare(Known& known, CapturedForeign fresh, bool has_key);

    std::unordered_map<std::string, Known> known_;
    /// Keeps its storage, so that a warm run allocates nothing.
    std::string key_;
    /// Counts the uses of `known_`.
    std::uint64_t clock_ = 0;
    std::uint64_t run_start_ = 0;
    std::uint64_t run_ = 0;
    bool has_new_holder_ = false;
};

} // namespace cubind::detail
