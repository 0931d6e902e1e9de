#include "work/tracking.hpp"

#include "work/inside_callback.hpp"
#include "work/native_stream.hpp"
#include "work/observed.hpp"

namespace cubind::detail {
namespace {

void wait_on(CUstream stream, const EventState& event) {
    check(driver().stream_wait_event(stream, event.native, 0), "order a use of tracked memory");
}

/// The per-thread handle is another stream in each thread. The legacy stream is ordered with them all.
CUstream for_any_thread(CUstream stream) {
    return is_implicit(stream) ? CU_STREAM_LEGACY : stream;
}

} // namespace

Tracker::Read& Tracker::read_on(Device& device, CUstream stream) {
    // A handle can be reused by a later stream, and the per-thread one names many; an id is unique.
    unsigned long long id = 0;
    check(driver().stream_get_id(stream, &id), "identify a stream");
    auto found = std::find_if(reads_.begin(), reads_.end(), [&](const Read& read) { return read.stream_id == id; });
    // Reusing an event counts as waiting for its read, which would hide races on other memory.
    constexpr std::size_t reads_kept_for_races = 64;
    if (found == reads_.end() && (!is_observed(Watch::Races) || reads_.size() >= reads_kept_for_races)) {
        found = std::find_if(reads_.begin(), reads_.end(), [](const Read& read) { return read.event->is_done(); });
    }
    if (found == reads_.end()) {
        return reads_.emplace_back(Read{id, make_ref<EventState>(device)});
    }
    found->stream_id = id;
    return *found;
}

void Tracker::wait(Device& device, CUstream stream, bool writes) {
    if (!write_) {
        write_ = make_ref<EventState>(device);
    }
    for (const OpenAccess& access : open_) {
        if (access.conflicts_with(stream, writes)) {
            refuse_in_foreign_capture(access.stream, "use tracked memory whose StreamAccess is");
            record(device, access.stream, access.writes);
        }
    }
    wait_on(stream, *write_);
    if (writes) {
        for (const Read& read : reads_) {
            wait_on(stream, *read.event);
        }
    } else {
        read_on(device, stream);
    }
}

const EventState& Tracker::record(Device& device, CUstream stream, bool writes) {
    const EventState& event = writes ? *write_ : *read_on(device, stream).event;
    check(event.record(stream), "track a use of memory");
    return event;
}

void Tracker::note(Device& device, CUstream stream, bool writes) {
    const EventState& event = record(device, stream, writes);
    for (const OpenAccess& access : open_) {
        if (access.conflicts_with(stream, writes)) {
            wait_on(access.stream, event);
        }
    }
}

void Tracker::open_access(CUstream stream, bool writes) {
    open_.push_back({for_any_thread(stream), writes});
}

void Tracker::close_access(CUstream stream, bool writes) noexcept {
    open_.erase(std::find(open_.begin(), open_.end(), OpenAccess{for_any_thread(stream), writes}));
}

void wait_for_uses(CUstream stream, std::span<const Use> uses) {
    refuse_in_foreign_capture(stream, "use tracked memory, which could not be ordered at the graph's launches,");
    // Only the filling of a new allocation gets here on the default stream.
    if (stream != CU_STREAM_LEGACY) {
        InsideCallback::refuse("use tracked memory on another stream");
    }
    for (const Use& use : uses) {
        if (is_tracked(use)) {
            // The driver would queue a copy there, and then refuse to record this device's event after it.
            check_foreign_stream(use.owner->device(), stream);
            use.owner->tracker->wait(use.owner->device(), stream, use.writes);
        }
    }
}

void note_uses(CUstream stream, std::span<const Use> uses) {
    try {
        for (const Use& use : uses) {
            if (is_tracked(use)) {
                use.owner->tracker->note(use.owner->device(), stream, use.writes);
            }
        }
    } catch (const Error&) {
        // The work is queued, and must not be left unordered. Once it has finished it needs no record.
        check(driver().stream_synchronize(stream), "finish a use of tracked memory");
    }
}

} // namespace cubind::detail
