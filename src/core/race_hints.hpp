#pragma once

// What the rest of the runtime tells `CUBIND_DEBUG=races`, which is in `debug/`. That mode takes every wait that
// reaches the driver as ordering work, unless it is told otherwise here.

#include "core/process.hpp"

#include <utility>

namespace cubind::detail {

/// Sets a flag of this thread while it lives.
template <bool ThreadState::* flag>
class ThreadFlag {
public:
    explicit ThreadFlag(bool value = true) noexcept
        : flag_(this_thread().*flag), before_(std::exchange(flag_, value)) {}
    ThreadFlag(const ThreadFlag&) = delete;
    ThreadFlag& operator=(const ThreadFlag&) = delete;
    ~ThreadFlag() { flag_ = before_; }

private:
    bool& flag_;
    bool before_;
};

/// Around waits that a program cannot count on: those of a debug mode, and asking whether work happens to be done. They
/// must not hide a missing wait.
using IncidentalWaits = ThreadFlag<&ThreadState::has_incidental_waits>;

/// Around driver calls that the mode knows of already, and must not take for those of other code.
using OwnCalls = ThreadFlag<&ThreadState::makes_own_calls>;

/// Call it where a wait is left out because an incidental one has shown the work to be done.
void rely_on_incidental_waits() noexcept;

inline void note_other_code() noexcept {
    if (!process().has_other_code.load(std::memory_order_relaxed)) {
        process().has_other_code = true;
    }
}

/// Turns the mode's view of the driver's calls on or off.
void watch_for_races(bool is_on);

} // namespace cubind::detail
