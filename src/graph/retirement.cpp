#include "graph/retirement.hpp"

#include "core/race_hints.hpp"
#include "work/native_stream.hpp"

namespace cubind::detail {

void Retirement::note_launch(CUstream stream) {
    if (latest_->record(stream).ok()) {
        launched_since_guard_ = true;
    } else {
        // A launch that has finished needs no event.
        check(driver().stream_synchronize(stream), "finish a graph's launch");
    }
}

void Retirement::collect() {
    if (lazy_stream_ != nullptr && !fresh_.empty()) {
        note_launch(lazy_stream_);
        lazy_stream_ = nullptr;
    }
    while (!guarded_.empty() || !fresh_.empty()) {
        if (!guarded_.empty()) {
            if (const IncidentalWaits incidental; !guard_->is_done()) {
                return;
            }
            guarded_.clear();
        }
        if (launched_since_guard_ && !fresh_.empty()) {
            std::swap(latest_, guard_);
            launched_since_guard_ = false;
        }
        guarded_.swap(fresh_);
    }
}

void Retirement::wait() const noexcept {
    if (lazy_stream_ != nullptr) {
        wait_for_stream(lazy_stream_);
        return;
    }
    driver_in_use().event_synchronize((launched_since_guard_ ? latest_ : guard_)->native).ignore();
}

} // namespace cubind::detail
