#pragma once

#include "debug/footprint.hpp"

namespace cubind::detail {

/// Cuts out of the touches what an `AllowRaces` covers.
void drop_allowed_races(std::vector<Touch>& touches);

/// Whether living `AllowRaces` cover all these bytes.
[[nodiscard]] bool are_races_allowed(const ByteSpan& bytes);

} // namespace cubind::detail
