#pragma once

// Reads the plan that is stored beside instrumented code. Besides that of `common/check/plan.hpp`, it may be the first
// format, which the files that release 0.2 generated have:
//
//   checks 1
//   kernel <index> <symbol of its instrumented copy>            and then, for that kernel:
//   bound <width> <writes> <element size> parameter <index> <is compared>
//   bound <width> <writes> <element size> variable <bytes> <name>
//   site <verb> <file and line>
//
// Such code takes only the report's address before its bounds, and only the first four members of each `Limits`. It
// reports its site's index times 1024, plus its bound's. It holds a raw pointer to nothing.

#include "common/check/plan.hpp"

namespace cubind::detail {

/// What only a kernel of the first format has.
struct FirstFormat {
    struct Variable {
        checking::VariableName name;
        std::size_t bytes = 0;
    };

    std::vector<checking::Site> sites;
    /// By the index of their bounds.
    std::map<std::size_t, Variable> variables;
};

struct StoredPlan : checking::Plan {
    /// Empty, or one for each kernel.
    std::vector<FirstFormat> first_format;
};

/// Throws `LoadFailed` unless the text is a plan.
[[nodiscard]] StoredPlan read_plan(std::string_view text, std::string_view module);

[[noreturn]] void refuse_plan(std::string_view module, std::string_view line);

} // namespace cubind::detail
