#pragma once

// The way in for every launch of a user's kernel. It is held against what the kernel's code does, and then submitted.

#include "launch/diagnose.hpp"
#include "launch/launch_checks.hpp"
#include "work/memory_order.hpp"

namespace cubind::detail {

/// Submits a launch that has passed its checks, with the arguments' directions and the options that fit its code.
GraphNode submit_as_work(const Queue& queue, Kernel& kernel, const LaunchConfig& config,
                         std::span<const Argument> given, std::span<const FieldUse> fields = {});

/// Whether nothing in the process or about the stream can have a launch recorded, observed or made to wait.
[[nodiscard]] inline bool takes_launches_at_once(const StreamRef& stream, const Device& device,
                                                 bool is_context_current = false) {
    const Process& state = process();
    const ContextState* context = Access::context(stream);
    CUstream native = Access::native(stream);
    return (state.watching.load(std::memory_order_relaxed) | state.captures.load(std::memory_order_relaxed)) == 0 &&
           (state.callbacks.load(std::memory_order_relaxed) == 0 || !InsideCallback::is_active()) &&
           native != nullptr && (!is_implicit(native) || (is_context_current && native == CU_STREAM_LEGACY)) &&
           (context == nullptr || context->device.get() == &device);
}

/// Most launches are of untracked memory on an explicit stream. Those go straight to the driver, with no lock, no
/// current context and no allocation. The rest go through `submit`. The legacy stream counts as explicit if the caller
/// knows that the kernel's context is current.
inline GraphNode submit_launch(const Queue& queue, Kernel& kernel, const LaunchConfig& config,
                               std::span<const Argument> arguments, std::span<const FieldUse> fields = {},
                               bool is_context_current = false) {
    std::array<const void*, 64> values; // Left uninitialised, since clearing it would cost more than all the rest.
    Device& device = kernel.device();
    bool is_direct = arguments.size() <= values.size();
    const PassedLaunches& passed = kernel.passed_launches();
    CheckKey key = passed.key_of_numbers(config, arguments);
    for (std::size_t i = 0; const Argument& argument : arguments) {
        values[i++ % values.size()] = argument.address;
        if (const Allocation* owner = argument.owner; owner != nullptr || argument.start != 0) {
            PassedLaunches::add_range(key, argument);
            is_direct = is_direct && (owner == nullptr || (&owner->device() == &device && !owner->is_tracked()));
        }
    }
    for (const FieldUse& field : fields) {
        key.add(field.parameter << 32U | field.offset);
        PassedLaunches::add_range(key, field.use);
    }
    if (!passed.has(key)) [[unlikely]] {
        check_launch(kernel, config, arguments, fields, key);
    }
    const StreamRef& given = Access::stream(queue);
    if (!is_direct || Access::sink(queue) != nullptr || kernel.checked != nullptr ||
        !takes_launches_at_once(given, device, is_context_current)) {
        return submit_as_work(queue, kernel, config, arguments, fields);
    }

    CUstream stream = Access::native(given);
    if (has_options(config) || is_empty(config) || kernel.declared_shape()) [[unlikely]] {
        kernel.run_on(stream, launch_of(kernel, with_fitting_options(config, kernel), arguments));
    } else if (const Status status = driver().launch_kernel(
                   kernel.prepare(config.shared_bytes), config.grid.x, config.grid.y, config.grid.z, config.block.x,
                   config.block.y, config.block.z, static_cast<unsigned>(config.shared_bytes), stream,
                   const_cast<void**>(values.data()), nullptr);
               !status.ok()) [[unlikely]] {
        throw_refused_on(stream, status, Call(launch_of(kernel, config, arguments)));
    }
    if (const std::uint8_t timeline = Access::timeline(given); timeline > foreign_timeline) {
        const WorkNote note(device.pending.timeline(timeline));
        note.add(kernel.unseen);
        std::ranges::for_each(arguments, [&](const Argument& argument) { note.add(argument); });
    } else {
        note_queued(stream, launch_of(kernel, config, arguments));
    }
    return {};
}

} // namespace cubind::detail
