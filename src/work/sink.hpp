#pragma once

#include "work/work.hpp"

namespace cubind::detail {

/// Takes work to run later: a graph, an executable's node, a capture or a `Replay`. It keeps alive what the work needs.
class Sink {
public:
    /// `queue` says where in a graph the work goes, or which node it updates.
    virtual GraphNode take(const Work& work, const Queue& queue) = 0;
    [[nodiscard]] virtual ContextState& context() const noexcept = 0;
    /// The driver's graph that has the work's node. Null for a `Recorder`, which may have none yet.
    [[nodiscard]] virtual CUgraph native_graph() const noexcept { return nullptr; }
    /// True if it takes one launch, and so has no place for the scans of `CUBIND_DEBUG=nan`.
    [[nodiscard]] virtual bool is_for_one_launch() const noexcept { return false; }
    /// Whether it wants the ranges inside every launch's structs in `Work::fields`.
    [[nodiscard]] virtual bool reads_fields() const noexcept { return false; }
    /// The work that it took last, if the next is sure to run straight after that and `replace_last` can still change
    /// it. The result is valid until its next use.
    [[nodiscard]] virtual std::optional<Work> replaceable_work() { return std::nullopt; }
    /// The work must be of the same operation, and both must be barriers to `Order::ByData`.
    virtual void replace_last(const Work& /*work*/) {}
    /// If all its work runs in order, the `ActiveCapture::series` of its graphs. Otherwise 0.
    [[nodiscard]] virtual std::uint64_t series() const noexcept { return 0; }

protected:
    ~Sink() = default;
};

} // namespace cubind::detail
