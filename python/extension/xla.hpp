#pragma once

namespace cubind::python {

/// The function that XLA calls for each launch in a compiled JAX program. It hands the launch to `_jax.py`.
[[nodiscard]] void* xla_handler() noexcept;

} // namespace cubind::python
