#pragma once

#include <cubind/detail/forward.hpp>
#include <cubind/device_span.hpp>

#include <cstddef>
#include <cstdint>

namespace cubind {

/// DLPack's name for an element type. The codes are those of its `DLDataTypeCode`, of which old headers lack some.
struct DlpackType {
    enum Code : std::uint8_t { Int = 0, UInt = 1, Float = 2, Bfloat = 4, Complex = 5, Bool = 6, E4m3 = 10, E5m2 = 12 };

    std::uint8_t code = Int;
    std::uint8_t bits = 0;
    std::uint16_t lanes = 1;

    friend constexpr bool operator==(const DlpackType& a, const DlpackType& b) noexcept {
        return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
    }
    friend constexpr bool operator!=(const DlpackType& a, const DlpackType& b) noexcept { return !(a == b); }
};

namespace detail {

/// A `DLTensor`, so that the runtime builds without dlpack.h and serves every version of it.
struct ForeignTensor {
    void* data;
    std::uint64_t byte_offset;
    int device_type;
    int device_id;
    DlpackType type;
    int rank;
    const std::int64_t* shape;
    const std::int64_t* strides;
};

struct TensorElements {
    void* data;
    std::size_t count;
};

[[nodiscard]] TensorElements checked_elements(const Context& context, const ForeignTensor& tensor, DlpackType wanted,
                                              std::size_t alignment);

/// The rest of a versioned tensor may be read only once its version has passed.
void check_tensor_version(std::uint32_t major, std::uint32_t supported);
[[noreturn]] void throw_read_only_tensor();

} // namespace detail
} // namespace cubind
