#pragma once

#include <cubind/kernels/activation.hpp>
#include <cubind/kernels/layout.hpp>
#include <cubind/memory_ref.hpp>

#include <optional>

namespace cubind::kernels {

/// What a product does besides multiplying, all in the same pass. Each result is `activation(scale * sum + bias)`, plus
/// what the output held if `accumulate`. That is worked out in the type of the sums, and rounded once.
///
/// `Result` is the output's element type, or `void` where that is chosen at run time.
template <class Result = void>
struct ProductOptions {
    /// For integers this must be 1, and the activation `None`.
    double scale = 1;
    /// One value for each column of the result, the same in every row and batch.
    std::optional<MemoryRef<const Result>> bias{};
    Activation activation = Activation::None;
    bool accumulate = false;

    /// Where the results go in the output, in place of `ProductLayout::result()`, whose shape it must have.
    /// It may have any offset, and any strides that give each result its own element.
    std::optional<Layout> out_layout{};
    /// Scratch memory of any size and contents, aligned to 16 bytes. With it, a long sum with few results can be shared
    /// out over the whole device, in two launches. No other work may use it at the same time.
    /// 16 MiB is plenty. Its size can change the order of the additions, and so the last bits. Without one, a sum is
    /// shared among at most a cluster of 8 blocks, or done by one block before compute capability 9.0. A node holds one
    /// launch, so give none with `{exec, node}`.
    MemoryRef<void> workspace = nullptr;
    /// Lets the product start while the kernel ahead of it finishes, on devices that can. It still waits for that
    /// kernel before it reads or writes, so the results are the same.
    bool dependent_launch = false;
    /// Lets 8-bit floats use the fp8 instructions of compute capability 9.0, which are more than twice as fast, if K is
    /// the contiguous axis of both operands and they are aligned. Those keep only 14 bits of a sum, and drop the rest,
    /// so the product moves their sums to f32 after every 256 terms. Whatever K is, a sum is then typically wrong by
    /// 0.02% if its terms have random signs, and 0.2% too small if they have one sign. It is never wrong by more than
    /// 3.3% of the sum of the terms' magnitudes. Other types ignore it.
    bool fast_fp8 = false;
};

} // namespace cubind::kernels
