#pragma once

#include "common/object_notes.hpp"
#include "support/files.hpp"

namespace cubind::generator {

/// Gives the kernels' parameters their names, types and fields, for reports. They are read from the C++ that nvcc made
/// of the source for the host compiler, which lies beside `embedded`, the file that fatbinary writes. A parameter for
/// which libclang finds another size than the PTX has gets only its name.
void add_parameter_names(std::vector<ImageNotes>& images, const fs::path& embedded,
                         const std::vector<fs::path>& toolkit_includes);

} // namespace cubind::generator
