#include "kernels/fixture.hpp"

#include <cmath>

namespace cubind::test {
namespace {

TEST_CASE_METHOD(Shipped, "fast_fp8 is exact where 14 bits hold the sums, with any options") {
    for (const PathShape& shape : {short_shape, tiny_shape, PathShape{300, 400, 1100}, PathShape{2100, 1296, 300}}) {
        for (int round = 0; round < 6; ++round) {
            const DType dtype = round % 2 == 0 ? DType::F8E4M3 : DType::F8E5M2;
            const ProductLayout layout = shape.layout(false, true, 0);
            Extras extras = round < 2 ? Extras{} : random_extras(random, dtype, layout.result(), 16);
            extras.fast_fp8 = true;
            check_product(dtype, layout, extras);
        }
    }
}

/// How wrong some sums are: as a whole, and at worst beside the magnitudes of a sum's terms.
struct SumErrors {
    double typical = 0;
    double worst = 0;
};

struct Fp8Sums : Shipped {
    static constexpr std::size_t side = 512;

    /// Multiplies a matrix by its transpose, and looks at the results beside the diagonal.
    template <class Draw>
    SumErrors errors_of(DType dtype, std::size_t terms, Draw draw) {
        std::vector<std::uint8_t> bytes(side * terms);
        for (std::size_t i = 0; i < bytes.size(); ++i) {
            bytes[i] = static_cast<std::uint8_t>(float_bits(dtype, draw(i % terms)));
        }
        const auto in = DeviceMemory<std::uint8_t>::from(context, bytes);
        auto out = DeviceMemory<float>::zeroes(context, side * side);
        const Layout rows = Layout::contiguous({side, terms});
        module.matmul(nullptr, dtype, DType::F32, in, in, out, {rows, rows.transposed()}, {.fast_fp8 = true});
        const Floats sums = out.to_vector();

        SumErrors errors;
        double squares = 0;
        for (std::size_t row = 1; row < side; row += 3) {
            double exact = 0;
            double magnitude = 0;
            for (std::size_t i = row * terms; i < (row + 1) * terms; ++i) {
                const double term = value_of(dtype, &bytes[i]) * value_of(dtype, &bytes[i - terms]);
                exact += term;
                magnitude += std::abs(term);
            }
            const double error = std::abs(sums[row * side + row - 1] - exact);
            errors = {errors.typical + error * error, std::max(errors.worst, error / magnitude)};
            squares += exact * exact;
        }
        errors.typical = std::sqrt(errors.typical / squares);
        return errors;
    }
};

TEST_CASE_METHOD(Fp8Sums, "fast_fp8 is as accurate as its comment says, however long the sum") {
    const DType dtype = GENERATE(DType::F8E4M3, DType::F8E5M2);
    const std::size_t terms = GENERATE(1024UL, 16384UL);
    CAPTURE(name_of(dtype), terms);
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> positive;
    const double with_random_signs = errors_of(dtype, terms, [&](std::size_t) { return normal(random); }).typical;
    CHECK(with_random_signs < 0.0003);
    CHECK(errors_of(dtype, terms, [&](std::size_t) { return positive(random); }).typical < 0.002);
    // Each run starts with a term of 2^12, beside which all its others are just too small to be kept.
    const double worst = errors_of(dtype, terms, [](std::size_t term) { return term % 256 == 0 ? 64 : 0.625; }).worst;
    CHECK(worst < 0.033);
    if (context.device().capability == 90) {
        CHECK(worst > 0.01);
    }
}

} // namespace
} // namespace cubind::test
