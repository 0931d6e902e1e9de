#pragma once

#include <cubind/detail/standard.hpp>

#include <cstddef>

namespace cubind::detail {

[[noreturn]] void throw_negative_count(long long value);

/// A size or an offset of any integer type, so that braced lists of them need no casts. A negative one throws
/// `InvalidArgument`.
struct Count {
    template <class Integer, If<std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>> = 0>
    constexpr Count(Integer given) : value(static_cast<std::size_t>(given)) {
        if constexpr (std::is_signed_v<Integer>) {
            if (given < 0) {
                throw_negative_count(given);
            }
        }
    }

    std::size_t value;
};

} // namespace cubind::detail
