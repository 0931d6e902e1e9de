#pragma once

#include <cubind/kernels/module.hpp>

#include <random>
#include <string>
#include <vector>

namespace cubind::test {

using Random = std::mt19937_64;

/// Every type that has products.
std::vector<kernels::DType> number_types();

/// Rounds a value to a floating-point type, and returns its bits.
std::uint64_t float_bits(kernels::DType dtype, double value);

/// The value of the floating-point element at `bytes`.
double value_of(kernels::DType dtype, const std::uint8_t* bytes);

/// The buffer index of each element, in row-major order.
std::vector<std::size_t> indices_of(const kernels::Layout& layout);

/// The shape with its axes in a random order in memory, some gaps, some broadcast axes and an offset. Every stride but
/// a unit one is a multiple of `multiple`, and so is the offset.
kernels::Layout random_layout(Random& random, const kernels::Axes& shape, std::size_t multiple = 1);

/// The options of a product, less the buffers.
struct Extras {
    bool f32_result = false;
    double scale = 1;
    bool bias = false;
    kernels::Activation activation = kernels::Activation::None;
    bool accumulate = false;
    std::optional<kernels::Layout> out_layout{};
    /// In elements, from an aligned address to the output's buffer and the bias.
    std::size_t skew = 0;
    std::size_t workspace_bytes = std::size_t{4} << 20;
    /// The values are so coarse that even 14 bits hold a sum of 256 terms exactly.
    bool fast_fp8 = false;
};

/// Any mix of those that the type takes. `multiple` is as for `random_layout`.
Extras random_extras(Random& random, kernels::DType dtype, const kernels::Layout& result, std::size_t multiple);

/// Runs `matmul` on random values, and says how the result differs from the host's, or nothing if it does not.
///
/// Floats are small multiples of a power of two, so that any order of summing in f32 is exact, and the bits must
/// match, but for a small error in GELU and SiLU. Elements that the layouts skip are NaN, as is the workspace, and all
/// bytes but the results must be left alone. Of a large product, a random sample of the results is compared. Then each
/// other kind of launch that could have been chosen must give all the same bytes.
std::string product_error(const Context& context, const kernels::Module& module, kernels::DType dtype,
                          const kernels::ProductLayout& layout, Random& random, const Extras& extras = {});

} // namespace cubind::test
