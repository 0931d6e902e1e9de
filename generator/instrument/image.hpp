#pragma once

#include "common/check/rewrite.hpp"
#include "common/object_notes.hpp"
#include "common/ptx/program.hpp"

namespace cubind::generator {

/// Its parameters have no names yet.
[[nodiscard]] common::KernelNotes notes_on(const ptx::Program& program, const ptx::DefinedFunction& kernel);

struct InstrumentedImage {
    std::string ptx;
    /// Its parameters have no names yet.
    common::ImageNotes notes;
    checking::Counts counts;
};

/// Adds an instrumented copy of every kernel in the PTX.
[[nodiscard]] InstrumentedImage instrument_image(const std::string& text, checking::Options options);

} // namespace cubind::generator
