#pragma once

// Gives kernels instrumented copies, from PTX to PTX.
//
// An instrumented copy has a symbol of its own and one more parameter. The kernel itself stays, for whoever launches it
// without cubind. Before each access that can be traced to a pointer or a variable, the copy compares the address with
// that one's range, and skips the access if it is outside or misaligned. The ranges of the pointers in its parameters
// come in the last parameter, and any other pointer is looked up in a table.
//
// The device functions that it calls get instrumented copies too, which take their arguments' ranges. A function that
// may be called through a pointer or from another source is also instrumented in place, and looks its arguments up.

#include "common/check/counts.hpp"
#include "common/check/layout.hpp"
#include "common/check/places.hpp"
#include "common/check/plan.hpp"

namespace cubind::checking {

struct Options {
    /// Nothing for a kernel that is to get no copy. Otherwise the registers that the kernel uses, or 0 if that is not
    /// known: its copy is held to blocks as large as it can run. If this is not set, every kernel gets a copy.
    std::function<std::optional<std::size_t>(std::string_view kernel)> registers{};
    IsLibrary is_library{};
    /// Whether the code will be linked with other code.
    bool is_relocatable = false;
    /// Stands between the prefix and a kernel's symbol, in that of its copy. The linker keeps only one of several
    /// templates' instances with one symbol, and it might not be the one that the plan describes.
    std::string tag{};
    /// By symbol. Reports name any other variable as its symbol does, and count its bytes.
    std::map<std::string, VariableName, std::less<>> variables{};
};

struct Rewritten {
    std::string ptx;
    /// As `plan.hpp` describes it. It leaves out a kernel that has no copy, since there was nothing to check.
    std::string plan;
    CallGraph functions;
    /// For each kernel that was to get a copy, with the functions that it calls.
    std::map<std::string, Counts> kernels;
    /// Each function counts once.
    Counts total;
};

[[nodiscard]] Rewritten add_instrumented_kernels(std::string_view ptx, const Options& options);

} // namespace cubind::checking
