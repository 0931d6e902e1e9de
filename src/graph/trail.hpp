#pragma once

// Under `CUBIND_DEBUG` an executable knows what each of its nodes does. The driver cannot say which node faulted, so
// under `sync` the nodes also run one at a time, each behind a mark: a fill that writes the node's number to host
// memory, which can still be read after a fault. The marks are in the source graph only while the driver copies it into
// the executable.

#include "driver/topology.hpp"
#include "graph/graph_state.hpp"

#include <cubind/pinned_memory.hpp>

#include <map>
#include <optional>

namespace cubind::detail {

/// The driver removes no node from a graph that allocates or frees, so such a graph gets marks only if it is cubind's.
enum class GraphOwner : std::uint8_t { User, Cubind };

/// One executable's work, and how far its launch has come. The context must be current for every call.
class Trail {
public:
    class Marks;

    Trail(const GraphState& graph, GraphOwner owner);

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work);

    /// Before each launch.
    void restart() noexcept;
    /// "launch ops::scale<<<4, 128>>>(...) in a graph" if the last node that has begun is a launch, a copy or a fill.
    /// Otherwise "launch a graph with ops::scale, ops::add". It does not use the driver.
    [[nodiscard]] std::string describe_launch() const;

private:
    struct Step {
        /// Empty unless it is a launch.
        std::string kernel;
        /// What the error says could not be done, if the node faults. Empty where there is nothing to say.
        std::string action;
    };
    [[nodiscard]] static Step step_of(CUgraphNode node);

    Device& device_;
    /// The number of the last node that has begun. They count from 1, and a graph's follow the node that holds it. It
    /// is there only if the executable has marks.
    std::optional<PinnedMemory<unsigned>> begun_;
    /// By number, less 1.
    std::vector<Step> steps_;
    /// Of the graph that was instantiated, whose nodes still name the executable's after any update.
    std::map<CUgraphNode, unsigned> numbers_;
};

/// While this lives, a graph has the marks of a trail, if that has any. Without a trail it does nothing.
class Trail::Marks {
public:
    Marks(Trail* trail, const GraphState& graph, GraphOwner owner);
    /// For a graph that is to replace the one inside the node with this number.
    Marks(Trail& trail, CUgraph child, unsigned holder);
    Marks(const Marks&) = delete;
    Marks& operator=(const Marks&) = delete;
    ~Marks();

    /// Tells the trail that the executable now runs this graph's work.
    void commit() noexcept;

private:
    Marks(Trail* trail, unsigned holder) noexcept : trail_(trail), holder_(holder) {}

    void read(CUgraph graph, Bodies bodies, bool adds_marks);
    void add_mark(CUgraph graph, CUgraphNode previous, CUgraphNode node, unsigned number);

    Trail* trail_;
    unsigned holder_;
    std::vector<CUgraphNode> marks_;
    std::vector<Step> steps_;
    std::map<CUgraphNode, unsigned> numbers_;
};

/// Gives a node of an executable other work. `trail` is that executable's, if it has one.
inline void update_node(CUgraphExec exec, CUgraphNode node, const Work& work, Trail* trail) {
    if (trail != nullptr) [[unlikely]] {
        trail->update_node(exec, node, work);
    } else {
        work.operation.update_node(exec, node, work);
    }
}

} // namespace cubind::detail
