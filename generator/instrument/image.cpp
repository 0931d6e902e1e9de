#include "instrument/image.hpp"

#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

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

InstrumentedImage instrument_image(const std::string& text, checking::Options options) {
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

    image.notes.tier = program.tier();
    options.tag = sha256(text).substr(0, 16) + "_";
    checking::Rewritten rewritten = checking::add_instrumented_kernels(text, options);
    image.notes.plan = std::move(rewritten.plan);
    image.notes.signature = fmt::format("{}{}image", checking::instrumented_prefix, options.tag);
    image.ptx = fmt::format("{}\n.weak .entry {}() {{ ret; }}\n", rewritten.ptx, image.notes.signature);
    image.notes.recurses = checking::has_recursion(rewritten.functions);
    image.counts = rewritten.total;
    // Another source's functions are counted when that is compiled.
    image.counts.untraced -= std::exchange(image.counts.calls_elsewhere, 0);
    return image;
}

} // namespace cubind::generator
