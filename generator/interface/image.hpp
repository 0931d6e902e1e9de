#pragma once

#include "common/analysis/facts.hpp"
#include "common/check/counts.hpp"
#include "manifest/architecture.hpp"

#include <map>
#include <optional>

namespace cubind::generator {

/// What ptxas says that a kernel uses.
struct Resources {
    std::size_t registers = 0;
    std::size_t shared_bytes = 0;
    /// Nothing if no compiler can tell, as for a kernel that recurses.
    std::optional<std::size_t> stack_bytes = 0;
    std::size_t spill_store_bytes = 0;
    std::size_t spill_load_bytes = 0;
    /// Only in a `CHECKED` module, where the figures above are of the kernel's instrumented copy.
    std::optional<checking::Counts> accesses{};
};

/// One kernel's, by architecture, oldest first.
using KernelResources = std::vector<std::pair<std::string, Resources>>;

/// One architecture's code, and the symbols under which it has an `Interface`'s kernels and globals.
struct Image {
    Architecture architecture;
    std::string ptx;
    std::string cubin;
    /// For each of the interface's kernels and then each of its globals: the symbol, or nothing if this code lacks it.
    std::vector<std::string> symbols;
    /// By symbol. Empty unless ptxas was asked for them.
    std::map<std::string, Resources> resources;
    /// For a `CHECKED` module: what the runtime needs to know of its kernels' instrumented copies.
    std::string check_plan{};
    /// For each of the interface's kernels.
    std::vector<analysis::Facts> facts{};
    /// For one source of a `CHECKED` module: the accesses of each of its functions.
    checking::CallGraph checked_functions{};
};

} // namespace cubind::generator
