#pragma once

namespace cubind::libraries {

/// What is applied to each output value last, of those that cuBLAS and cuDNN offer. The shipped `matmul` has more, in
/// `kernels::Activation`.
enum class Activation {
    None,
    Relu,
    /// The approximation of GELU that GPT-2 uses, which is the only one that cuBLAS has. Convolutions do not take it.
    GeluTanh
};

} // namespace cubind::libraries
