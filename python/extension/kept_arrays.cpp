#include "kept_arrays.hpp"

#include "context/context_guard.hpp"
#include "context/context_state.hpp"
#include "driver/graph_lifetime.hpp"
#include "driver/stream_status.hpp"

#include <cubind/context.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

namespace cubind::python {
namespace {

/// The end of some work on a stream.
struct Recorded {
    Event event;
    int device;
};

/// Making and destroying an event costs as much as recording it, so they are used again.
std::vector<Event>& spare_events(int device) {
    static auto* const spare = new std::map<int, std::vector<Event>>;
    return (*spare)[device];
}

/// Returns whether the work has finished, and then takes the event.
bool try_to_end(Recorded& work) {
    try {
        if (!work.event.is_done()) {
            return false;
        }
    } catch (const Error&) {
        // The context is lost, or this is a forked child or a host function, where nothing may be freed.
        return false;
    }
    spare_events(work.device).push_back(std::move(work.event));
    return true;
}

bool try_to_end(const std::weak_ptr<void>& graph) {
    return graph.expired();
}

/// Arrays, each group with the `End` that shows when they may go.
template <class End>
class KeptArrays {
public:
    void add(std::vector<nb::object> arrays, End end) { groups_.push_back({std::move(arrays), std::move(end)}); }

    [[nodiscard]] bool empty() const noexcept { return groups_.empty(); }

    /// It stops when it has met so many groups that have to stay.
    void release_finished(std::size_t patience) {
        for (std::size_t left = groups_.size(); left > 0 && patience > 0 && !groups_.empty(); --left) {
            // It leaves the queue first, since dropping an array runs Python code, which may get here again.
            Group group = std::move(groups_.front());
            groups_.pop_front();
            if (!try_to_end(group.end)) {
                groups_.push_back(std::move(group));
                --patience;
            }
        }
    }

private:
    struct Group {
        std::vector<nb::object> arrays;
        End end;
    };

    std::deque<Group> groups_;
};

/// The arrays of the latest launches on one stream, which share an event.
struct Batch {
    const Context* context;
    NamedStream stream;
    /// Of a stream with no owner, whose handle may come to mean another stream.
    unsigned long long id;
    std::optional<Event> event{};
    std::vector<nb::object> arrays{};
    std::vector<std::uintptr_t> addresses{};

    /// Makes the event mark the stream's work so far.
    void record() {
        if (!event) {
            std::vector<Event>& spare = spare_events(context->device().ordinal);
            if (spare.empty()) {
                spare.push_back(Event::create(*context));
            }
            event = std::move(spare.back());
            spare.pop_back();
        }
        detail::check(detail::driver().event_record(event->native_handle(), stream.handle), "record an event");
    }

