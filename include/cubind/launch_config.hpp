#pragma once

#include <cubind/detail/standard.hpp>

#include <cstddef>
#include <optional>

namespace cubind {
namespace detail {

[[noreturn]] void throw_bad_size(char axis, long double value);
[[noreturn]] void throw_bad_count(long double value);

/// Whether the unsigned type `Size` holds the number exactly.
template <class Size, class Number>
constexpr bool is_whole_size(Number given) {
    using Wide = std::common_type_t<Number, std::conditional_t<std::is_integral_v<Number>, Size, double>>;
    // As a `double`, the largest 64-bit size rounds up to one that does not fit.
    const bool is_in_range = given == 0 || (given > 0 && static_cast<Wide>(given) / 2 < Wide{(~Size{0} >> 1U) + 1});
    return is_in_range && static_cast<Wide>(static_cast<Size>(given)) == static_cast<Wide>(given);
}

template <class Number>
using Promoted = decltype(+std::declval<const Number&>());

/// Throws `InvalidLaunch` if the number is negative, has a fraction, or is too large for an `unsigned`.
template <class Number>
constexpr unsigned checked_size(const Number& given, char axis) {
    if constexpr (!std::is_arithmetic_v<Number> && compiles<Promoted, Number>) {
        return checked_size(+given, axis); // An enumerator, or such as a `std::integral_constant`.
    } else {
        if constexpr (std::is_arithmetic_v<Number>) {
            if (!is_whole_size<unsigned>(given)) {
                throw_bad_size(axis, static_cast<long double>(given));
            }
        }
        return static_cast<unsigned>(given);
    }
}

template <class... Numbers>
using IfSizes = If<(std::is_convertible_v<Numbers, unsigned> && ...)>;

/// A `std::size_t` parameter that throws `InvalidLaunch` rather than drop a fraction or a sign.
struct ThreadCount {
    template <class Number, IfSizes<Number> = 0>
    constexpr ThreadCount(const Number& given) {
        if constexpr (std::is_arithmetic_v<Number>) {
            if (!is_whole_size<std::size_t>(given)) {
                throw_bad_count(static_cast<long double>(given));
            }
        }
        value = static_cast<std::size_t>(given);
    }

    std::size_t value = 0;
};

} // namespace detail

/// The size of a grid, a block or a cluster. It is not an aggregate, so that `LaunchConfig{4, 128}` is a grid and a
/// block, as in `<<<4, 128>>>`.
struct Dim3 {
    /// A size that is left out is 1.
    constexpr Dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
        : x(width), y(height), z(depth) {}

    /// Takes numbers of any type. Throws `InvalidLaunch` for a fraction, a negative number, or one past 32 bits.
    template <class X, class Y = unsigned, class Z = unsigned, detail::IfSizes<X, Y, Z> = 0>
    constexpr Dim3(X width, Y height = 1U, Z depth = 1U)
        : x(detail::checked_size(width, 'x')), y(detail::checked_size(height, 'y')),
          z(detail::checked_size(depth, 'z')) {}

    /// Takes CUDA's `dim3` or `uint3`.
    template <class Sizes,
              detail::If<std::is_same_v<decltype(Sizes::x), unsigned> && std::is_same_v<decltype(Sizes::z), unsigned> &&
                         sizeof(Sizes) == 3 * sizeof(unsigned)> = 0>
    constexpr Dim3(const Sizes& sizes) noexcept : x(sizes.x), y(sizes.y), z(sizes.z) {}

    unsigned x;
    unsigned y;
    unsigned z;

    friend constexpr bool operator==(const Dim3& a, const Dim3& b) noexcept {
        return a.x == b.x && a.y == b.y && a.z == b.z;
    }
    friend constexpr bool operator!=(const Dim3& a, const Dim3& b) noexcept { return !(a == b); }
};

/// A launch's geometry and options, honoured alike by every launch form. A grid with a zero in it is empty work.
/// `{grid, block, bytes}` takes what `<<<grid, block, bytes>>>` does, except that `bytes` must not narrow. In C++20,
/// `LaunchConfig(grid, block, bytes)` takes any.
struct LaunchConfig {
    /// Blocks in the grid, and threads in a block. A `__block_size__` kernel counts its grid in clusters, and needs no
    /// `block`.
    Dim3 grid{};
    Dim3 block{};
    /// Dynamic shared memory. Asking for more than the default 48 KiB needs no opt-in.
    std::size_t shared_bytes = 0;

    /// Blocks per cluster, on compute capability 9.0 and later.
    std::optional<Dim3> cluster{};
    /// All blocks run at once, so that the kernel may synchronise its grid.
    bool cooperative = false;
    /// From compute capability 9.0, the kernel is loaded while the one ahead of it still runs. It then waits for that
    /// one: at its start, or where it calls `cudaGridDependencySynchronize()` if it does. `Replay` needs no such
    /// option.
    bool dependent_launch = false;
    /// Replaces the stream's priority. A lower number runs first.
    std::optional<int> priority{};

    /// Enough blocks to give every element a thread. These throw `InvalidLaunch` for a fraction, a negative number, a
    /// block of zero threads, or more blocks than a grid can have.
    [[nodiscard]] static LaunchConfig for_1d_grid(detail::ThreadCount count, detail::ThreadCount block_size);
    [[nodiscard]] static LaunchConfig for_2d_grid(detail::ThreadCount width, detail::ThreadCount height,
                                                  Dim3 block = {16, 16});
    [[nodiscard]] static LaunchConfig for_3d_grid(detail::ThreadCount width, detail::ThreadCount height,
                                                  detail::ThreadCount depth, Dim3 block = {8, 8, 4});

    /// Blocks of up to 256 threads. `Function::config_for` picks the size by occupancy instead.
    [[nodiscard]] static LaunchConfig for_num_elems(detail::ThreadCount count);

    friend constexpr bool operator==(const LaunchConfig& a, const LaunchConfig& b) noexcept {
        return a.grid == b.grid && a.block == b.block && a.shared_bytes == b.shared_bytes && a.cluster == b.cluster &&
               a.cooperative == b.cooperative && a.dependent_launch == b.dependent_launch && a.priority == b.priority;
    }
    friend constexpr bool operator!=(const LaunchConfig& a, const LaunchConfig& b) noexcept { return !(a == b); }
};

} // namespace cubind
