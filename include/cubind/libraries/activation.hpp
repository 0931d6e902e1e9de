#pragma once

namespace cubind::libraries {

/// What is applied to each output value last.
enum class Activation {
    None,
    Relu,
    /// The approximation of GELU that GPT-2 uses, which is the only one that cuBLAS has. Convolutions do not take it.
    GeluTanh
};

} // namespace cubind::libraries
