#include "launch/launch.hpp"

#include "check/checked_kernel.hpp"
#include "context/context_guard.hpp"

#include <memory_resource>

namespace cubind::detail {
namespace {

/// Whoever captures the stream.
bool goes_into_graph(const Queue& queue, const Device& device) {
    if (Access::sink(queue) != nullptr) {
        return true;
    }
    const ContextGuard guard(device);
    return capture_info(stream_on(device, Access::stream(queue))).status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// Adds the ranges of the spans inside structs.
void add_spans(const KernelInfo& info, std::span<const Argument> arguments, std::pmr::vector<FieldUse>& fields) {
    for (std::size_t i = 0; i < std::min(arguments.size(), info.parameters.size()); ++i) {
        for (const FieldInfo& field : info.parameters[i].fields) {
            std::array<std::size_t, 2> span{};
            if (field.is_span && field.offset + sizeof span <= arguments[i].size) {
                std::memcpy(&span, static_cast<const std::byte*>(arguments[i].address) + field.offset, sizeof span);
                const bool is_sized = field.element_size != 0 || span[1] == 0;
                fields.push_back(
                    {i,
                     field.offset,
                     {nullptr, span[0], is_sized ? span[1] * field.element_size : Use::unbounded, !field.is_const}});
            }
        }
    }
}

[[gnu::noinline]] GraphNode submit_adjusted(const Queue& queue, Kernel& kernel, const LaunchConfig& config,
                                            std::span<const Argument> given, std::span<const FieldUse> given_fields) {
    std::array<std::byte, 4096> room; // Enough that most launches allocate nothing.
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    std::pmr::vector<Argument> arguments(&memory);
    arguments.reserve(given.size() + 1);
    for (const Argument& argument : given) {
        const bool writes = kernel.writes(arguments.size(), argument.writes);
        arguments.emplace_back(argument).writes = writes;
    }
    std::pmr::vector<FieldUse> fields(given_fields.begin(), given_fields.end(), &memory);
    add_spans(kernel.info(), given, fields);
    if (const CheckedKernel* checked = kernel.checked) {
        auto* limits = static_cast<std::byte*>(memory.allocate(checked->limits_size()));
        checked->write_limits(limits, given, fields, checked->uses_table() && goes_into_graph(queue, kernel.device()));
        arguments.emplace_back(limits, checked->limits_size(), Use{});
    }
    const LaunchConfig fitting = with_fitting_options(config, kernel);
    Work work = launch_of(*kernel.launched, fitting, arguments);
    work.fields = fields;
    return submit(queue, work);
}

} // namespace

[[gnu::noinline]] GraphNode submit_as_work(const Queue& queue, Kernel& kernel, const LaunchConfig& config,
                                           std::span<const Argument> given, std::span<const FieldUse> fields) {
    const Sink* sink = Access::sink(queue);
    const bool lists_fields =
        kernel.info().follows_only_spans || (!fields.empty() && sink != nullptr) ||
        (kernel.info().may_follow_pointers && (is_observed() || (sink != nullptr && sink->reads_fields())));
    const bool waits = kernel.facts().waits;
    const bool fits = kernel.checked == nullptr && !lists_fields && (waits || !config.dependent_launch) &&
                      kernel.has_directions_of(given);
    return fits ? submit(queue, launch_of(kernel, config, given))
                : submit_adjusted(queue, kernel, config, given, fields);
}

} // namespace cubind::detail
