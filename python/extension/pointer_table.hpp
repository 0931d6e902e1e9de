#pragma once

#include "types.hpp"

#include <cubind/context.hpp>

#include <span>

namespace cubind::python {

/// The device memory behind a `T**` that was given a list. It comes from a pool, which the GIL guards.
class PointerTable {
public:
    PointerTable(const Context& context, std::span<const std::uintptr_t> pointers);

    [[nodiscard]] std::uintptr_t address() const noexcept { return reinterpret_cast<std::uintptr_t>(slot_.on_device); }

    /// Queues the copy that fills it, which a graph can capture. The context must be current.
    void upload(CUstream_st* stream) const;

    /// The memory goes back to the pool when this object and the table are both gone.
    [[nodiscard]] const nb::object& keeper() const noexcept { return keeper_; }

    /// The same number of bytes on the device, and in pinned memory to copy from.
    struct Slot {
        std::byte* on_device;
        std::byte* on_host;
        /// The free slots of its size and device.
        std::vector<Slot>* pool;
    };

private:
    std::size_t bytes_;
    Slot slot_;
    nb::object keeper_;
};

} // namespace cubind::python
