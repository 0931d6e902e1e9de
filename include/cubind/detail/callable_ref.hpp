#pragma once

#include <cubind/detail/standard.hpp>

namespace cubind::detail {

/// Borrows anything that can be called with a `Parameter`. Its result is ignored.
template <class Parameter>
class CallableRef {
public:
    template <class Callable, If<!std::is_same_v<Bare<Callable>, CallableRef>> = 0,
              If<std::is_invocable_v<Callable&, Parameter>> = 0>
    CallableRef(Callable&& callable) noexcept // NOLINT(bugprone-forwarding-reference-overload): constrained
        : callable_((void*)&callable),        // One cast that serves const objects and functions alike.
          invoke_([](void* erased, Parameter argument) {
              static_cast<void>((*(std::remove_reference_t<Callable>*)erased)(argument));
          }) {}

    void operator()(Parameter argument) const { invoke_(callable_, argument); }

private:
    void* callable_;
    void (*invoke_)(void*, Parameter);
};

} // namespace cubind::detail
