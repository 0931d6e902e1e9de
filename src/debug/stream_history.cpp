#include "debug/stream_history.hpp"

namespace cubind::detail {
namespace {

/// Past this many, the half that has been idle longest counts as finished.
constexpr std::size_t most_streams = 256;

CUcontext current_context() {
    CUcontext context = nullptr;
    driver_in_use().ctx_get_current(&context).ignore();
    return context;
}

/// The driver's id, which unlike a handle is never reused. The implicit handles name a stream of each context, or of
/// each context and thread.
std::optional<LaneId> lane_of(CUstream stream) {
    if (is_capturing(stream)) {
        return std::nullopt;
    }
    if (is_implicit(stream)) {
        const std::uint64_t thread = stream == CU_STREAM_PER_THREAD ? this_thread_id() : 0;
        return (reinterpret_cast<std::uintptr_t>(current_context()) + thread * 0x9e3779b97f4a7c15U) | 1ULL << 63U;
    }
    unsigned long long id = 0;
    return driver_in_use().stream_get_id(stream, &id).ok() ? std::optional<LaneId>(id) : std::nullopt;
}

bool is_incidental() {
    return this_thread().has_incidental_waits;
}

} // namespace

void StreamHistory::clear() {
    const std::lock_guard lock(mutex_);
    history_ = {};
    streams_.clear();
    events_.clear();
}

const StreamHistory::Stream& StreamHistory::stream_of(LaneId lane, CUstream stream) {
    if (const auto known = streams_.find(lane); known != streams_.end()) {
        return known->second;
    }
    if (streams_.size() == most_streams) {
        std::multimap<std::uint64_t, LaneId> by_age;
        for (const auto& [id, each] : streams_) {
            by_age.emplace(history_.now(id).tick, id);
        }
        for (auto oldest = by_age.begin(); streams_.size() > most_streams / 2; ++oldest) {
            history_.drop(oldest->second);
            streams_.erase(oldest->second);
        }
    }
    if (is_implicit(stream)) {
        const Stream::Kind kind = stream == CU_STREAM_LEGACY ? Stream::Kind::Default : Stream::Kind::PerThread;
        return streams_[lane] = {kind, current_context()};
    }
    unsigned flags = 0;
    CUcontext context = nullptr;
    driver_in_use().stream_get_flags(stream, &flags).ignore();
    driver_in_use().stream_get_ctx(stream, &context).ignore();
    const bool blocks = (flags & CU_STREAM_NON_BLOCKING) == 0;
    return streams_[lane] = {blocks ? Stream::Kind::Blocking : Stream::Kind::NonBlocking, context};
}

std::optional<LaneId> StreamHistory::enter(CUstream stream) {
    const std::optional<LaneId> lane = lane_of(stream);
    if (!lane) {
        return std::nullopt;
    }
    if (const Stream& own = stream_of(*lane, stream); own.kind != Stream::Kind::NonBlocking) {
        for (const auto& [id, other] : streams_) {
            if (other.context == own.context && other.kind != Stream::Kind::NonBlocking &&
                (own.kind == Stream::Kind::Default || other.kind == Stream::Kind::Default)) {
                history_.follow(*lane, history_.now(id));
            }
        }
    }
    return lane;
}

std::string StreamHistory::name_of(LaneId lane) const {
    const Stream::Kind kind = streams_.at(lane).kind;
    if (kind == Stream::Kind::Default || kind == Stream::Kind::PerThread) {
        return kind == Stream::Kind::Default ? "the default stream" : "a per-thread stream";
    }
    return concat("stream ", lane);
}

std::optional<Error> StreamHistory::add(CUstream stream, Footprints work, Moment* last_launch) {
    const std::lock_guard lock(mutex_);
    const std::optional<LaneId> lane = enter(stream);
    if (!lane) {
        return std::nullopt;
    }
    if (last_launch != nullptr) {
        history_.follow(*lane, *last_launch);
    }
    const std::optional<Race> race = work.empty() ? std::nullopt : history_.find_race(*lane, work);
    if (!work.empty() && (!race || is_observed(Watch::Continue))) {
        history_.add(*lane, work);
    }
    if (last_launch != nullptr) {
        *last_launch = history_.now(*lane);
    }
    if (!race) {
        return std::nullopt;
    }
    const std::string earlier = name_of(race->earlier_lane);
    const std::string later = name_of(*lane);
    return race->error("on " + earlier, concat(last_launch != nullptr ? "in a graph on " : "on ", later),
                       concat("Nothing orders the two: make ", later, " wait for an event that is recorded on ",
                              earlier, " after the first"));
}

void StreamHistory::withdraw(CUstream stream, Footprints work) {
    const std::lock_guard lock(mutex_);
    const std::optional<LaneId> lane = lane_of(stream);
    for (const std::shared_ptr<const Footprint>& footprint : work) {
        std::ranges::for_each(footprint->touches, [&](const Touch& touch) { history_.forget(touch.bytes, lane); });
    }
}

void StreamHistory::record(CUevent event, CUstream stream) {
    const std::lock_guard lock(mutex_);
    if (const std::optional<LaneId> lane = enter(stream)) {
        events_[event] = history_.now(*lane);
    }
}

void StreamHistory::wait(CUstream stream, CUevent event) {
    const std::lock_guard lock(mutex_);
    const std::optional<LaneId> lane = enter(stream);
    if (const auto known = events_.find(event); lane && known != events_.end()) {
        history_.follow(*lane, known->second);
    }
}

void StreamHistory::forget(CUevent event) {
    const std::lock_guard lock(mutex_);
    events_.erase(event);
}

void StreamHistory::forget(const ByteSpan& bytes) {
    const std::lock_guard lock(mutex_);
    history_.forget(bytes);
}

void StreamHistory::finish(CUstream stream) {
    const std::lock_guard lock(mutex_);
    if (const std::optional<LaneId> lane = enter(stream)) {
        history_.finish(history_.now(*lane), is_incidental());
    }
}

void StreamHistory::finish(CUevent event) {
    const std::lock_guard lock(mutex_);
    if (const auto known = events_.find(event); known != events_.end()) {
        history_.finish(known->second, is_incidental());
    }
}

void StreamHistory::finish(CUcontext context) {
    context = context != nullptr ? context : current_context();
    const std::lock_guard lock(mutex_);
    for (const auto& [lane, stream] : streams_) {
        if (stream.context == context) {
            history_.finish(history_.now(lane), is_incidental());
        }
    }
}

void StreamHistory::finish_all() {
    const std::lock_guard lock(mutex_);
    for (const auto& [lane, stream] : streams_) {
        history_.finish(history_.now(lane), is_incidental());
    }
}

void StreamHistory::rely_on_incidental_waits() {
    const std::lock_guard lock(mutex_);
    history_.rely_on_incidental_waits();
}

} // namespace cubind::detail
