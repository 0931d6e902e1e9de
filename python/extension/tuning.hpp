#pragma once

// `cubind.tune` is the runtime's search. Python's launches take no queue, so while a candidate's callback runs, the
// launches of its thread go to that candidate in place of a stream.

#include "arrays.hpp"

#include <cubind/queue.hpp>

namespace cubind::python {

/// The candidate whose callback is running.
class Candidate {
public:
    /// Null unless this thread is inside a callback. The GIL must be held.
    [[nodiscard]] static Candidate* current() noexcept { return running != 0 ? of_this_thread : nullptr; }

    /// `keepers` last until the search is over.
    Candidate(const Queue& queue, const StreamRef& stream, int device, std::vector<nb::object>& keepers) noexcept;
    Candidate(const Candidate&) = delete;
    Candidate& operator=(const Candidate&) = delete;
    ~Candidate();

    /// The queue for a launch whose arrays are ready on `ready_on`. They stay alive, since the work runs after the
    /// callback has returned.
    [[nodiscard]] const Queue& queue_for(Arrays& arrays, const StreamRef& ready_on);

private:
    /// In all threads. It spares other launches the cost of a thread's variable.
    static inline std::size_t running = 0;
    static inline thread_local Candidate* of_this_thread = nullptr;

    const Queue& queue_;
    StreamRef stream_;
    int device_;
    std::vector<nb::object>& keepers_;
    Candidate* outer_;
};

/// Adds the function `tune`.
void define_tuning(nb::module_& core);

} // namespace cubind::python
