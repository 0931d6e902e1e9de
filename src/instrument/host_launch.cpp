#include "instrument/host_launch.hpp"

#include "check/known_memory.hpp"
#include "instrument/reporting.hpp"
#include "launch/launch.hpp"

#include <memory_resource>

namespace cubind::detail {
namespace {

/// cubind takes an empty grid, and opts in to shared memory by itself. The CUDA runtime does neither.
bool runtime_refuses(const HostLaunch& launch, const HostKernel& found) {
    int allowed = 0;
    if (launch.config.shared_bytes != 0) {
        driver().func_get_attribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, found.plain).ignore();
    }
    return is_empty(launch.config) || launch.config.shared_bytes > static_cast<std::size_t>(allowed);
}

const std::byte* buffer_in(void** extra) noexcept {
    for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            return static_cast<const std::byte*>(extra[1]);
        }
    }
    return nullptr;
}

/// Throws `OutOfBounds` if some thread is sure to leave the object that a pointer is for, or its shared memory.
void check_lengths(Kernel& kernel, const LaunchConfig& config, std::span<const Argument> given,
                   std::pmr::memory_resource& memory) {
    PassedLaunches& passed = kernel.passed_launches();
    CheckKey key = passed.key_of_numbers(config, given);
    std::pmr::vector<Argument> arguments(given.begin(), given.end(), &memory);
    std::pmr::vector<FieldUse> fields(&memory);
    for (const Reach& reach : kernel.facts().reaches) {
        const auto is_its = [&](const FieldUse& each) {
            return each.parameter == reach.parameter && each.offset == reach.field;
        };
        if (reach.memory != Reach::Memory::Argument || reach.parameter >= given.size() ||
            std::ranges::any_of(fields, is_its)) {
            continue;
        }
        const std::uintptr_t pointer = word_at(given[reach.parameter], reach.field);
        const ByteRange object = known_memory().range_for(pointer);
        const bool is_known = object.has(pointer) && object.size != checking::any_size;
        const Use use{nullptr, pointer, is_known ? object.end() - pointer : Use::unbounded};
        fields.push_back({reach.parameter, reach.field, use});
        PassedLaunches::add_range(key, use);
        if (reach.field == 0 && arguments[reach.parameter].start != 0) {
            arguments[reach.parameter].extent = use.extent;
        }
    }
    if (passed.has(key)) {
        return;
    }
    const LaunchNumbers numbers{{config.grid.x, config.grid.y, config.grid.z},
                                {config.block.x, config.block.y, config.block.z},
                                config.shared_bytes,
                                arguments};
    if (const std::optional<LengthCheck::Overrun> overrun = kernel.lengths().check(numbers, fields).overrun) {
        const Reach& reach = *overrun->reach;
        const std::uintptr_t pointer =
            reach.memory == Reach::Memory::Argument ? word_at(given[reach.parameter], reach.field) : 0;
        // Behind a pointer into the middle of its object, a negative index may be right.
        if (pointer == 0 || overrun->is_misaligned ||
            !known_memory().range_for(pointer).has(pointer + static_cast<std::uintptr_t>(overrun->offset))) {
            check_launch(kernel, config, arguments, fields, key);
        }
    }
    passed.add(key);
}

/// False if the launch is left to the CUDA runtime.
bool try_to_submit(const HostLaunch& launch, const HostKernel& found, const Queue& queue) {
    Kernel& kernel = *found.kernel;
    const std::span<const ParameterInfo> parameters = kernel.info().parameters;
    const std::byte* buffer = launch.values == nullptr ? buffer_in(launch.extra) : nullptr;
    if (runtime_refuses(launch, found) || (launch.values == nullptr && buffer == nullptr && !parameters.empty())) {
        return false;
    }
    if (found.recurses) {
        kernel.device().make_room_for_checked_frames();
    }
    std::array<std::byte, 4096> room; // Enough that most launches allocate nothing.
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    std::pmr::vector<Argument> arguments(&memory);
    arguments.reserve(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const void* value = buffer != nullptr ? buffer + kernel.parameter_offset(i) : launch.values[i];
        Argument& argument = arguments.emplace_back(value, parameters[i].size, Use{});
        if (const std::uintptr_t pointer = word_at(argument, 0); parameters[i].id.is_pointer && pointer != 0) {
            // Casting const away is no fault, so the code alone says whether it is written.
            static_cast<Use&>(argument) = {nullptr, pointer, Use::unbounded, true};
        }
    }
    try {
        check_lengths(kernel, launch.config, arguments, memory);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::OutOfBounds) {
            throw;
        }
        report(error.what());
    }
    submit_as_work(queue, kernel, launch.config, arguments);
    return true;
}

} // namespace

cudaError_t submit_or(const HostLaunch& launch, const Queue& queue,
                      const std::function<cudaError_t()>& plain) noexcept {
    const HostKernel found = find_host_kernel(launch.function);
    try {
        return found.kernel != nullptr && try_to_submit(launch, found, queue) ? cudaSuccess : plain();
    } catch (const Error& error) {
        const ErrorCode code = error.code();
        if (code == ErrorCode::OutOfBounds || (code == ErrorCode::ContextLost && is_observed(Watch::Sync))) {
            // CUBIND_DEBUG=sync has waited for the launch.
            report(error.what());
            return code == ErrorCode::OutOfBounds ? cudaSuccess : plain();
        }
        if (error.native_code() == 0 && code != ErrorCode::InvalidLaunch && code != ErrorCode::Unsupported &&
            code != ErrorCode::ContextMismatch) {
            report(error.what());
        }
        const cudaError_t status = plain();
        if (status == cudaSuccess) {
            say_unchecked(found.kernel->label(), error.what());
        }
        return status;
    }
}

GraphNode LaunchTaker::take(const Work& work, const Queue& /*queue*/) {
    const Call call(work);
    std::vector<void*> values;
    for (const Argument& argument : call.arguments) {
        values.push_back(const_cast<void*>(argument.address));
    }
    take_(work, call.kernel.prepare(call.config.shared_bytes), values.data());
    return {};
}

} // namespace cubind::detail
