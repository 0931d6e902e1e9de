#include "context/device.hpp"

#include "context/context_guard.hpp"
#include "core/registry.hpp"

#include <algorithm>
#include <array>

namespace cubind::detail {
namespace {

unsigned modes_of(std::string_view setting) {
    constexpr auto known = std::to_array<std::pair<std::string_view, unsigned>>({{"sync", Watch::Sync},
                                                                                 {"trace", Watch::Trace},
                                                                                 {"races", Watch::Races},
                                                                                 {"nan", Watch::Nan},
                                                                                 {"inf", Watch::Inf},
                                                                                 {"continue", Watch::Continue}});
    unsigned modes = 0;
    while (!setting.empty()) {
        const std::string_view mode = setting.substr(0, setting.find_first_of(", "));
        setting.remove_prefix(std::min(setting.size(), mode.size() + 1));
        if (const auto* found = std::ranges::find(known, mode, [](const auto& each) { return each.first; });
            found != known.end()) {
            modes |= found->second;
        } else if (!mode.empty()) {
            fail(ErrorCode::InvalidArgument, "CUBIND_DEBUG has '", mode,
                 "'; set it to sync, trace, races, nan, inf or continue, or to several with commas between them");
        }
    }
    return modes;
}

} // namespace

unsigned requested_debug_modes() {
    return modes_of(environment("CUBIND_DEBUG"));
}

void start_debug_modes() {
    unsigned modes = requested_debug_modes();
    modes |= driver().is_fake ? Watch::Races : 0U;
    watch_for_races((modes & Watch::Races) != 0);
    process().watching = (process().watching & Watch::Fake) | modes;
}

bool Device::any_open(bool orphaned) {
    return process().devices.get().has_any([&](const Device& device) { return device.is_orphaned() == orphaned; });
}

Ref<Device> Device::open(int ordinal) {
    if (!any_open(false)) {
        process().has_other_code = false;
    }
    return process().devices.get().find_or_add(
        [&](const Device& device) { return device.ordinal() == ordinal && !device.was_reset(); },
        [&] { return Ref<Device>(new Device(ordinal)); });
}

Device::Device(int ordinal) {
    start_debug_modes();
    const Driver& cuda = driver();
    int count = 0;
    check(cuda.device_get_count(&count), "count the devices");
    if (ordinal < 0 || ordinal >= count) {
        fail(ErrorCode::NoDevice, "there is no device ", ordinal, ": this machine has ", count, " CUDA device",
             count == 1 ? "" : "s", ", numbered from 0");
    }
    check(cuda.device_get(&device_, ordinal), "open device ", ordinal);

    std::array<char, 256> name{};
    check(cuda.device_get_name(name.data(), name.size() - 1, device_), "read the name of device ", ordinal);
    info_.ordinal = ordinal;
    info_.name = name.data();
    info_.capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    info_.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info_.max_shared_bytes = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    info_.driver_version = cuda.version;

    check(cuda.primary_retain(&context_, device_), "create the context of device ", ordinal);
    if (const Status status = cuda.ctx_get_id(context_, &context_id_); !status.ok()) {
        cuda.primary_release(device_).ignore();
        check(status, "identify the context of device ", ordinal);
    }
}

Device::~Device() {
    process().devices.get().remove(this);
    {
        const ContextGuard guard(*this, std::nothrow);
        pending.close(!guard);
    }
    if (!is_orphaned()) {
        driver_in_use().primary_release(device_).ignore();
    }
}

bool Device::was_reset() const noexcept {
    if (is_orphaned()) {
        return true;
    }
    // The handle of a primary context outlives a reset, and gets a new id when the context is made again.
    unsigned long long id = 0;
    const Status status = driver_in_use().ctx_get_id(context_, &id);
    return status.ok() ? id != context_id_ : status.result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void Device::fail_reset() const {
    if (is_orphaned()) {
        fail(ErrorCode::ContextLost,
             "this was made on a FakeDevice that has been destroyed; make it anew in each test");
    }
    fail(ErrorCode::ContextLost, "other code reset device ", ordinal(),
         ", as cudaDeviceReset() does, which destroyed "
         "all that was made on it; create a new Context, and new objects from that");
}

int Device::attribute(CUdevice_attribute which) const {
    int value = 0;
    check(driver().device_get_attribute(&value, which, device_), "read the properties of device ", ordinal());
    return value;
}

bool Device::has_peer(const Device& other) {
    const std::lock_guard lock(peers_mutex_);
    return std::ranges::count(peers_, other.id_) != 0;
}

void Device::add_peer(const Device& other) {
    if (!has_peer(other)) {
        const std::lock_guard lock(peers_mutex_);
        peers_.push_back(other.id_);
    }
}

void Device::fail_mismatch(int other, std::string_view what) const {
    if (other == ordinal()) {
        fail_reset();
    }
    fail(ErrorCode::ContextMismatch, what, " belongs to device ", other, ", and this work is for device ", ordinal(),
         "; create both from the same Context");
}

int ordinal_of(CUcontext context) {
    check(driver().ctx_push(context), "find a context's device");
    CUdevice device = 0;
    const Status status = driver().ctx_get_device(&device);
    driver().ctx_pop(&context).ignore();
    check(status, "find a context's device");
    return device;
}

} // namespace cubind::detail
