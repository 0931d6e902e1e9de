#pragma once

// Turns a candidate of `tune` into text, which names it in the table and in the file of winners. The text has to be the
// same in every process, so it never holds an address or a struct's padding. What cannot be described is "?".

#include <cubind/dtype.hpp>
#include <cubind/launch_config.hpp>

#include <string>
#include <utility>

namespace cubind::detail {

/// With at most so many significant digits, whatever the locale.
[[nodiscard]] std::string describe_number(long double number, int digits);
[[nodiscard]] std::string describe_config(const LaunchConfig& config);

template <class T>
std::string describe_value(const T& value);

template <class... Parts>
std::string describe_parts(const Parts&... parts) {
    std::string text;
    ((text += ", " + detail::describe_value(parts)), ...);
    return "{" + text.erase(0, 2) + "}";
}

template <class Tuple, std::size_t... index>
std::string describe_tuple(const Tuple& tuple, std::index_sequence<index...>) {
    using std::get;
    return detail::describe_parts(get<index>(tuple)...);
}

/// As an argument, it prefers the overload for the largest count.
template <int count>
struct FieldCount : FieldCount<count - 1> {};
template <>
struct FieldCount<0> {};

/// The longest list of `{}` that initialises a struct has one for each of its fields. More than eight are too many.
template <class T, class = decltype(T{{}, {}, {}, {}, {}, {}, {}, {}, {}})>
std::string describe_fields(const T&, FieldCount<9>) {
    return "?";
}
template <class T, class = decltype(T{{}, {}, {}, {}, {}, {}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<8>) {
    const auto& [a, b, c, d, e, f, g, h] = value;
    return detail::describe_parts(a, b, c, d, e, f, g, h);
}
template <class T, class = decltype(T{{}, {}, {}, {}, {}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<7>) {
    const auto& [a, b, c, d, e, f, g] = value;
    return detail::describe_parts(a, b, c, d, e, f, g);
}
template <class T, class = decltype(T{{}, {}, {}, {}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<6>) {
    const auto& [a, b, c, d, e, f] = value;
    return detail::describe_parts(a, b, c, d, e, f);
}
template <class T, class = decltype(T{{}, {}, {}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<5>) {
    const auto& [a, b, c, d, e] = value;
    return detail::describe_parts(a, b, c, d, e);
}
template <class T, class = decltype(T{{}, {}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<4>) {
    const auto& [a, b, c, d] = value;
    return detail::describe_parts(a, b, c, d);
}
template <class T, class = decltype(T{{}, {}, {}})>
std::string describe_fields(const T& value, FieldCount<3>) {
    const auto& [a, b, c] = value;
    return detail::describe_parts(a, b, c);
}
template <class T, class = decltype(T{{}, {}})>
std::string describe_fields(const T& value, FieldCount<2>) {
    const auto& [a, b] = value;
    return detail::describe_parts(a, b);
}
template <class T, class = decltype(T{{}})>
std::string describe_fields(const T& value, FieldCount<1>) {
    const auto& [a] = value;
    return detail::describe_parts(a);
}
template <class T>
std::string describe_fields(const T&, FieldCount<0>) {
    return "?";
}

template <class Derived>
struct AnyBaseOf {
    template <class Base, If<std::is_base_of_v<Base, Derived> && !std::is_same_v<Base, Derived>> = 0>
    operator Base() const;
};

// Each of these compiles for one kind of value.
template <class T>
using WithToString = decltype(std::string(to_string(std::declval<const T&>())));
template <class T>
using LikeDim3 = std::enable_if_t<std::is_convertible_v<const T&, Dim3>, decltype(T::z)>;
template <class T>
using LikeOptional = decltype(std::declval<const T&>().has_value() && sizeof(*std::declval<const T&>()) != 0);
template <class T>
using LikeRange = decltype(std::begin(std::declval<const T&>()) != std::end(std::declval<const T&>()));
template <class T>
using LikeTuple = decltype(std::tuple_size<T>::value);
template <class T>
using LikeStruct = std::enable_if_t<std::is_class_v<T> && std::is_aggregate_v<T> && !std::is_empty_v<T>, decltype(T{})>;
/// A structured binding cannot take apart a struct that has a base.
template <class T>
using WithBase = decltype(T{AnyBaseOf<T>{}});

template <class T>
std::string describe_value(const T& value) {
    if constexpr (compiles<WithToString, T>) {
        return std::string(to_string(value));
    } else if constexpr (std::is_constructible_v<std::string, const T&>) {
        if constexpr (std::is_pointer_v<T>) {
            return value != nullptr ? value : "";
        } else {
            return std::string(value);
        }
    } else if constexpr (std::is_same_v<T, DType>) {
        return std::string(name_of(value));
    } else if constexpr (std::is_same_v<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
        return detail::describe_value(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
        return describe_number(static_cast<long double>(value), std::is_integral_v<T> ? 20 : sizeof(T) > 4 ? 15 : 6);
    } else if constexpr (std::is_same_v<T, LaunchConfig>) {
        return describe_config(value);
    } else if constexpr (compiles<LikeDim3, T>) {
        return detail::describe_parts(value.x, value.y, value.z);
    } else if constexpr (compiles<LikeOptional, T>) {
        return value.has_value() ? detail::describe_value(*value) : "none";
    } else if constexpr (compiles<LikeRange, T>) {
        std::string text;
        for (const auto& element : value) {
            text += ", " + detail::describe_value(element);
        }
        return "{" + text.erase(0, 2) + "}";
    } else if constexpr (compiles<LikeTuple, T>) {
        return detail::describe_tuple(value, std::make_index_sequence<std::tuple_size<T>::value>());
    } else if constexpr (compiles<LikeStruct, T> && !compiles<WithBase, T>) {
        return detail::describe_fields(value, FieldCount<9>());
    } else {
        return "?";
    }
}

} // namespace cubind::detail
