#pragma once

#include "work/work.hpp"

namespace cubind::detail {

/// Takes work to run later: a graph, an executable's node, a capture or a `Replay`. It keeps alive what the work needs.
class Sink {
public:
    /// `queue` has the dependencies, or the node to update.
    virtual GraphNode take(const Work& work, const Queue& queue) = 0;
    [[nodiscard]] virtual ContextState& context() const noexcept = 0;
    /// The driver's graph that has the work's node. Null for a `Recorder`, whose graph is that of a capture.
    [[nodiscard]] virtual CUgraph native_graph() const noexcept { return nullptr; }

protected:
    ~Sink() = default;
};

/// What decides, on the device, whether a body of work runs.
struct Condition {
    MemoryRef<const int> flag;
    /// Whether the flag is read again after the body.
    bool repeats;
};

/// The sink behind a `CaptureScope`.
class Recorder : public Sink {
public:
    [[nodiscard]] virtual StreamRef stream() = 0;
    /// `key` is valid only until `queue_work` is called.
    virtual void take_foreign(std::string_view key, CallableRef<const StreamRef&> queue_work) = 0;
    virtual void take_conditional(const Condition& condition, CaptureCallback body) = 0;

protected:
    ~Recorder() = default;
};

} // namespace cubind::detail
