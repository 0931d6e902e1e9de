#include "context/pending_work.hpp"

namespace cubind::detail {
namespace {

void note_reached(const Checkpoint& checkpoint) noexcept {
    if (checkpoint.timeline != nullptr) {
        checkpoint.timeline->note_finished(checkpoint.period);
    }
}

} // namespace

Checkpoint::~Checkpoint() {
    if (event != nullptr) {
        driver_in_use().event_destroy(event).ignore();
    }
}

PendingWork::PendingWork() noexcept {
    for (std::size_t i = 0; i < timelines_.size(); ++i) {
        timelines_[i].index = static_cast<std::uint8_t>(i);
    }
    timelines_[default_timeline].stream = CU_STREAM_LEGACY;
}

std::uint8_t PendingWork::add_stream(CUstream stream) {
    const std::lock_guard lock(mutex_);
    streams_.push_back(stream);
    for (Timeline& timeline : std::span(timelines_).subspan(foreign_timeline + 1)) {
        if (timeline.stream == nullptr && timeline.last_work <= timeline.finished) {
            timeline.borrowed.clear();
            timeline.stream = stream;
            timeline_count_ = std::max<std::size_t>(timeline_count_, timeline.index + 1U);
            return timeline.index;
        }
    }
    return foreign_timeline;
}

void PendingWork::remove_stream(CUstream stream) noexcept {
    if (!add_checkpoint(stream)) {
        wait_for_stream(stream);
    }
    const std::lock_guard lock(mutex_);
    std::erase(streams_, stream);
    if (Timeline* timeline = timeline_only_of(stream)) {
        timeline->stream = nullptr;
    }
}

Timeline* PendingWork::timeline_only_of(CUstream stream) noexcept {
    const std::span<Timeline> all = timelines();
    const auto found = std::ranges::find_if(all, [&](const Timeline& each) { return each.stream == stream; });
    return found != all.end() ? &*found : nullptr;
}

Timeline& PendingWork::timeline_of(CUstream stream) noexcept {
    Timeline* own = timeline_only_of(is_implicit(stream) ? CU_STREAM_LEGACY : stream);
    return own != nullptr ? *own : timelines_[foreign_timeline];
}

void PendingWork::begin_capture(CUstream stream) {
    // While the capture lasts, the stream's earlier work can be waited for only through this.
    add_checkpoint(stream);
    const std::lock_guard gate(capture_gate_);
    const std::lock_guard lock(mutex_);
    captured_.push_back(stream);
}

void PendingWork::end_capture(CUstream stream) noexcept {
    const std::lock_guard lock(mutex_);
    std::erase(captured_, stream);
}

bool PendingWork::is_captured(CUstream stream) const noexcept {
    return std::ranges::find(captured_, stream) != captured_.end();
}

std::shared_ptr<Checkpoint> PendingWork::record(CUstream stream) noexcept {
    const Driver& cuda = driver_in_use();
    auto made = std::make_shared<Checkpoint>();
    made->timeline = timeline_only_of(stream);
    made->period = made->timeline != nullptr ? made->timeline->end_period() : 0;
    // Asked twice, since another thread may begin a capture meanwhile, and waiting for a captured event spoils that.
    const bool is_recorded = !is_capturing(stream) && cuda.event_create(&made->event, CU_EVENT_DISABLE_TIMING).ok() &&
                             cuda.event_record(made->event, stream).ok() && !is_capturing(stream);
    return is_recorded ? made : nullptr;
}

bool PendingWork::add_checkpoint(CUstream stream, Ref<Object> kept) noexcept {
    collect();
    const std::shared_ptr<Checkpoint> made = record(stream);
    unsigned long long id = 0;
    if (!made || !driver_in_use().stream_get_id(stream, &id).ok()) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    queued_[id].push_back({made, std::move(kept)});
    return true;
}

std::shared_ptr<Checkpoint> PendingWork::checkpoint_after(Timeline& timeline, Period period) noexcept {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, of_stream] : queued_) {
        if (of_stream.front().checkpoint->timeline == &timeline) {
            const auto earliest =
                std::ranges::find_if(of_stream, [&](const Queued& each) { return each.checkpoint->period >= period; });
            if (earliest != of_stream.end()) {
                return earliest->checkpoint;
            }
        }
    }
    // A stream that is gone or captured got a checkpoint first, which has been reached by now.
    CUstream stream = timeline.stream;
    if (stream == nullptr || period <= timeline.finished) {
        return nullptr;
    }
    if (is_captured(stream)) {
        wait_beside_captures();
        return nullptr;
    }
    std::shared_ptr<Checkpoint> made = record(stream);
    if (!made) {
        wait_for_stream(stream);
    }
    return made;
}

