#include "context/context_state.hpp"

#include <utility>

namespace cubind {
namespace detail {
namespace {

const char* name_of_limit(CUlimit which) {
    return which == CU_LIMIT_STACK_SIZE ? "stack" : "heap";
}

std::size_t limit_of(const Device& device, CUlimit which) {
    const ContextGuard guard(device);
    std::size_t bytes = 0;
    check(driver().ctx_get_limit(&bytes, which), "read the ", name_of_limit(which), " limit of device ",
          device.ordinal());
    return bytes;
}

void set_limit(Device& device, CUlimit which, std::size_t bytes) {
    const std::string action = concat("set the ", name_of_limit(which), " limit of device ", device.ordinal());
    const ContextGuard guard(device);
    const Status status = driver().ctx_set_limit(which, bytes);
    if (status.result == CUDA_ERROR_INVALID_VALUE) {
        fail(ErrorCode::InvalidArgument, "cannot ", action, " to ", bytes, " bytes: ",
             which == CU_LIMIT_STACK_SIZE ? "a thread's stack can be a little under 512 KiB at most"
                                          : "it is fixed once a kernel that calls malloc has run, so set it first");
    }
    check(status, action, " to ", bytes, " bytes");
}

} // namespace

void Device::make_room_for_recursion() {
    const std::lock_guard lock(stack_mutex);
    process().has_recursion = true;
    if (std::exchange(has_chosen_stack, true)) {
        return;
    }
    const ContextGuard guard(*this);
    std::size_t free = 0;
    std::size_t total = 0;
    check(driver().mem_get_info(&free, &total), "read the memory use of device ", ordinal());
    // The driver sets a stack aside for every thread that the device can run at once.
    const auto threads = static_cast<std::size_t>(info_.multiprocessors) *
                         static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR));
    constexpr std::size_t kibibyte = 1024;
    const std::size_t wanted = std::min(16 * kibibyte, free / 8 / threads / kibibyte * kibibyte);
    if (wanted > limit_of(*this, CU_LIMIT_STACK_SIZE)) {
        // The kernel may well not need it, so it is launched even if there is no room.
        driver().ctx_set_limit(CU_LIMIT_STACK_SIZE, wanted).ignore();
    }
}

} // namespace detail

using detail::Access;

std::size_t Context::stack_limit() const {
    return detail::limit_of(*Access::state(*this).device, CU_LIMIT_STACK_SIZE);
}

void Context::set_stack_limit(std::size_t bytes) const {
    detail::Device& its_device = *Access::state(*this).device;
    const std::lock_guard lock(its_device.stack_mutex);
    detail::set_limit(its_device, CU_LIMIT_STACK_SIZE, bytes);
    its_device.has_chosen_stack = true;
}

std::size_t Context::heap_limit() const {
    return detail::limit_of(*Access::state(*this).device, CU_LIMIT_MALLOC_HEAP_SIZE);
}

void Context::set_heap_limit(std::size_t bytes) const {
    detail::set_limit(*Access::state(*this).device, CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
}

} // namespace cubind
