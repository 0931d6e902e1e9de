#include "instrument/image.hpp"

#include "compile/process.hpp"
#include "manifest/architecture.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace cubind::generator {

KernelNotes notes_on(const ptx::Program& program, const ptx::DefinedFunction& kernel) {
    KernelNotes notes{std::string(kernel.symbol), {}, analysis::facts_of(program, kernel.symbol, {})};
    const KernelHeader header = kernel.kernel_header();
    for (const std::size_t size : header.parameter_sizes) {
        notes.parameters.push_back({.size = size});
    }
    // The launch's numbers are not those that such a kernel sees, and the runtime has no code to learn that from.
    if (header.grid_counts_clusters) {
        notes.facts.reaches.clear();
    }
    return notes;
}

InstrumentedImage instrument_image(const std::string& text, const std::map<std::string, Resources>& /*resources*/) {
    const ptx::Program program(text);
    std::vector<const ptx::DefinedFunction*> kernels;
    for (const ptx::DefinedFunction& function : program.functions) {
        if (function.is_kernel) {
            kernels.push_back(&function);
        }
    }
    InstrumentedImage image;
    image.notes.kernels.resize(kernels.size());
    in_parallel(kernels.size(), [&](std::size_t i) { image.notes.kernels[i] = notes_on(program, *kernels[i]); });

    image.notes.tier = program.target.empty() ? 0 : std::atoi(std::string(program.target.front().substr(3)).c_str());
    image.notes.signature = fmt::format("cubind_checked_image_{}", sha256(text).substr(0, 16));
    image.ptx = fmt::format("{}\n.weak .entry {}() {{ ret; }}\n", text, image.notes.signature);
    return image;
}

} // namespace cubind::generator
