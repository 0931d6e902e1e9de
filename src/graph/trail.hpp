#pragma once

// The driver cannot say which node of a graph faulted. So under `CUBIND_DEBUG=sync` an executable runs its nodes one at
// a time, each behind a mark: a fill that writes the node's number to host memory, which can still be read after a
// fault. The marks are in the source graph only while the driver copies it into the executable.

#include "driver/topology.hpp"
#include "graph/graph_state.hpp"

#include <cubind/pinned_memory.hpp>

#include <map>

namespace cubind::detail {

/// The driver removes no node from a graph that allocates or frees, so such a graph gets marks only if it is cubind's.
enum class GraphOwner : std::uint8_t { User, Cubind };

/// How far one executable's launch has come. The context must be current for every call.
class Trail {
public:
    class Marks;

    explicit Trail(ContextState& context);

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work);

    /// Before each launch.
    void restart() noexcept { begun_[0] = 0; }
    /// "launch ops::scale<<<4, 128>>>(...)", or nothing if that node is no launch, copy or fill, or none has begun.
    [[nodiscard]] std::string_view last_begun() const noexcept;

private:
    Device& device_;
    /// The number of the last node that has begun. They count from 1, and a graph's follow the node that holds it.
    PinnedMemory<unsigned> begun_;
    /// By number, less 1.
    std::vector<std::string> actions_;
    /// Of the graph that was instantiated, whose nodes still name the executable's after any update.
    std::map<CUgraphNode, unsigned> numbers_;
};

/// While this lives, a graph has the marks of a trail. Without a trail it does nothing.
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

    void add_to(CUgraph graph, Bodies bodies);

    Trail* trail_;
    unsigned holder_;
    std::vector<CUgraphNode> marks_;
    std::vector<std::string> actions_;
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
