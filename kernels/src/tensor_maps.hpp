#pragma once

// Describes a product's matrices to the copy engine, for the Hopper paths.

#include "src/choice.hpp"
#include "src/memo.hpp"

#include <cubind/tensor_map.hpp>

#include <array>

namespace cubind::kernels::detail {

/// A kernel takes it as it does a `TensorMap`. It keeps no memory alive, so it can be remembered.
struct EncodedMap {
    static constexpr bindings::HandleKind handle_kind = bindings::HandleKind::TensorMap;

    [[nodiscard]] cubind::detail::Argument argument() const noexcept { return {bytes.data(), bytes.size(), use}; }

    alignas(64) std::array<std::byte, 128> bytes;
    cubind::detail::Use use;
};

/// Has the driver encode each map only once. Any thread may use it.
class TensorMaps {
public:
    /// `side` is `&Product::lhs` or `&Product::rhs`, and `memory` starts at that operand's first element.
    [[nodiscard]] EncodedMap of_operand(const MemoryRef<const void>& memory, DType dtype, const Product& product,
                                        Operand Product::* side, const Choice& choice) const;

    /// Nothing unless the results can leave in strips. `memory` is the output or the workspace, as `product` has it.
    [[nodiscard]] std::optional<EncodedMap> of_result(const MemoryRef<void>& memory, DType dtype,
                                                      const Product& product, const Choice& choice) const;

private:
    struct Matrices;
    [[nodiscard]] EncodedMap find(const MemoryRef<const void>& memory, DType dtype, Matrices matrices) const;

    mutable Memo<EncodedMap, 4096> known_;
};

} // namespace cubind::kernels::detail
