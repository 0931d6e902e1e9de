#pragma once

#include "support/files.hpp"

namespace cubind::generator {

/// PTX whose line information gives each source's path from the nearest of `folders`, and a fixed time and size.
/// ptxas would otherwise store the real ones. PTX for a debugger is left as it is, since that has to open the files.
[[nodiscard]] std::string with_portable_line_info(std::string text, const std::vector<fs::path>& folders);

/// Line information spells the names of inlined functions as numbers, one for each byte. This puts `replacement` over
/// the bytes of those names that come just before `mark`.
[[nodiscard]] std::string with_inlined_names_overwritten(std::string text, std::string_view replacement,
                                                         std::string_view mark);

} // namespace cubind::generator
