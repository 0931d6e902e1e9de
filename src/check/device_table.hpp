#pragma once

#include "check/objects.hpp"
#include "context/device.hpp"

#include <span>
#include <vector>

namespace cubind::detail {

/// The table in which one device's kernels look pointers up, as `checking::Piece` describes it. `KnownMemory` guards
/// it.
class DeviceTable {
public:
    explicit DeviceTable(Device& device);
    DeviceTable(const DeviceTable&) = delete;
    DeviceTable& operator=(const DeviceTable&) = delete;
    ~DeviceTable();

    [[nodiscard]] const Device& device() const noexcept { return *device_; }
    [[nodiscard]] std::uint64_t address() const noexcept { return memory_; }
    [[nodiscard]] std::uint32_t version() const noexcept { return version_; }

    /// Writes the table anew, and waits for that alone.
    void publish(const MemoryObjects& known, const Allocations& foreign);

    /// A graph may be launched at any time, with no call to `publish`. So once one has the table, the rows that a
    /// change makes untrue are taken out at once.
    void note_birth(const MemoryObject& object) noexcept;
    void note_death(const ByteRange& object) noexcept;

    bool is_in_graphs = false;
    /// The count of `KnownMemory`'s changes that was last published.
    std::uint64_t changes = 0;

private:
    void set_memory_up();
    void free_memory() noexcept;
    void clear_shortcuts() noexcept;
    void choose_shortcuts(std::span<const MemoryObject> objects);
    template <class T>
    Status copy_to(std::size_t at, const T* values, std::size_t count) const noexcept;
    /// Copies these rows, and waits for that.
    Status upload(std::size_t first, std::size_t count, bool with_shortcuts) const noexcept;
    [[nodiscard]] std::size_t row_of(std::uintptr_t pointer) const noexcept;
    template <class IsUntrue>
    void take_out(std::uintptr_t from, std::uintptr_t to, const IsUntrue& is_untrue) noexcept;

    Ref<Device> device_;
    CUdeviceptr memory_ = 0;
    CUstream stream_ = nullptr;
    std::uint32_t version_ = 0;
    /// What the device has. The array of starts never shrinks, or a kernel could find an old shortcut past its end.
    checking::TableHeader header_;
    std::vector<checking::Piece> rows_{{.first = 0}, {}};
    std::vector<checking::Shortcut> cells_ = std::vector<checking::Shortcut>(checking::TableHeader::most_cells);
    std::vector<checking::Shortcut> starts_ = std::vector<checking::Shortcut>(256);
    bool has_shortcuts_ = false;
};

} // namespace cubind::detail
