#pragma once

#include <istream>

namespace cubind::checking {

/// What code does with a pointer and another address. Plans store these numbers.
enum class Compared : unsigned {
    Never = 0,
    /// It compares or subtracts them, so the two may well be of one object.
    Somehow = 1,
    /// It asks whether an address from the pointer equals one from elsewhere. The compiler may then use either for
    /// both.
    ForEquality = 2
};

inline std::istream& operator>>(std::istream& text, Compared& compared) {
    unsigned number = 0;
    text >> number;
    compared = static_cast<Compared>(number);
    return text;
}

} // namespace cubind::checking
