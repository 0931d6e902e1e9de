#pragma once

#include "record/work_log.hpp"

namespace cubind::detail {

/// Sets a flag for each entry of the log that can be made a dependent launch without changing a result, if it waits
/// only for a kernel that `can_overlap`. `is_for_stream` says that the entries go to a stream one by one.
void find_early_starts(WorkLog& log, bool is_for_stream, std::vector<bool>& may_start_early);

} // namespace cubind::detail
