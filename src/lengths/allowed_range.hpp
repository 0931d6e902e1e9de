#pragma once

#include "common/check/compared.hpp"

#include <cubind/detail/argument.hpp>

#include <algorithm>
#include <span>

namespace cubind::detail {

/// How far a correct kernel may go from one of its arguments. It is the argument's own range, with two exceptions.
///
/// - An empty argument inside another or at its end, as the second of `begin, end` is, only marks a place.
/// - Once two addresses have compared equal, the compiler may use either for both. So a pointer that the kernel
///   compares may also reach an argument that starts where it does. If that is for equality, one that touches it too.
[[nodiscard]] inline Use allowed_range(const Use& own, std::span<const Argument> arguments,
                                       checking::Compared compared) noexcept {
    const bool is_compared = compared != checking::Compared::Never;
    Use use = own;
    for (const Use& other : arguments) {
        const bool may_adjoin = compared == checking::Compared::ForEquality && own.extent != 0 &&
                                own.extent != Use::unbounded && other.extent != Use::unbounded;
        const bool touches = other.start == own.start || (may_adjoin && other.start <= own.start + own.extent &&
                                                          own.start <= other.start + other.extent);
        if (is_compared && touches && other.extent != 0) {
            if (use.extent == Use::unbounded || other.extent == Use::unbounded) {
                use.extent = Use::unbounded;
            } else {
                const std::uintptr_t end = std::max(use.start + use.extent, other.start + other.extent);
                use.start = std::min(use.start, other.start);
                use.extent = end - use.start;
            }
            use.writes = use.writes || other.writes;
        } else if (own.extent == 0 && other.start < own.start && own.start - other.start <= other.extent &&
                   (is_compared || other.extent != Use::unbounded)) {
            use.extent = Use::unbounded;
        }
    }
    return use;
}

} // namespace cubind::detail
