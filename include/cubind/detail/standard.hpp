#pragma once

// The public headers are C++17, and mean the same under later standards. These take the place of C++20's constraints.

#if __cplusplus < 201703L
#error "cubind needs C++17 or later: compile this file with -std=c++17"
#else

#include <type_traits>

/// Declares a condition that a C++20 program may also use as a concept.
#if __cplusplus >= 202002L
#define CUBIND_CONCEPT concept
#else
#define CUBIND_CONCEPT inline constexpr bool
#endif

namespace cubind::detail {

/// Constrains a template, as in `template <class T, If<std::is_enum_v<T>> = 0>`. A condition that does not compile
/// counts as false. Aliases whose names start with `If` are used in the same way.
template <bool condition>
using If = std::enable_if_t<condition, int>;

template <class Void, template <class...> class Alias, class... Arguments>
struct Compiles : std::false_type {};
template <template <class...> class Alias, class... Arguments>
struct Compiles<std::void_t<Alias<Arguments...>>, Alias, Arguments...> : std::true_type {};

/// Whether `Alias<Arguments...>` names a type.
template <template <class...> class Alias, class... Arguments>
inline constexpr bool compiles = Compiles<void, Alias, Arguments...>::value;

/// C++20's `std::remove_cvref_t`.
template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

/// C++20's `std::type_identity`.
template <class T>
struct Identity {
    using type = T;
};

} // namespace cubind::detail

#endif
