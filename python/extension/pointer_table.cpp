#include "pointer_table.hpp"

#include "driver/driver.hpp"

#include <cubind/device_memory.hpp>
#include <cubind/pinned_memory.hpp>

#include <bit>
#include <cstring>
#include <deque>
#include <map>

namespace cubind::python {
namespace {

using Slot = PointerTable::Slot;

/// Never destroyed, since a framework's graph may use a table until the process ends.
struct TablePools {
    std::map<std::pair<int, std::size_t>, std::vector<Slot>> by_device_and_size;
    std::deque<std::pair<DeviceMemory<std::byte>, PinnedMemory<std::byte>>> memory;
};

Slot take_slot(const Context& context, std::size_t bytes) {
    constexpr std::size_t smallest_slot = 256;
    // Pinning is slow, so one allocation serves many tables.
    constexpr std::size_t smallest_allocation = std::size_t{64} << 10U;
    static auto* const pools = new TablePools;
    const std::size_t size = std::max(std::bit_ceil(bytes), smallest_slot);
    std::vector<Slot>& pool = pools->by_device_and_size[{context.device().ordinal, size}];
    if (pool.empty()) {
        const std::size_t total = std::max(size, smallest_allocation);
        auto& [on_device, on_host] = pools->memory.emplace_back(DeviceMemory<std::byte>::uninitialized(context, total),
                                                                PinnedMemory<std::byte>::uninitialized(context, total));
        for (std::size_t offset = 0; offset < total; offset += size) {
            pool.push_back({on_device.data() + offset, on_host.data() + offset, &pool});
        }
    }
    const Slot slot = pool.back();
    pool.pop_back();
    return slot;
}

void return_slot(void* erased) noexcept {
    const std::unique_ptr<Slot> slot(static_cast<Slot*>(erased));
    slot->pool->push_back(*slot);
}

} // namespace

PointerTable::PointerTable(const Context& context, std::span<const std::uintptr_t> pointers)
    : bytes_(pointers.size_bytes()), slot_(take_slot(context, bytes_)),
      keeper_(nb::capsule(new Slot(slot_), return_slot)) {
    std::memcpy(slot_.on_host, pointers.data(), bytes_);
}

void PointerTable::upload(CUstream_st* stream) const {
    detail::check(detail::driver().memcpy_async(address(), reinterpret_cast<CUdeviceptr>(slot_.on_host), bytes_,
                                                stream != nullptr ? stream : CU_STREAM_LEGACY),
                  "upload a table of pointers");
}

} // namespace cubind::python
