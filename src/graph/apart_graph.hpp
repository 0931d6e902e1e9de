#pragma once

// Foreign work that runs apart: as an executable of its own, between two parts of a `Replay`'s graph. That is for work
// that allocates or has a condition, which the driver cannot patch as a child graph.

#include "graph/child_graph.hpp"

namespace cubind::detail {

/// Gives a capture its executable. That of `earlier`, if any, is updated and shared where the driver can, so `earlier`
/// must not be launched again. The context must be current.
void make_executable(CapturedForeign& captured, const CapturedForeign* earlier = nullptr);

/// The work of launching a capture's executable, which is its only argument. As a node, it is an empty one.
class ApartWork {
public:
    explicit ApartWork(const CapturedForeign& captured) noexcept
        : holder_(*captured.graph), argument_(&captured.exec->native, sizeof(void*), {}) {}

    [[nodiscard]] Work work() const noexcept;

private:
    GraphState& holder_;
    Argument argument_;
};

[[nodiscard]] bool runs_apart(const Work& work) noexcept;

} // namespace cubind::detail
