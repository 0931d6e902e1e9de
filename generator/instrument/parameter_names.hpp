#pragma once

#include "common/object_notes.hpp"
#include "support/files.hpp"

namespace cubind::generator {

/// Gives the kernels' parameters their names, types and fields, for reports. They are read from the C++ that nvcc made
/// of the source for the host compiler, which lies beside `embedded`, the file that fatbinary writes. A kernel that
/// libclang cannot read there, or for which it finds other sizes than the PTX has, is left as it is.
void add_parameter_names(std::vector<ImageNotes>& images, const fs::path& embedded);

} // namespace cubind::generator
