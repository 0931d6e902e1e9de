#pragma once

#include "common/check/ranges.hpp"

namespace cubind::checking {

/// One comparison of an address with its range.
struct Comparison {
    Access access;
    /// The value of the address's base.
    std::size_t value = 0;
    std::string place{};
    /// Accesses to shared memory that are sure to run together, at fixed distances from one base, share a comparison.
    /// It is then of all the bytes from the lowest to the highest, which starts this far from the lowest.
    std::size_t last_member = 0;
    /// The distance from the base, as PTX.
    std::string offset{};
};

/// Whether a comparison can be written for this access.
[[nodiscard]] bool can_check(const Statement& statement, const Access& access, const Trace::Value& address);

/// Writes comparisons, and the code that notes the first that failed.
///
/// A bad access is skipped by a predicate. The branch to the code that notes it is shared by a run of accesses that
/// control cannot enter or leave, since a branch for each would keep their loads from overlapping.
class Comparisons {
public:
    /// How many may wait for that branch. Each holds registers until then.
    static constexpr std::size_t most_waiting = 6;

    Comparisons(const Flows& code, const Trace& trace, Ranges& ranges, Role role, Plan& plan)
        : code_(code), trace_(trace), ranges_(ranges), role_(role), plan_(plan) {}

    /// Sets `%cubind_bad`.
    void write(Lines& out, const Statement& statement, const Comparison& comparison);

    [[nodiscard]] bool is_full() const { return waiting_.size() >= most_waiting; }
    /// Ends the run. `shares_note` says that other functions write the note too.
    void note_first_bad_access(Lines& out, bool shares_note);

private:
    class Writer;

    const Flows& code_;
    const Trace& trace_;
    Ranges& ranges_;
    Role role_;
    Plan& plan_;
    /// For each, the code that puts it into the note's registers if it failed.
    std::vector<std::string> waiting_;
    std::size_t runs_ = 0;
};

} // namespace cubind::checking
