#pragma once

// What the runtime needs to know of instrumented code. It is text, so that it can be stored beside the code, and the
// plans of several sources may follow one another.
//
//   checks 2                                                    the format
//   kernel <symbol> <its copy's> <may use the table>            and then, for that kernel:
//   bound <width> <writes> <alignment> <parameter> <offset> <compared>
//   site <id> <verb> <alignment> <file and line>
//   variable <id> <is shared> <element size> <name>
//
// An id is a hash of the rest of its line, so sources that are instrumented apart agree on it.

#include "common/check/compared.hpp"

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace cubind::checking {

/// Stands for a kernel's accesses of one width and direction through one pointer in its parameters. The runtime works
/// out for each launch at which addresses those may start.
struct Bound {
    std::size_t width = 1;
    bool writes = false;
    /// What the pointer itself must be a multiple of.
    std::size_t alignment = 1;
    std::size_t parameter = 0;
    std::size_t offset = 0;
    Compared compared = Compared::Never;

    bool operator==(const Bound&) const = default;
};

/// What a report can be about.
struct Site {
    std::string verb;
    std::size_t alignment = 1;
    std::string place{};
};

struct VariableName {
    std::string name;
    /// 0 if it is not known, and reports then count bytes.
    std::size_t element_size = 0;
    bool is_shared = false;
};

struct KernelPlan {
    std::string symbol;
    std::string copy_symbol;
    bool uses_table = false;
    std::vector<Bound> bounds{};
};

struct Plan {
    /// Each returns the id.
    std::uint32_t add(const Site& site);
    std::uint32_t add(const VariableName& variable);

    [[nodiscard]] std::string text() const;
    /// Adds one line of such a text. Returns false if it is none.
    [[nodiscard]] bool read_line(const std::string& text);

    std::vector<KernelPlan> kernels;
    std::map<std::uint32_t, Site> sites;
    std::map<std::uint32_t, VariableName> variables;
};

/// The rest of a line after a space, which may be nothing.
[[nodiscard]] std::string rest_of(std::istream& line);

} // namespace cubind::checking
