#pragma once

// PTX has no types for pointers, so the 64 bits that a load gives may be an address or a number. Their uses tell which:
// the search starts at each access, and works back through the sums that made its address.

#include "common/check/flows.hpp"

#include <functional>

namespace cubind::checking {

enum class Evidence : std::uint8_t {
    None,
    /// It is one of two terms that each could be the address, or is given to a function that may use it as one.
    Guess,
    Certain
};

/// Whether a call's argument is held to a range inside the function.
using TakesPointer = std::function<bool(std::string_view callee, std::size_t argument)>;

/// For each value, what shows that an address is made from it. `is_number` tells the values that cannot be one.
[[nodiscard]] std::vector<Evidence> find_pointers(const Flows& code, const std::vector<bool>& is_number,
                                                  const TakesPointer& takes_pointer);

} // namespace cubind::checking
