#pragma once

// What a generated `Kernels` class is written against. Users keep those in their repositories, so this file and the
// parameter types that it includes may only grow.
//
// Every kernel has a tag type in the module's namespace `kernels`. A kernel template has a tag template, of which only
// the bound instances are defined. Its member template looks up the tag, and takes from it the kernel's place in the
// module and those parameter types that differ between instances.

#include <cubind/bindings/module.hpp>
#include <cubind/bindings/parameters.hpp>
#include <cubind/dispatch.hpp>
#include <cubind/queue.hpp>

namespace cubind {

/// A kernel's type as its source declares it, such as `void(const float*, float*, float, int)`.
template <class Tag>
using SignatureOf = typename Tag::cubind_signature;

/// Whether the module has this instance of a template, as in `Exported<ops::kernels::attend<__half, 64>>`.
template <class Tag>
CUBIND_CONCEPT Exported = detail::compiles<SignatureOf, Tag>;

/// The name that messages give a kernel, such as "ops::attend<__half, 64>".
template <class Tag>
inline constexpr std::string_view label_of = Tag::cubind_label;

namespace detail {

template <class T>
struct ParameterFor {
    using Type = std::conditional_t<is_number_type<T>, bindings::Number<T>, bindings::Value<T>>;
};

template <class T>
struct ParameterFor<T*> {
    using Type = std::conditional_t<std::is_function_v<T>, bindings::Value<T*>, bindings::Pointer<T>>;
};

template <class T>
struct ParameterFor<DeviceSpan<T>> {
    using Type = bindings::Span<T>;
};

template <class Signature, std::size_t index>
struct NthParameter {};

template <class First, class... Rest>
struct NthParameter<void(First, Rest...), 0> : ParameterFor<First> {};

template <class First, class... Rest, std::size_t index>
struct NthParameter<void(First, Rest...), index> : NthParameter<void(Rest...), index - 1> {};

template <std::size_t index, class Fallback, class... Types>
struct NthOr {
    using Type = Fallback;
};

template <std::size_t index, class Fallback, class First, class... Rest>
struct NthOr<index, Fallback, First, Rest...> {
    using Type = std::conditional_t<index == 0, First, typename NthOr<index - 1, Fallback, Rest...>::Type>;
};

template <class... Parameters>
constexpr std::size_t count_parameters(void (*)(Parameters...)) {
    return sizeof...(Parameters);
}

/// An instance that is not bound has a count that no call has.
template <class Tag, class = void>
inline constexpr std::size_t arity = ~std::size_t{0};
template <class Tag>
inline constexpr std::size_t arity<Tag, std::void_t<SignatureOf<Tag>>> =
    detail::count_parameters(static_cast<SignatureOf<Tag>*>(nullptr));

template <class T>
T* pointee_of(T* const&);
template <class Container>
ReachableElement<Container>* pointee_of(Container&&);

/// The const type if that is bound, unless the memory is writable and the plain type is bound too.
template <class Element, class... Bound>
using DeducedElement = std::conditional_t<is_any_of<const Element, Bound...> &&
                                              (std::is_const_v<Element> || !is_any_of<Element, Bound...>),
                                          const Element, std::remove_cv_t<Element>>;

template <class T>
void check_fit(const T&, const bindings::Module&, std::size_t, std::size_t) noexcept {}
template <class T>
void check_fit(const bindings::Number<T>& number, const bindings::Module& loaded, std::size_t kernel,
               std::size_t place) {
    static_cast<void>(loaded.number(number, kernel, place));
}

template <class T>
Argument argument_of(const T& parameter) noexcept {
    if constexpr (std::is_base_of_v<CheckedParameter, T>) {
        return parameter.argument();
    } else {
        return parameter;
    }
}

} // namespace detail

namespace bindings {

/// The type through which an instance takes one of its parameters.
template <class Tag, std::size_t index>
using Parameter = typename detail::NthParameter<typename Tag::cubind_signature, index>::Type;

/// A pack gives the instances of one template different counts of parameters.
template <class Tag, std::size_t count>
CUBIND_CONCEPT Takes = detail::arity<Tag> == count;

template <class Given, class Tag, std::size_t index, class = void>
inline constexpr bool converts = false;
template <class Given, class Tag, std::size_t index>
inline constexpr bool converts<Given, Tag, index, std::void_t<Parameter<Tag, index>>> =
    std::is_convertible_v<Given&, Parameter<Tag, index>>;

/// Compilers show these names in their messages.
template <class Tag>
inline constexpr bool is_in_exports = Exported<Tag>;
template <class Tag>
inline constexpr bool is_missing = !Exported<Tag>;

/// An argument that C++ would prefer this overload for.
template <class Given, class Parameter>
CUBIND_CONCEPT Exactly = Parameter::template is_exactly<Given>;

/// The `T` that an argument gives a `T*`, `const T*` or `DeviceSpan<T>` parameter. `Bound` lists the bound instances'
/// types for `T`, if any of them is const.
template <class Given, class... Bound>
using PointeeOf =
    detail::DeducedElement<std::remove_pointer_t<decltype(detail::pointee_of(std::declval<Given&>()))>, Bound...>;

/// The `T` that an argument gives a `T` parameter.
template <class Given>
using ValueOf = detail::Bare<Given>;

/// A template argument that the call gives, or else the deduced one.
template <std::size_t index, class Deduced, class... Given>
using NthOr = typename detail::NthOr<index, Deduced, Given...>::Type;

/// The body of every method of `Kernels`.
template <class... Parameters>
GraphNode call(const Module& module, std::size_t kernel, const Queue& queue, const LaunchConfig& config,
               const Parameters&... parameters) {
    [[maybe_unused]] std::size_t place = 0;
    (detail::check_fit(parameters, module, kernel, place++), ...);
    return module.submit(kernel, queue, config, {detail::argument_of(parameters)...}).node;
}

} // namespace bindings
} // namespace cubind
