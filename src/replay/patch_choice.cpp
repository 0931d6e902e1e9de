#include "replay/patch_choice.hpp"

#include "core/race_hints.hpp"
#include "launch/built_in.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

// In microseconds, as measured on an H200. Only their ratios matter.
constexpr double host_update = 0.4;
constexpr double patch_launch = 3;
constexpr double patch_on_device = 5;
constexpr double device_graph_node = 10;

constexpr unsigned runs_between_samples = 8;

double device_saving(const Changes& changes, bool is_device_behind) {
    const std::size_t batches = (changes.device_words + patches_per_launch - 1) / patches_per_launch;
    const auto launches = static_cast<double>(batches);
    const double on_host = host_update * static_cast<double>(changes.device_nodes) - patch_launch * launches;
    // Nodes that the device can patch run a little slower even when it does not.
    return (is_device_behind ? 0 : on_host) - patch_on_device * std::max(launches, 0.5);
}

} // namespace

void Backlog::after_launch(Device& device, CUstream stream) {
    if (launches_++ % runs_between_samples == 0) {
        if (!end_of_run_) {
            end_of_run_ = make_ref<EventState>(device);
        }
        is_recorded_ = end_of_run_->record(stream).ok();
    }
}

void Backlog::before_launch() {
    if (std::exchange(is_recorded_, false)) {
        const IncidentalWaits incidental;
        is_behind_ = !end_of_run_->is_done();
    }
}

bool PatchChoice::could_gain(const Changes& changes) noexcept {
    return device_saving(changes, false) > 0;
}

bool PatchChoice::prefers_device(const Situation& situation) noexcept {
    is_on_device_ = is_on_device_ && situation.has_usable_device_graph;
    const double saving = device_saving(situation.changes, situation.is_device_behind);
    missed_saving_ = std::max(0.0, missed_saving_ + (is_on_device_ ? -saving : saving));

    double price = situation.has_usable_device_graph ? 0 : device_graph_node * static_cast<double>(situation.length);
    if (is_on_device_) {
        price = host_update * static_cast<double>(situation.stale_on_host - situation.changes.nodes);
    }
    if (missed_saving_ > price) {
        is_on_device_ = !is_on_device_;
        missed_saving_ = 0;
    }
    return is_on_device_;
}

} // namespace cubind::detail
