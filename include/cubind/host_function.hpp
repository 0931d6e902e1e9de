#pragma once

#include <cubind/error.hpp>
#include <cubind/queue.hpp>

#include <memory>

namespace cubind {
namespace detail {

/// Unlike `std::function`, it can hold a lambda that owns a buffer.
struct HostCall {
    virtual ~HostCall() = default;
    virtual void run() = 0;
};

template <class Callable>
struct HostCallOf final : HostCall {
    explicit HostCallOf(Callable its_callable) : callable(std::move(its_callable)) {}
    void run() override { static_cast<void>(callable()); }

    Callable callable;
};

GraphNode call_on_host(const Queue& queue, std::unique_ptr<HostCall> call);

} // namespace detail

/// Calls `function` on a thread of the driver's, after the queue's earlier work and before its later work. A graph
/// keeps the function, and calls it at each launch.
///
/// The function may not use CUDA or wait for other GPU work. If it throws, later work still runs, and the next call
/// that waits for the device throws that exception. The function is destroyed later, on a thread of yours.
/// It may own or drop cubind's objects, which are freed there too.
template <class Callable, detail::If<std::is_invocable_v<Callable&>> = 0>
GraphNode call_on_host(const Queue& queue, Callable function) {
    if constexpr (std::is_pointer_v<Callable>) {
        if (function == nullptr) {
            throw Error(ErrorCode::InvalidArgument, "cannot call a host function through a null pointer");
        }
    }
    return detail::call_on_host(queue, std::make_unique<detail::HostCallOf<Callable>>(std::move(function)));
}

} // namespace cubind
