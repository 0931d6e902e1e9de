#pragma once

#include "debug/history.hpp"

namespace cubind::detail {

/// The `History` of the process's streams. It is told of each driver call that orders work, after that has succeeded.
/// Any thread may call it. A stream's handle must not be null, and what goes to one that is being captured is ignored.
///
/// Wherever it is in doubt it takes more work as ordered, which can hide a race but cannot make one up.
class StreamHistory {
public:
    void clear();

    /// Adds the work, unless it races. Under `CUBIND_DEBUG=continue` it adds that too.
    /// `last_launch` is for an executable graph, whose launches the driver runs one after another on any streams.
    [[nodiscard]] std::optional<Error> add(CUstream stream, Footprints work, Moment* last_launch = nullptr);
    /// For work that was added, and that the driver then refused.
    void withdraw(CUstream stream, Footprints work);
    /// For work whose memory is not known. It still orders a blocking stream with the default one.
    void add_unknown_work(CUstream stream) { static_cast<void>(add(stream, {})); }

    void record(CUevent event, CUstream stream);
    void wait(CUstream stream, CUevent event);
    void forget(CUevent event);
    /// For memory that is given out anew.
    void forget(const ByteSpan& bytes);

    /// The host has waited for these. A null context is the current one.
    void finish(CUstream stream);
    void finish(CUevent event);
    void finish(CUcontext context);
    void finish_all();
    void rely_on_incidental_waits();

private:
    struct Stream {
        /// The default stream and the blocking ones of its context wait for each other's work.
        enum class Kind : std::uint8_t { Default, PerThread, Blocking, NonBlocking };

        Kind kind;
        CUcontext context;
    };

    /// The lane of a stream that is about to be given something, or none if it is being captured.
    [[nodiscard]] std::optional<LaneId> enter(CUstream stream);
    [[nodiscard]] const Stream& stream_of(LaneId lane, CUstream stream);
    [[nodiscard]] std::string name_of(LaneId lane) const;

    std::mutex mutex_;
    History history_;
    std::map<LaneId, Stream> streams_;
    std::map<CUevent, Moment> events_;
};

} // namespace cubind::detail
