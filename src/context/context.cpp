#include "context/context_state.hpp"
#include "core/registry.hpp"

namespace cubind {
namespace detail {

ContextState::ContextState(Device& its_device, Profile its_profile)
    : device(&its_device), profile(std::move(its_profile)) {}

ContextState::~ContextState() {
    process().contexts.get().remove(this);
}

ContextState::Slot& ContextState::find_slot(const std::string& key) {
    const std::lock_guard lock(slots_mutex_);
    return slots_[key];
}

void ContextState::forget(const std::string& key) {
    Slot& slot = find_slot(key);
    Ref<Object> dropped; // After the lock, since that may wait for the device.
    const std::lock_guard lock(slot.mutex);
    std::swap(dropped, slot.object);
}

} // namespace detail

using detail::Access;

Context Context::create(int ordinal) {
    return create(ordinal, Profile{});
}

Context Context::create(int ordinal, const Profile& profile) {
    detail::driver(); // In a forked child this throws, before the parent's contexts are found below.
    const auto device = detail::Device::open(ordinal);
    return Context(detail::process().contexts.get().find_or_add(
        [&](const detail::ContextState& state) {
            return state.device.get() == device.get() && state.profile == profile;
        },
        [&] { return detail::make_ref<detail::ContextState>(*device, profile); }));
}

int Context::device_count() {
    try {
        int count = 0;
        detail::check(detail::driver().device_get_count(&count), "count the devices");
        return count;
    } catch (const Error& error) {
        if (error.code() == ErrorCode::LibraryUnavailable || error.code() == ErrorCode::NoDevice) {
            return 0;
        }
        throw;
    }
}

const DeviceInfo& Context::device() const {
    return Access::state(*this).device->info();
}

const Profile& Context::profile() const {
    return Access::state(*this).profile;
}

MemoryInfo Context::memory_info() const {
    const detail::ContextGuard guard(*Access::state(*this).device);
    MemoryInfo info;
    detail::check(detail::driver().mem_get_info(&info.free_bytes, &info.total_bytes), "read the memory use of device ",
                  device().ordinal);
    return info;
}

CUctx_st* Context::native_handle() const {
    detail::note_other_code();
    return Access::state(*this).device->context();
}

bool Context::operator==(const Context& other) const {
    return detail::Access::state(*this).device->context() == detail::Access::state(other).device->context();
}

} // namespace cubind
