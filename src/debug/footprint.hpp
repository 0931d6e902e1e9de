#pragma once

#include "debug/kernel_notes.hpp"

namespace cubind::detail {

/// What one piece of work does to one range of memory.
struct Touch {
    enum class Kind : std::uint8_t { Read, Write, Atomic };

    ByteSpan bytes;
    Kind kind = Kind::Read;
    /// The argument, and the offset of the pointer in it.
    std::uint16_t argument = 0;
    std::uint16_t field = 0;
    /// Set if the bytes are only an estimate of this reach.
    const Reach* estimate_of = nullptr;
};

/// All that `CUBIND_DEBUG=races` keeps of one piece of work: its memory, and enough to describe it later.
class Footprint {
public:
    explicit Footprint(const Work& work);
    /// For a copy or a fill that other code made.
    Footprint(std::string action, std::vector<Touch> its_touches)
        : touches(std::move(its_touches)), is_foreign(true), action_(std::move(action)) {}
    Footprint(const Footprint&) = delete;
    Footprint& operator=(const Footprint&) = delete;
    ~Footprint() = default;

    /// As `Operation::describe`.
    [[nodiscard]] std::string describe() const;
    /// " through 'output'" for a kernel, and nothing for other work.
    [[nodiscard]] std::string through(const Touch& touch) const;
    /// The parts of a touch that the work is sure to use, if it is an estimate, and otherwise all of it.
    [[nodiscard]] std::vector<ByteSpan> confirm(const Touch& touch) const;

    std::vector<Touch> touches;
    /// The event that it records, if any.
    CUevent event = nullptr;
    bool calls_host = false;
    bool is_foreign = false;

private:
    void add_launch(const Work& work);
    void add_field(const FieldUse& field);
    void add_raw_pointers(const Work& work);
    void add_rows(const Work& copy);
    [[nodiscard]] Touch::Kind kind_of(std::size_t parameter, bool writes) const;

    /// Null unless it is a launch.
    std::shared_ptr<const KernelNotes> kernel_;
    LaunchConfig config_;
    /// They point into `values_`.
    std::vector<Argument> arguments_;
    std::vector<std::byte> values_;
    std::string action_;
};

} // namespace cubind::detail
