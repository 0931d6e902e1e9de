#pragma once

#include <cubind/owned_memory.hpp>

namespace cubind {
namespace detail {

void prefetch(const Region& memory, bool to_host, const StreamRef& stream);

} // namespace detail

/// Owns memory that the host and every device reach at one address, and that the driver moves to whichever touches it.
/// It serves as device memory, and is also a host range. The caller orders its uses, those of the host too.
template <class T>
class ManagedMemory : public OwnedMemory<ManagedMemory<T>, T, detail::MemoryKind::Managed> {
public:
    /// It is a contiguous host range. Wait for the device's work on it before the host touches it. On a device
    /// where the host may touch no managed memory while any kernel runs, these wait for all that cubind has queued.
    /// Most Jetsons are such devices. There, take pointers anew after each launch.
    [[nodiscard]] T* data() noexcept CUBIND_LIFETIME_BOUND { return this->host_pointer(); }
    [[nodiscard]] const T* data() const noexcept CUBIND_LIFETIME_BOUND { return this->host_pointer(); }

    [[nodiscard]] T* begin() noexcept { return data(); }
    [[nodiscard]] T* end() noexcept { return data() + this->size(); }
    [[nodiscard]] const T* begin() const noexcept { return data(); }
    [[nodiscard]] const T* end() const noexcept { return data() + this->size(); }
    T& operator[](std::size_t index) noexcept { return data()[index]; }
    const T& operator[](std::size_t index) const noexcept { return data()[index]; }

    /// These are `cubind::prefetch` and `cubind::prefetch_to_host`.
    void prefetch(StreamRef stream) const { detail::prefetch(detail::region(*this), false, stream); }
    void prefetch_to_host(StreamRef stream) const { detail::prefetch(detail::region(*this), true, stream); }
};

/// Lets it be passed as a `MemoryRef`.
template <class T>
struct MemoryTraits<ManagedMemory<T>> {
    static MemoryRef<T> view(ManagedMemory<T>& memory) noexcept { return memory.ref(); }
    static MemoryRef<const T> view(const ManagedMemory<T>& memory) noexcept { return memory.ref(); }
};

/// Moves managed memory, or a slice of it, to the stream's device in the stream's order. That spares a kernel the page
/// faults. Throws `InvalidArgument` for other memory, `CaptureViolation` in a capture, and `Unsupported`
/// where the device has no demand paging.
template <class Memory, detail::IfOnDevice<Memory> = 0>
void prefetch(Memory&& memory, StreamRef stream) {
    detail::prefetch(detail::region(memory), false, stream);
}

/// The same, towards the host.
template <class Memory, detail::IfOnDevice<Memory> = 0>
void prefetch_to_host(Memory&& memory, StreamRef stream) {
    detail::prefetch(detail::region(memory), true, stream);
}

} // namespace cubind
