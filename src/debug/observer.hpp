#pragma once

#include "work/observed.hpp"

namespace cubind::detail {

/// What is left to do for some work: the modes that come after one, and then the queueing itself.
class Rest {
public:
    explicit Rest(const CallableRef<CUstream>* queue_on = nullptr, std::size_t first_mode = 0) noexcept
        : queue_on_(queue_on), first_mode_(first_mode) {}

    GraphNode submit(const Queue& queue, const Work& work) const;
    void run(const StreamWork& work) const;

private:
    const CallableRef<CUstream>* queue_on_;
    std::size_t first_mode_;
};

/// One mode of `CUBIND_DEBUG`, which sees all work while it is on, and passes it to `rest`. A new mode is a subclass,
/// and a row of the table in `observer.cpp`. Any thread may call it, and what it throws reaches the caller who gave the
/// work.
class Observer {
public:
    /// Around work for any queue.
    virtual GraphNode submit(const Queue& queue, const Work& work, const Rest& rest) const {
        return rest.submit(queue, work);
    }

    /// Around what goes to a stream that cubind is not capturing, with the context current.
    virtual void run(const StreamWork& work, const Rest& rest) const { rest.run(work); }

protected:
    ~Observer() = default;
};

/// Refuses a launch whose borrowed memory the device cannot reach.
[[nodiscard]] const Observer& address_checker() noexcept;
/// Refuses work that nothing orders with other work on the same memory.
[[nodiscard]] const Observer& race_finder() noexcept;
/// Finds the kernel that first leaves a NaN or an infinity in a buffer.
[[nodiscard]] const Observer& nan_finder() noexcept;

/// Calls `report_finding` for what was found in work that is queued already, since a program may never wait through
/// cubind. The stream must not be one that is being captured.
void report_earlier_finding(const StreamWork& work);

} // namespace cubind::detail
