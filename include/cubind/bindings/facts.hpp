#pragma once

// What cubind has read from a kernel's code. Generated files list these in order, and Python folders store the
// enumerators as numbers, so members and enumerators may only be added at the end.

#include <cstddef>
#include <cstdint>

namespace cubind::bindings {

/// What the code does with the memory behind a parameter.
enum class MemoryAccess : std::uint8_t {
    None,
    Read,
    /// It may read too.
    Write,
    /// The pointer goes where it cannot be followed.
    Unknown,
};

/// One way to use a texture or a surface, as a bit. `rank` is 1 to 3, or 0 for layers, cubes and samples. A surface
/// is not read as floats.
constexpr std::uint8_t texel_use(std::size_t rank, bool as_floats) noexcept {
    return static_cast<std::uint8_t>(1U << (2 * rank + (as_floats ? 1 : 0)));
}

struct ParameterFacts {
    MemoryAccess access = MemoryAccess::Unknown;
    /// A `texel_use` for each way in which the code uses it.
    std::uint8_t texel_uses = 0;
    /// It makes accesses through the parameter, and each is an atomic update.
    bool is_only_atomic = false;
    /// 32 or 64 if it writes through the parameter, and writes only floats of that width.
    std::uint8_t stored_float_bits = 0;
};

/// The operations of a `Step`, on `a`, `b` and `c`. Those that the device has wrap as they do there.
enum class Op : std::uint8_t {
    /// Something that the launch's numbers do not decide.
    Unknown,
    /// `value`.
    Constant,
    /// The bytes at offset `value` of parameter `a`.
    Parameter,
    /// These four are along axis `value`.
    GridSize,
    BlockSize,
    BlockIndex,
    ThreadIndex,
    /// Any number from 0 to `a`: which turn of a loop it is. `value` counts the loops around that one.
    Iteration,
    Convert,
    /// From `value` bits.
    ZeroExtend,
    /// `a + b * value`.
    AddScaled,
    Multiply,
    MultiplyHigh,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// If `value` is 1, these two only say that `b` limits `a`.
    Minimum,
    Maximum,
    /// These six are conditions.
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    Both,
    Either,
    /// `a ? b : c`.
    Select,
    /// How often `b` is added to `a` before that is no longer below `c + value`, or before it equals `c`.
    TripsBelow,
    TripsUntil,
};

/// One integer operation. Its operands are earlier steps of the same list.
struct Step {
    Op op = Op::Unknown;
    /// Of its result, or of its operands if it compares them or counts trips.
    std::uint8_t bits = 64;
    bool is_signed = false;
    std::uint16_t a = 0;
    std::uint16_t b = 0;
    std::uint16_t c = 0;
    std::int64_t value = 0;
};

/// Bytes that a thread is sure to access if a condition holds for it.
struct Reach {
    enum class Memory : std::uint8_t { Argument, SharedArray, DynamicShared };

    Memory memory = Memory::Argument;
    bool writes = false;
    /// The address must be a multiple of this.
    std::uint16_t alignment = 1;
    /// For an argument: the parameter, and the offset of the pointer in it.
    std::uint16_t parameter = 0;
    std::uint16_t field = 0;
    /// These five are steps. The first byte is at `position + shift`, of which only `position` differs between threads
    /// and iterations. Taken over ranges of those, the two estimates show cheaply that most launches stay inside.
    std::uint16_t condition = 0;
    std::uint16_t position = 0;
    std::uint16_t shift = 0;
    std::uint16_t estimated_condition = 0;
    std::uint16_t estimated_position = 0;
    /// From the first byte to the end of the last access.
    std::uint32_t bytes = 0;
    /// For shared memory: the array's size, if it has one, and its name.
    std::uint32_t array_bytes = 0;
    const char* array = "";
};

template <class T>
struct List {
    const T* items = nullptr;
    std::size_t count = 0;

    [[nodiscard]] constexpr const T* begin() const noexcept { return items; }
    [[nodiscard]] constexpr const T* end() const noexcept { return items + count; }
    [[nodiscard]] constexpr const T& operator[](std::size_t index) const noexcept { return items[index]; }
};

/// Of one kernel in one image. The defaults are safe for a kernel of which nothing is known.
struct KernelFacts {
    /// It has `griddepcontrol.wait`, so it may start before the kernel ahead of it has ended.
    bool waits = false;
    /// It, or a function that it calls, may use a variable that can change.
    bool uses_variables = true;
    /// One for each parameter, or none.
    List<ParameterFacts> parameters{};
    /// The accesses that follow from a launch's numbers alone, and the steps that compute them.
    List<Step> steps{};
    List<Reach> reaches{};
    /// It touches no memory before its wait, so starting it early cannot change a result.
    bool waits_first = false;
    /// It may recurse or call `alloca`, so the driver cannot know how much stack to give it.
    bool has_unbounded_stack = false;
};

} // namespace cubind::bindings
