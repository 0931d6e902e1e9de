#pragma once

#include "common/object_notes.hpp"
#include "common/ptx/program.hpp"
#include "interface/image.hpp"

namespace cubind::generator {

/// Its parameters have no names yet.
[[nodiscard]] common::KernelNotes notes_on(const ptx::Program& program, const ptx::DefinedFunction& kernel);

struct InstrumentedImage {
    std::string ptx;
    /// Its parameters have no names yet.
    common::ImageNotes notes;
    /// Counts of instructions.
    std::size_t traced = 0;
    std::size_t untraced = 0;
};

/// Adds an instrumented copy of every kernel in the PTX. `resources` are those of the plain kernels, by symbol.
[[nodiscard]] InstrumentedImage instrument_image(const std::string& text,
                                                 const std::map<std::string, Resources>& resources);

} // namespace cubind::generator
