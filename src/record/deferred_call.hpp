#pragma once

// A library call that a log keeps as a call, without capturing it, for a run that may be launched directly.

#include "record/work_log.hpp"

namespace cubind::detail {

/// The work must be a `ForeignOperation`'s that `can_be_deferred`.
void append_deferred(WorkLog& log, const Work& work);

/// Whether an entry's work was logged by `append_deferred`. Such work can only run on a stream.
[[nodiscard]] bool is_deferred(const Work& work) noexcept;

/// Calls `take` with the foreign work that a deferred call stands for.
void as_foreign_work(const Work& deferred, CallableRef<const Work&> take);

} // namespace cubind::detail
