// Refuses a launch whose borrowed memory the device cannot reach. Owned memory is alive, and needs no question.

#include "debug/observer.hpp"
#include "driver/pointers.hpp"
#include "driver/topology.hpp"
#include "launch/call.hpp"
#include "work/active_capture.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace cubind::detail {
namespace {

/// Writes the byte to a pipe, which gives an error where reading it directly would crash. That tells the host's memory
/// from freed device memory, whose addresses the driver leaves reserved or unmapped.
bool host_can_read(std::uintptr_t address) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return true;
    }
    // Not `write`, which sanitizers would report.
    const bool can = syscall(SYS_write, ends[1], address, 1) == 1 || errno != EFAULT;
    close(ends[0]);
    close(ends[1]);
    return can;
}

/// What is wrong with an address, or nothing.
std::string_view flaw_of(const Device& device, std::uintptr_t address) {
    if (residence_of(address) != Residence::Pageable) {
        return {};
    }
    if (!host_can_read(address)) {
        return "memory that was freed, or never allocated";
    }
    return device.attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0
               ? ""
               : "host memory, which this device cannot reach; use DeviceMemory or PinnedMemory";
}

bool points_to_function(const ParameterInfo& parameter) {
    return parameter.id.is_pointer && parameter.id.name.ends_with(')');
}

/// Until a graph runs, the driver knows no more of the memory that it allocates than of memory that was freed.
bool may_use_graph_memory(const Queue& queue, const Device& device) {
    // A condition's body, and foreign work in it, are recorded apart from the capture that the thread has open.
    if (const Sink* sink = Access::sink(queue)) {
        CUgraph graph = sink->native_graph();
        return graph != nullptr ? owns_memory(graph) : ActiveCapture::owns_memory_on_this_thread();
    }
    CUgraph captured = capture_info(stream_on(device, Access::stream(queue))).graph;
    return captured != nullptr && (owns_memory(captured) || ActiveCapture::owns_memory_on_this_thread());
}

/// What is wrong with one argument of a launch, or nothing.
std::string flaw_of_argument(const Call& call, std::size_t index) {
    const Kernel& kernel = call.kernel;
    const Argument& argument = call.arguments[index];
    if (argument.owner != nullptr || argument.start == 0 || argument.extent == 0 ||
        points_to_function(kernel.info().parameters[index])) {
        return {};
    }
    const std::string_view flaw = flaw_of(kernel.device(), argument.start);
    if (!flaw.empty() && !(call.may_be_end(index) && flaw_of(kernel.device(), argument.start - 1).empty())) {
        return concat(kernel.parameter_label(index), " points to ", flaw);
    }
    if (argument.extent != Use::unbounded && !flaw_of(kernel.device(), argument.start + argument.extent - 1).empty()) {
        return concat("the span for ", kernel.parameter_label(index), " ends outside the device's memory");
    }
    return {};
}

class AddressChecker final : public Observer {
    GraphNode submit(const Queue& queue, const Work& work, const Rest& rest) const override {
        if (work.is(Operation::Kind::Kernel) && !Call(work).is_empty()) {
            check_arguments(queue, work);
        }
        return rest.submit(queue, work);
    }

    static void check_arguments(const Queue& queue, const Work& work) {
        const ContextGuard guard(work.device);
        const Call call(work);
        for (std::size_t i = 0; i < std::min(call.arguments.size(), call.kernel.info().parameters.size()); ++i) {
            const std::string flaw = flaw_of_argument(call, i);
            if (!flaw.empty() && !may_use_graph_memory(queue, work.device)) {
                fail(ErrorCode::InvalidArgument, "cannot ", call.kernel.describe(work), ": ", flaw);
            }
        }
    }
};

} // namespace

const Observer& address_checker() noexcept {
    static constexpr AddressChecker checker;
    return checker;
}

} // namespace cubind::detail
