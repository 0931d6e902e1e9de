#pragma once

// Chooses between patching a sequence from the host and from the device.
//
// Each run's changes say what either way would cost. Switching has a price too: building a `DevicePatchedGraph`, or
// bringing the first graph up to date. So what the other way would have saved is added up from run to run, and the
// switch is made when that sum passes the price. A short loop never pays for the second graph, and a long one pays at
// most twice what the best choice would have cost.

#include "context/event_state.hpp"

namespace cubind::detail {

/// What changed between two runs of a sequence.
struct Changes {
    std::size_t nodes = 0;
    /// Those of them that have another geometry or, if they are no launches, another resource.
    std::size_t reshaped = 0;
    /// Those that the device could have patched, and their words.
    std::size_t device_nodes = 0;
    std::size_t device_words = 0;
};

/// Finds out, every few runs, whether the device is still busy with one run when the next is ready. Then the host's
/// time is hidden, and only the device's counts. The context must be current.
class Backlog {
public:
    /// Call it once the run is patched.
    void before_launch();
    void after_launch(Device& device, CUstream stream);
    [[nodiscard]] bool is_device_behind() const noexcept { return is_behind_; }

private:
    Ref<EventState> end_of_run_;
    unsigned launches_ = 0;
    bool is_recorded_ = false;
    bool is_behind_ = false;
};

class PatchChoice {
public:
    struct Situation {
        Changes changes;
        std::size_t length;
        /// How many nodes the host would have to patch in the first graph.
        std::size_t stale_on_host;
        bool has_usable_device_graph;
        bool is_device_behind;
    };

    /// Whether so much changed that it matters whether the device is behind.
    [[nodiscard]] static bool could_gain(const Changes& changes) noexcept;

    /// Call it once for each run.
    [[nodiscard]] bool prefers_device(const Situation& situation) noexcept;

private:
    bool is_on_device_ = false;
    /// In microseconds, since the last switch.
    double missed_saving_ = 0;
};

} // namespace cubind::detail
