#include "record/overlap.hpp"

#include "launch/call.hpp"

namespace cubind::detail {

void find_early_starts(WorkLog& log, bool is_for_stream, std::vector<bool>& may_start_early) {
    may_start_early.assign(log.size(), false);
    // A dependent launch that touches memory before its wait counts on the last ordinary launch to have started only
    // after all earlier work. So that launch has to stay ordinary. On a stream, such a launch may come after the log.
    bool is_counted_on = is_for_stream;
    for (std::size_t i = log.size(); i-- > 0;) {
        if (is_for_stream && is_counted_on && log.is_launch(i) && is_empty(log.work(i).config)) {
            continue; // A stream gets nothing for it.
        }
        const NodeSignature signature = log.signature(i);
        const bool can_overlap = log.is_launch(i) && static_cast<const Kernel*>(signature.operation)->can_overlap;
        may_start_early[i] = can_overlap && !is_counted_on && !signature.options.cooperative;
        is_counted_on = signature.options.dependent_launch && (is_counted_on || !can_overlap);
    }
}

} // namespace cubind::detail
