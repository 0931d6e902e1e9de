#pragma once

// The checks of a DLPack tensor, for callers that have no context yet.

#include <cubind/detail/foreign_tensor.hpp>

namespace cubind::detail {

/// Throws `ArgumentMismatch` unless they are the same.
void check_tensor_type(DlpackType given, DlpackType wanted);

[[nodiscard]] TensorElements checked_elements(int device, const ForeignTensor& tensor, DlpackType wanted,
                                              std::size_t alignment);

} // namespace cubind::detail