    /// For a stream with an owner. Returns false if that cannot be done now.
    bool try_to_record(bool asks_stream) {
        try {
            const detail::ContextGuard guard(*detail::Access::state(*context).device);
            if (detail::capture_info(stream.handle).status != CU_STREAM_CAPTURE_STATUS_NONE) {
                return false;
            }
            if (!asks_stream || !detail::driver().stream_query(stream.handle).ok()) {
                record();
            }
            return true;
        } catch (const Error&) {
            return false;
        }
    }
};

/// Batches end after so many launches or bytes. Kernels on more bytes take longer than an event does.
constexpr std::size_t most_launches = 32;
constexpr std::size_t most_bytes = std::size_t{1} << 20U;

struct Kept {
    std::vector<Batch> batches;
    /// What has been added since the batches were last ended.
    std::size_t launches = 0;
    std::size_t bytes = 0;
    KeptArrays<Recorded> for_streams;
    /// Graphs have a queue of their own, since they last long and would delay the release of the others.
    KeptArrays<std::weak_ptr<void>> for_graphs;
};

/// Null until something is kept. Never destroyed, since the interpreter is gone by then.
Kept* kept = nullptr;

constexpr std::size_t look_at_all = ~std::size_t{0};

void release_finished(std::size_t patience) {
    if (kept == nullptr || (kept->batches.empty() && kept->for_streams.empty() && kept->for_graphs.empty())) {
        return;
    }
    kept->launches = kept->bytes = 0;
    for (Batch& batch : std::exchange(kept->batches, {})) {
        // An event that is recorded only now would not be done yet, even on a stream that is idle.
        if (batch.stream.owner && !batch.try_to_record(patience == look_at_all)) {
            kept->batches.push_back(std::move(batch));
        } else if (batch.event) {
            kept->for_streams.add(std::move(batch.arrays), {std::move(*batch.event), batch.context->device().ordinal});
        }
    }
    kept->for_streams.release_finished(patience);
    kept->for_graphs.release_finished(patience);
}

Kept& start_keeping() {
    if (kept == nullptr) {
        kept = new Kept;
        const auto on_collection = [](nb::handle /*phase*/, const nb::dict& details) {
            constexpr int full_collection = 2;
            release_finished(nb::cast<int>(details["generation"]) == full_collection ? look_at_all : 1);
        };
        nb::module_::import_("gc").attr("callbacks").attr("append")(nb::cpp_function(on_collection));
    }
    return *kept;
}

/// Adds a launch to its stream's batch if `accept(batch)` returns true, which must run no Python code.
template <class Accept>
bool with_batch(const Context& context, const NamedStream& stream, const Accept& accept) {
    Kept& all = start_keeping();
    CUstream handle = stream.handle != nullptr ? stream.handle : CU_STREAM_LEGACY;
    nb::handle owner = stream.owner;
    std::optional<detail::ContextGuard> guard;
    if (detail::is_implicit(handle)) {
        guard.emplace(*detail::Access::state(context).device);
        owner = nb::handle();
    }
    unsigned long long id = 0;
    if (!owner) {
        detail::check(detail::driver().stream_get_id(handle, &id), "identify a stream");
    }
    auto batch = std::ranges::find_if(all.batches, [&](const Batch& each) {
        return each.stream.handle == handle && each.stream.owner.is(owner) && each.id == id && each.context == &context;
    });
    if (batch == all.batches.end()) {
        batch = all.batches.insert(batch, Batch{&context, {handle, nb::borrow(owner)}, id});
    }
    if (!accept(*batch)) {
        return false;
    }
    // A stream with no owner may be destroyed as soon as the call returns.
    if (!owner) {
        batch->record();
    }
    if (++all.launches >= most_launches || all.bytes >= most_bytes) {
        release_finished(4);
    }
    return true;
}

} // namespace

void keep_arrays(std::span<nb::object> arrays, std::span<const std::uintptr_t> addresses, std::size_t bytes,
                 const Context& context, const NamedStream& stream) {
    with_batch(context, stream, [&](Batch& batch) {
        std::ranges::move(arrays, std::back_inserter(batch.arrays));
        batch.addresses.insert(batch.addresses.end(), addresses.begin(), addresses.end());
        kept->bytes += std::min(bytes, most_bytes);
        return true;
    });
}

bool keep_again(std::span<const std::uintptr_t> addresses, const Context& context, const NamedStream& stream) {
    return with_batch(context, stream, [&](const Batch& batch) {
        return std::ranges::all_of(
            addresses, [&](std::uintptr_t address) { return std::ranges::count(batch.addresses, address) != 0; });
    });
}

void keep_arrays(std::span<nb::object> arrays, CUgraph_st* graph) {
    if (!arrays.empty()) {
        start_keeping().for_graphs.add({arrays.begin(), arrays.end()},
                                       detail::lifetime_of(graph, "tie arrays to the captured graph"));
    }
}

void release_some_finished_arrays() {
    release_finished(1);
}

void release_all_finished_arrays() {
    release_finished(look_at_all);
}

} // namespace cubind::python
