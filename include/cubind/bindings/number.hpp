#pragma once

// The parameter type through which a number reaches a kernel as it was given, or not at all. Converting to it notes
// whether the value fits. The generated method then throws if it did not, since only that knows the parameter's name.

#include <cubind/detail/argument.hpp>
#include <cubind/dtype.hpp>

namespace cubind::detail {

template <class T, class... Types>
inline constexpr bool is_any_of = (std::is_same_v<T, Types> || ...);

/// Strict C++ does not count the 128-bit types as integral.
template <class T>
inline constexpr bool is_integer_type = std::is_integral_v<T> || is_any_of<T, __int128_t, __uint128_t>;

template <class T>
inline constexpr bool is_half_type = is_any_of<T, __half, __nv_bfloat16>;

template <class T>
inline constexpr bool is_number_type = is_integer_type<T> || is_half_type<T> || std::is_floating_point_v<T>;

/// The bits of precision of a floating type.
template <class T>
inline constexpr int significant_bits = std::is_same_v<T, double>   ? 53
                                        : std::is_same_v<T, float>  ? 24
                                        : std::is_same_v<T, __half> ? 11
                                                                    : 8;

/// The least magnitude that a floating type rounds to infinity: halfway from its largest value to a power of two.
template <class T>
inline constexpr long double overflows_at = std::is_same_v<T, double>   ? 0x1p1024L - 0x1p970L
                                            : std::is_same_v<T, float>  ? 0x1p128L - 0x1p103L
                                            : std::is_same_v<T, __half> ? 0x1p16L - 0x1p4L
                                                                        : 0x1p128L - 0x1p119L;

/// The built-in number that a value stands for. Unary plus also unwraps a plain enum or a `std::integral_constant`.
template <class Given, If<!is_half_type<Given>> = 0>
auto plain_number(const Given& given) -> decltype(+given) {
    return +given;
}

template <class Given, If<is_half_type<Given>> = 0, If<std::is_convertible_v<Given, float>> = 0>
float plain_number(const Given& given) {
    return given;
}

template <class Given>
using PlainNumber = decltype(detail::plain_number(std::declval<const Given&>()));

template <class Given, class T>
using IfOtherNumberFor =
    If<!std::is_same_v<T, bool> && std::is_constructible_v<T, double> &&
       (is_integer_type<PlainNumber<Given>> || (std::is_floating_point_v<PlainNumber<Given>> && !is_integer_type<T>))>;

template <class Given, class T>
inline constexpr bool is_number_for =
    std::is_same_v<std::remove_cv_t<Given>, T> || compiles<IfOtherNumberFor, Given, T>;

/// Whether `T` holds an integer exactly, or a floating number without overflow.
template <class T, class Given>
bool fits(Given given) noexcept {
    if constexpr (is_integer_type<T>) {
        const auto held = static_cast<T>(given);
        return static_cast<Given>(held) == given && (held > 0) == (given > 0);
    } else if constexpr (is_integer_type<Given>) {
        using Bits = std::conditional_t<(sizeof(Given) > sizeof(std::uint64_t)), __uint128_t, std::uint64_t>;
        const Bits magnitude = given > 0 ? static_cast<Bits>(given) : 0 - static_cast<Bits>(given);
        const Bits lowest_bit = magnitude & (0 - magnitude);
        return static_cast<int>(sizeof(Given)) * 8 <= significant_bits<T> || magnitude == 0 ||
               (magnitude >> significant_bits<T> < lowest_bit &&
                (!is_half_type<T> || fits<T>(static_cast<float>(given))));
    } else if constexpr (sizeof(Given) <= sizeof(T)) {
        return true;
    } else {
        const Given magnitude = given < 0 ? -given : given;
        // Infinities and NaNs pass: halving leaves the first as they are, and the second fail every comparison.
        return !(magnitude >= static_cast<Given>(overflows_at<T>) && magnitude / 2 < magnitude);
    }
}

} // namespace cubind::detail

namespace cubind::bindings {

/// What one of `Module`'s methods takes for a parameter of the type `T`.
template <class Given, class T>
using IfNumberFor = detail::If<detail::is_number_for<Given, T>>;

/// A parameter of the integer, floating or `bool` type `T`. A floating number is no argument for an integer, and only a
/// `bool` is one for a `bool`.
template <class T>
class Number : detail::CheckedParameter {
public:
    template <class Given>
    static constexpr bool is_exactly = std::is_same_v<detail::Bare<Given>, T>;

    template <class Given, IfNumberFor<Given, T> = 0>
    Number(const Given& given) {
        if constexpr (is_exactly<Given>) {
            value_ = given;
        } else {
            const auto number = detail::plain_number(given);
            if (__builtin_expect(!detail::fits<T>(number), 0)) {
                const auto wide = static_cast<long double>(number);
                __builtin_memcpy(refused_, &wide, sizeof wide);
                refusal_ = detail::is_integer_type<detail::PlainNumber<Given>> ? Refusal::Integer : Refusal::Floating;
            } else {
                value_ = static_cast<T>(static_cast<std::conditional_t<detail::is_half_type<T>, double, T>>(number));
            }
        }
    }

    [[nodiscard]] bool fits() const noexcept { return refusal_ == Refusal::None; }
    [[nodiscard]] const T& value() const noexcept { return value_; }
    [[nodiscard]] detail::Argument argument() const noexcept { return value_; }

    /// For the message, if it does not fit.
    [[nodiscard]] long double refused() const noexcept {
        long double wide = 0;
        __builtin_memcpy(&wide, refused_, sizeof wide);
        return wide;
    }
    [[nodiscard]] bool was_integer() const noexcept { return refusal_ == Refusal::Integer; }

private:
    enum class Refusal : unsigned char { None, Integer, Floating };

    T value_{};
    Refusal refusal_ = Refusal::None;
    /// As bytes, since even to zero a `long double` takes slow x87 instructions.
    unsigned char refused_[sizeof(long double)]{};
};

} // namespace cubind::bindings
