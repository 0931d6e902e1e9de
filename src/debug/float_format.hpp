#pragma once

#include "debug/scan_layout.hpp"

#include <cubind/dtype.hpp>

#include <optional>

namespace cubind::detail {

/// The kind of floats that a type of this name is made of, such as F16 for "__half2" or a `DeviceSpan` of it.
[[nodiscard]] std::optional<DType> floats_of(std::string_view type);

enum class Sought : std::uint8_t { Nan, Infinity };

/// A range with only the members that say what is sought, or none if the type has no such value.
[[nodiscard]] std::optional<ScanRange> scan_for(Sought sought, DType floats);

} // namespace cubind::detail