void PendingWork::release_later(Ref<Object> dropped) noexcept {
    if (dropped) {
        const std::lock_guard lock(dropped_mutex_);
        dropped_.push_back(std::move(dropped));
    }
}

void PendingWork::collect() noexcept {
    // Both are destroyed after the locks are released, since what they keep may free memory and so come back here.
    std::vector<Ref<Object>> dropped;
    std::vector<Queued> reached;
    {
        const std::lock_guard lock(dropped_mutex_);
        dropped.swap(dropped_);
    }
    const std::lock_guard lock(mutex_);
    for (auto& [id, of_stream] : queued_) {
        const IncidentalWaits incidental;
        while (!of_stream.empty() && driver_in_use().event_query(of_stream.front().checkpoint->event).ok()) {
            note_reached(*of_stream.front().checkpoint);
            reached.push_back(std::move(of_stream.front()));
            of_stream.pop_front();
        }
    }
    std::erase_if(queued_, [](const auto& entry) { return entry.second.empty(); });
}

Status PendingWork::synchronize(CUstream stream) noexcept {
    Timeline* timeline = timeline_only_of(stream);
    const Period period = timeline != nullptr ? timeline->end_period() : 0;
    const Status status = driver_in_use().stream_synchronize(stream);
    if (status.ok() && timeline != nullptr) {
        timeline->note_finished(period);
    }
    return status;
}

Status PendingWork::synchronize_context() noexcept {
    const std::span<Timeline> all = timelines();
    std::array<Period, most_timelines> periods{};
    std::ranges::transform(all, periods.begin(), &Timeline::end_period);
    const Status status = driver_in_use().ctx_synchronize();
    for (std::size_t i = 0; status.ok() && i < all.size(); ++i) {
        all[i].note_finished(periods[i]);
    }
    return status;
}

void PendingWork::wait() noexcept {
    Checkpoints ends{record(CU_STREAM_LEGACY)};
    {
        const std::lock_guard lock(mutex_);
        for (CUstream stream : streams_) {
            if (!is_captured(stream)) {
                ends.push_back(record(stream));
            }
        }
        for (const auto& [id, of_stream] : queued_) {
            std::ranges::transform(of_stream, std::back_inserter(ends), &Queued::checkpoint);
        }
    }
    for (const std::shared_ptr<Checkpoint>& end : ends) {
        if (end && driver_in_use().event_synchronize(end->event).ok()) {
            note_reached(*end);
        }
    }
    collect();
}

void PendingWork::wait_for_foreign(Period period) noexcept {
    if (period <= timelines_[foreign_timeline].finished) {
        return;
    }
    const std::lock_guard gate(capture_gate_);
    std::unique_lock lock(mutex_);
    const bool knows_of_capture =
        !captured_.empty() || is_capturing(CU_STREAM_LEGACY) || std::ranges::any_of(streams_, is_capturing);
    lock.unlock();
    if (knows_of_capture || !synchronize_context().ok()) {
        wait_beside_captures();
    }
}

void PendingWork::close(bool was_reset) noexcept {
    for (const auto& [id, of_stream] : queued_) {
        for (const Queued& left : of_stream) {
            if (was_reset) {
                left.checkpoint->event = nullptr;
            } else if (left.kept) {
                driver_in_use().event_synchronize(left.checkpoint->event).ignore();
            }
        }
    }
    queued_.clear();
}

} // namespace cubind::detail
