#pragma once

// Turns run-time values into template arguments. `one_of` finds a value's place in its list at once; `dispatch` then
// walks the lists from left to right, and collects the entry at each place.

#include <cubind/dtype.hpp>

#include <initializer_list>

namespace cubind {
namespace detail {

/// A value of any type that `one_of` takes, in a form that compares by meaning: -1 is not 0xffffffff.
struct Choice {
    enum class Kind { Natural, Negative, Bool, Type };

    template <class Value>
    static constexpr Choice of(Value value) noexcept {
        const auto bits = static_cast<std::uint64_t>(value);
        if constexpr (std::is_same_v<Value, DType> || std::is_same_v<Value, bool>) {
            return {std::is_same_v<Value, bool> ? Kind::Bool : Kind::Type, bits};
        } else if constexpr (std::is_enum_v<Value>) {
            return of(static_cast<std::underlying_type_t<Value>>(value));
        } else if constexpr (std::is_signed_v<Value>) {
            return value < 0 ? Choice{Kind::Negative, 0 - bits} : Choice{Kind::Natural, bits};
        } else {
            return {Kind::Natural, bits};
        }
    }

    Kind kind;
    std::uint64_t magnitude;
};

[[noreturn]] void refuse_choice(Choice given, std::initializer_list<Choice> choices);

inline std::size_t place_among(Choice given, std::initializer_list<Choice> choices) {
    for (const Choice& choice : choices) {
        if (choice.kind == given.kind && choice.magnitude == given.magnitude) {
            return static_cast<std::size_t>(&choice - choices.begin());
        }
    }
    refuse_choice(given, choices);
}

template <class T>
inline constexpr bool is_whole_number =
    std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= sizeof(std::uint64_t);

/// Integers of any two types compare. An enum or a `bool` compares only with its own type.
template <class Given, class Listed>
inline constexpr bool are_comparable =
    (is_whole_number<Given> && is_whole_number<Listed>) ||
    (std::is_same_v<Given, Listed> && (std::is_enum_v<Given> || std::is_same_v<Given, bool>));

template <class...>
struct Types {};
template <auto...>
struct Values {};

/// No one pack can hold both types and values, so the arguments chosen so far are kept as four runs, each of some types
/// and then some values. The last run is the one that grows.
template <class... Runs>
struct Chosen;

template <class... T1, auto... V1, class... T2, auto... V2, class... T3, auto... V3, class... T4, auto... V4>
struct Chosen<Types<T1...>, Values<V1...>, Types<T2...>, Values<V2...>, Types<T3...>, Values<V3...>, Types<T4...>,
              Values<V4...>> {
    template <class... Last>
    using Ending =
        Chosen<Types<T1...>, Values<V1...>, Types<T2...>, Values<V2...>, Types<T3...>, Values<V3...>, Last...>;

    template <auto Value>
    static auto with(Values<Value>) {
        return Ending<Types<T4...>, Values<V4..., Value>>();
    }

    template <class Type>
    static auto with(Types<Type>) {
        if constexpr (sizeof...(V4) == 0) {
            return Ending<Types<T4..., Type>, Values<>>();
        } else {
            static_assert(sizeof...(T1) + sizeof...(V1) == 0,
                          "in a dispatch, a type may follow a value at most 3 times");
            return Chosen<Types<T2...>, Values<V2...>, Types<T3...>, Values<V3...>, Types<T4...>, Values<V4...>,
                          Types<Type>, Values<>>();
        }
    }

    template <class Body>
    static decltype(auto) call(Body& body) {
        return body.template operator()<T1..., V1..., T2..., V2..., T3..., V3..., T4..., V4...>();
    }
};

/// What `one_of` returns. Each entry is a `Types` or a `Values` of one.
template <class... Entries>
struct OneOf {
    std::size_t place;
};

template <class SoFar, class Body>
decltype(auto) choose(Body&& body) {
    return SoFar::call(body);
}

template <class SoFar, class Entry, class... Others, class... Rest, If<(sizeof...(Rest) > 0)> = 0>
decltype(auto) choose(OneOf<Entry, Others...> list, Rest&... rest) {
    if constexpr (sizeof...(Others) > 0) {
        if (list.place > 0) {
            return detail::choose<SoFar>(OneOf<Others...>{list.place - 1}, rest...);
        }
    }
    return detail::choose<decltype(SoFar::with(Entry()))>(rest...);
}

} // namespace detail

/// For `dispatch`: the one of `Listed` that `dtype` stands for. Throws `Unsupported`, which lists them, if none is.
template <class... Listed, detail::If<(sizeof...(Listed) > 0 && (HasDType<Listed> && ...))> = 0>
[[nodiscard]] detail::OneOf<detail::Types<Listed>...> one_of(DType dtype) {
    return {detail::place_among(detail::Choice::of(dtype), {detail::Choice::of(dtype_of<Listed>)...})};
}

/// The same for integers, enumerators or `bool`s.
template <auto... Listed, class Given,
          detail::If<(sizeof...(Listed) > 0 && (detail::are_comparable<Given, decltype(Listed)> && ...))> = 0>
[[nodiscard]] detail::OneOf<detail::Values<Listed>...> one_of(Given value) {
    return {detail::place_among(detail::Choice::of(value), {detail::Choice::of(Listed)...})};
}

/// Takes some `one_of`s and then a template lambda, calls it with their choices as its template arguments, and returns
/// its result. The lambda is compiled for every combination, and must return one type for all.
///
///     dispatch(one_of<float, __half>(dtype), one_of<64, 128>(size), [&]<class T, int Size>() { ... });
///
/// C++17 has no template lambdas, so give an object with such an `operator()` there.
template <class... Arguments>
decltype(auto) dispatch(Arguments&&... lists_then_body) {
    using Types = detail::Types<>;
    using Values = detail::Values<>;
    return detail::choose<detail::Chosen<Types, Values, Types, Values, Types, Values, Types, Values>>(
        lists_then_body...);
}

} // namespace cubind
