#pragma once

#include "common/check/ranges.hpp"

namespace cubind::checking {

/// The device functions that have an instrumented copy, each with the parameters for which that takes a range.
using Callees = std::map<std::string_view, std::set<std::size_t>>;

struct Task {
    const Flows& code;
    const Trace& trace;
    Role role;
    const Callees& callees;
    /// For a kernel: it may come to a function that is instrumented in place.
    bool fills_slot = false;
};

struct Instrumented {
    /// With its braces.
    std::string body;
    std::vector<Bound> bounds;
    bool uses_table = false;
    Counts counts;
};

/// Adds the function's sites and variables to the plan.
[[nodiscard]] Instrumented instrument(const Task& task, const Options& options, Places places, Plan& plan);

} // namespace cubind::checking
