// cubind waits in many places: for tracked memory, for a call with no stream, before a free. Watching the driver's
// table sees them all, with no code at each.

#include "debug/races.hpp"

namespace cubind::detail {
namespace {

/// Stands in for one member of the table, and calls `note` with the arguments if the driver's function succeeds.
template <auto member, auto note, class... Parameters>
CUresult watched_call(Parameters... arguments) noexcept {
    RaceWatch& watch = race_watch();
    const OwnCalls own;
    const Status status = (watch.plain.*member)(arguments...);
    if (status.ok()) {
        note(watch.streams, arguments...);
    }
    return status.result;
}

CUstream or_default(CUstream stream) {
    return stream != nullptr ? stream : CU_STREAM_LEGACY;
}

constexpr auto note_record = [](StreamHistory& history, CUevent event, CUstream stream, auto... /*flags*/) {
    history.record(event, or_default(stream));
};
constexpr auto note_wait = [](StreamHistory& history, CUstream stream, CUevent event, unsigned /*flags*/) {
    history.wait(or_default(stream), event);
};
constexpr auto note_stream_done = [](StreamHistory& history, CUstream stream) { history.finish(or_default(stream)); };
constexpr auto note_event_done = [](StreamHistory& history, CUevent event) { history.finish(event); };
constexpr auto note_event_gone = [](StreamHistory& history, CUevent event) { history.forget(event); };
constexpr auto note_context_done = [](StreamHistory& history) { history.finish(CUcontext{}); };
/// The driver waits for the device before it frees.
constexpr auto note_free = [](StreamHistory& history, auto /*memory*/) { history.finish_all(); };
/// A pool orders the reuse of its memory in ways that cannot be seen.
constexpr auto note_pooled = [](StreamHistory& history, const CUdeviceptr* address, std::size_t bytes, CUstream) {
    history.forget(ByteSpan{*address, *address + bytes});
};

// cubind leaves no context current, so one that it did not push is a sign of other code, such as the CUDA runtime.
constexpr auto note_push = [](StreamHistory& /*history*/, CUcontext /*context*/) { ++this_thread().pushed_contexts; };
constexpr auto note_pop = [](StreamHistory& /*history*/, CUcontext* /*context*/) { --this_thread().pushed_contexts; };
constexpr auto note_current = [](StreamHistory& /*history*/, const CUcontext* context) {
    if (*context != nullptr && this_thread().pushed_contexts == 0) {
        note_other_code();
    }
};

#define CUBIND_WATCHED_CALLS(X)             \
    X(event_record, note_record)            \
    X(event_record_with_flags, note_record) \
    X(stream_wait_event, note_wait)         \
    X(stream_synchronize, note_stream_done) \
    X(stream_query, note_stream_done)       \
    X(event_synchronize, note_event_done)   \
    X(event_query, note_event_done)         \
    X(event_destroy, note_event_gone)       \
    X(ctx_synchronize, note_context_done)   \
    X(mem_free, note_free)                  \
    X(mem_free_host, note_free)             \
    X(mem_alloc_async, note_pooled)         \
    X(ctx_push, note_push)                  \
    X(ctx_pop, note_pop)                    \
    X(ctx_get_current, note_current)

/// Gives `driver_function` the watched functions too.
CUresult find_watched_call(const char* name, void** function, int version, cuuint64_t flags,
                           CUdriverProcAddressQueryResult* status) {
    const RaceWatch& watch = race_watch();
    const CUresult result = watch.plain.get_proc_address(name, function, version, flags, status);
#define CUBIND_SWAP(member, note)                                                                    \
    if (*function != nullptr && *function == reinterpret_cast<void*>(watch.plain.member.function)) { \
        *function = reinterpret_cast<void*>(watch.watched.member.function);                          \
    }
    CUBIND_WATCHED_CALLS(CUBIND_SWAP)
#undef CUBIND_SWAP
    return result;
}

} // namespace

Driver with_watched_calls(Driver table) {
#define CUBIND_WATCH(member, note) table.member.function = watched_call<&Driver::member, note>;
    CUBIND_WATCHED_CALLS(CUBIND_WATCH)
#undef CUBIND_WATCH
    table.get_proc_address = find_watched_call;
    table.is_watched = true;
    return table;
}

} // namespace cubind::detail
