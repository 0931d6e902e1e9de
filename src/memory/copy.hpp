#pragma once

#include "memory/transfers.hpp"

#include <cubind/detail/region.hpp>

namespace cubind::detail {

/// The context of device memory: its owner's, else the queue's, else the one the driver says. For managed memory the
/// queue comes first.
[[nodiscard]] Context context_of(const Region& memory, const Queue& queue);
[[nodiscard]] Use use_of(const Region& region, bool writes);
[[nodiscard]] Residence residence_of(const Region& region);

/// Checks a copy, and returns whether it changes anything.
[[nodiscard]] bool has_effect(const Region& destination, const Region& source);
/// A stream takes no notice of empty work, and a graph gets an empty node for it.
GraphNode submit_nothing(const Queue& queue);

/// A copy that has passed `has_effect`, as work of the device of `context`.
GraphNode copy_on(const Context& context, const Region& destination, const Region& source, const Queue& queue);
/// A pitched copy that has passed its checks. With no queue it has finished when it returns.
GraphNode copy_rows(const Region& destination, const Region& source, const RowLayout& rows, const Queue* queue);
/// A memset, which is one node in a graph.
GraphNode fill_with_pattern(const Region& destination, const FillPattern& pattern, const Queue& queue);
/// Waits for the stream that a blocking call has just given its work to.
void finish(Device& device, CUstream stream);
/// Waits for the stream that a copy from `source` has just been given to.
void finish_download(const Region& source, const StreamRef& stream);

/// The blocking calls, without their refusal to run inside a capture callback.
void copy_now(const Region& destination, const Region& source);
void fill_zero_now(const Region& destination);

} // namespace cubind::detail
