#include "context/context_state.hpp"

#include <utility>

namespace cubind {
namespace detail {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t most_added_stack = 16 * kibibyte;

const char* name_of_limit(CUlimit which) {
    return which == CU_LIMIT_STACK_SIZE ? "stack" : "heap";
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

std::size_t Device::limit(CUlimit which) const {
    const ContextGuard guard(*this);
    std::size_t bytes = 0;
    check(driver().ctx_get_limit(&bytes, which), "read the ", name_of_limit(which), " limit of device ", ordinal());
    return bytes;
}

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
    const std::size_t wanted = std::min(most_added_stack, free / 8 / threads / kibibyte * kibibyte);
    if (wanted > limit(CU_LIMIT_STACK_SIZE)) {
        // The kernel may well not need it, so it is launched even if there is no room.
        driver().ctx_set_limit(CU_LIMIT_STACK_SIZE, wanted).ignore();
    }
}

void Device::make_room_for_checked_frames() {
    const std::lock_guard lock(stack_mutex);
    const ContextGuard guard(*this);
    const std::size_t programs = limit(CU_LIMIT_STACK_SIZE);
    if (programs == enlarged_stack_) {
        return;
    }
    // Every thread that the device can hold gets this much, so there may not be memory for it.
    std::size_t more = std::min(11 * programs, most_added_stack);
    while (more >= kibibyte && !driver().ctx_set_limit(CU_LIMIT_STACK_SIZE, programs + more).ok()) {
        more /= 2;
    }
    enlarged_stack_ = limit(CU_LIMIT_STACK_SIZE);
}

} // namespace detail

using detail::Access;

std::size_t Context::stack_limit() const {
    return Access::state(*this).device->limit(CU_LIMIT_STACK_SIZE);
}

void Context::set_stack_limit(std::size_t bytes) const {
    detail::Device& its_device = *Access::state(*this).device;
    const std::lock_guard lock(its_device.stack_mutex);
    detail::set_limit(its_device, CU_LIMIT_STACK_SIZE, bytes);
    its_device.has_chosen_stack = true;
}

std::size_t Context::heap_limit() const {
    return Access::state(*this).device->limit(CU_LIMIT_MALLOC_HEAP_SIZE);
}

void Context::set_heap_limit(std::size_t bytes) const {
    detail::set_limit(*Access::state(*this).device, CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
}

} // namespace cubind
