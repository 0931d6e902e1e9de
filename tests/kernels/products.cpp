#include "kernels/fixture.hpp"

#include <cubind/profile.hpp>

#include <cuda_fp16.h>

namespace cubind::test {
namespace {

struct Products : Shipped {
    /// With up to three batch axes, which each side has, broadcasts or lacks, and mostly with some options.
    void check_random(DType dtype, std::size_t m, std::size_t n, std::size_t k, std::size_t multiple) {
        Axes lhs;
        Axes rhs;
        const std::size_t rank = between(0, 3);
        const std::size_t lacking = between(0, rank);
        const bool lhs_lacks = between(0, 1) == 0;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const std::size_t extent = between(2, axis == 0 ? 3 : 2);
            for (Axes* side : {&lhs, &rhs}) {
                if (axis >= lacking || (side == &lhs) != lhs_lacks) {
                    side->push_back(between(0, 3) == 0 ? 1 : extent);
                }
            }
        }
        lhs.push_back(m);
        lhs.push_back(k);
        rhs.push_back(k);
        rhs.push_back(n);
        const ProductLayout layout{random_layout(random, lhs, multiple), random_layout(random, rhs, multiple)};
        check_product(dtype, layout,
                      between(0, 2) == 0 ? Extras{.skew = between(0, 1) * between(0, 7)}
                                         : random_extras(random, dtype, layout.result(), multiple));
    }

    void check_every_type() {
        for (const DType dtype : number_types()) {
            for (std::size_t round = 0; round < (dtype <= DType::I8 ? 12 : 4); ++round) {
                const std::size_t multiple = round % 2 == 0 ? 1 : 16;
                const auto extent = [&](std::size_t least, std::size_t most) {
                    return round % 4 == 3 ? (between(least, most) + 15) / 16 * 16 : between(least, most);
                };
                check_random(dtype, extent(9, 300), extent(9, 300), extent(1, 300), multiple);
                check_random(dtype, between(1, 16), between(1, 16), between(1, 64), multiple);
                check_random(dtype, between(1, 8), extent(1, 70), extent(65, 1500), multiple);
                check_random(dtype, extent(1, 70), between(1, 2), extent(65, 1500), multiple);
                check_random(dtype, extent(1, 24), extent(1, 24), extent(1500, 4000), multiple);
            }
        }
    }

    void check_orientations(const PathShape& shape) {
        for (std::size_t flags = 0; flags < 4; ++flags) {
            const auto layout = [&](std::size_t skew) { return shape.layout(flags % 2 == 1, flags / 2 == 1, skew); };
            check_product(DType::F32, layout(flags));
            check_product(DType::F64, layout(flags));
            check_product(flags % 3 == 0 ? DType::F16 : DType::BF16, layout(flags + 1));
            for (const DType dtype : {DType::F8E4M3, DType::F8E5M2, DType::BF16, DType::F16, DType::I8}) {
                check_product(dtype, layout(0), {.f32_result = dtype < DType::BF16 && flags % 3 == 0});
            }
        }
    }
};

TEST_CASE_METHOD(Products, "dot and matmul give the known answers") {
    const auto matmul = [&](const Floats& lhs, const Floats& rhs, const Metadata& metadata) {
        auto out = upload(Floats(metadata[0], -1));
        module.matmul(nullptr, upload(lhs), upload(rhs), out, ProductLayout::from_matmul_metadata(metadata));
        return out.to_vector();
    };
    const Metadata three_by_three{9, 2, 2, 0, 3, 3, 3, 3, 3, 1, 3, 1, 0, 0, 3, 3, 3};
    CHECK(matmul({1, 2, 3, 4, 5, 6}, {7, 8, 9, 10, 11, 12}, {4, 2, 2, 0, 2, 3, 3, 2, 3, 1, 2, 1, 0, 0, 2, 3, 2}) ==
          Floats{58, 64, 139, 154});
    CHECK(matmul({1, 2, 3, 4, 5, 6, 7, 8, 9}, {9, 8, 7, 6, 5, 4, 3, 2, 1}, three_by_three) ==
          Floats{30, 24, 18, 84, 69, 54, 138, 114, 90});
    CHECK(matmul({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, {1, 0, 0, 1, 1, 1},
                 {8, 3, 2, 1, 2, 2, 3, 3, 2, 2, 6, 3, 1, 2, 1, 0, 0, 2, 3, 2}) == Floats{4, 5, 10, 11, 16, 17, 22, 23});

    auto four = upload(Floats(4, -1));
    module.dot(nullptr, upload({1, 2, 3, 4, 5, 6}), upload({7, 8, 9, 10, 11, 12}), four,
               ProductLayout::from_dot_metadata(Metadata{2, 3, 2, 3, 1, 2, 1, 0, 0}));
    CHECK(four.to_vector() == Floats{58, 64, 139, 154});

    const auto identity = upload({1, 0, 0, 0, 1, 0, 0, 0, 1});
    auto nine = upload(Floats(9, -1));
    module.matmul(nullptr, identity, identity, nine, ProductLayout::from_matmul_metadata(three_by_three));
    CHECK(nine.to_vector() == identity.to_vector());
}

TEST_CASE_METHOD(Products, "products of every type and random layouts equal the host") {
    check_every_type();
}

TEST_CASE_METHOD(Products, "the code for older and newer devices gives the same products", "[no-memcheck]") {
    const int tier = GENERATE(75, 80, 90);
    CAPTURE(tier);
    context = Context::create(0, Profile{.tier_limit = tier, .force_ptx_jit = true});
    module = kernels::Module::create(context);
    check_every_type();
    check_orientations(medium_shape);
    check_product(DType::F16, large_shape.layout(false, false, 0));
    check_product(DType::F32, large_shape.layout(false, false, 0));
}

TEST_CASE_METHOD(Products, "every tile size is right in every orientation") {
    for (const PathShape& shape : {short_shape, tiny_shape, small_shape, medium_shape, middling_shape, large_shape}) {
        check_orientations(shape);
    }
}

TEST_CASE_METHOD(Products, "a rhs of few columns is right in every width of box") {
    for (const std::size_t n : Metadata{2, 8, 9, 16, 24, 32, 40}) {
        check_product(DType::F16, PathShape{203, n, 777}.layout(n % 16 == 0, false, 0));
        const std::size_t pitch = (n + 7) / 8 * 8;
        const ProductLayout batches{Layout::contiguous({3, 5, 520}), {{3, 520, n}, {520 * pitch, pitch, 1}}};
        check_product(DType::BF16, batches, random_extras(random, DType::BF16, batches.result(), 8));
    }
}

TEST_CASE_METHOD(Products, "a matrix times a vector is right whether or not it is aligned") {
    for (const DType dtype : number_types()) {
        for (std::size_t flags = 0; flags < 4; ++flags) {
            const bool transposed = flags % 2 == 1;
            check_product(dtype, PathShape{1, 40, 4200}.layout(false, transposed, flags / 2));
            check_product(dtype, PathShape{40, 1, 4200}.layout(transposed, true, flags / 2));
        }
        check_product(dtype, {Layout::contiguous({3, 1, 2000}), Layout::contiguous({2, 3, 2000, 72})});
    }
}

TEST_CASE_METHOD(Products, "a sum that blocks share out has the same bits every time") {
    // The last tiles of this shape overlap their neighbours, and these values do not sum exactly.
    const ProductLayout layout{Layout::contiguous({104, 65536}), Layout::contiguous({65536, 72})};
    std::vector<__half> values(layout.lhs.count());
    std::generate(values.begin(), values.end(), [&] { return __half(static_cast<float>(between(0, 2000)) / 999 - 1); });
    const auto operand = DeviceMemory<__half>::from(context, values);
    auto out = DeviceMemory<float>::zeroes(context, layout.result().count());
    auto workspace = DeviceMemory<float>::uninitialized(context, GENERATE(0U, 1U << 20));
    const auto run = [&] {
        module.matmul(nullptr, DType::F16, DType::F32, operand, operand, out, layout, {.workspace = workspace});
        return out.to_vector();
    };
    const Floats first = run();
    for (int round = 0; round < 10; ++round) {
        CHECK((run() == first));
    }
}

TEST_CASE_METHOD(Products, "an f32 product keeps all 24 bits") {
    constexpr float precise = 1 + 0x1p-23F;
    for (const std::size_t size : Metadata{4, 200, 1000, 2048}) {
        CAPTURE(size);
        auto diagonal = upload(Floats(size * size, 0));
        module.const_set(nullptr, diagonal, {{size}, {size + 1}}, 1);
        const Floats values(size * size, precise);
        auto out = upload(Floats(size * size, 0));
        const Layout square = Layout::contiguous({size, size});
        module.dot(nullptr, upload(values), diagonal, out, {square, square});
        CHECK((out.to_vector() == values));
    }
}

TEST_CASE_METHOD(Products, "8-bit floats are summed in all the bits of an f32") {
    // Each row is one of the finite values, and then a term that only 21 bits of a sum can hold beside it.
    const DType dtype = GENERATE(DType::F8E4M3, DType::F8E5M2);
    constexpr std::size_t size = 1024;
    std::vector<std::uint8_t> lhs(size * size);
    std::vector<std::uint8_t> rhs(size * size);
    Floats expected;
    for (std::size_t row = 0; row < size; ++row) {
        const auto bits = static_cast<std::uint8_t>(row % (dtype == DType::F8E4M3 ? 127 : 124) + row / 128 % 2 * 128);
        lhs[row * size] = lhs[row * size + 1] = bits;
        rhs[row * size] = static_cast<std::uint8_t>(float_bits(dtype, 256));
        rhs[row * size + 1] = static_cast<std::uint8_t>(float_bits(dtype, 0x1p-9));
        expected.insert(expected.end(), size, static_cast<float>(value_of(dtype, &bits) * (256 + 0x1p-9)));
    }
    const Layout square = Layout::contiguous({size, size});
    auto out = upload(Floats(size * size, -1));
    module.matmul(nullptr, dtype, DType::F32, DeviceMemory<std::uint8_t>::from(context, lhs),
                  DeviceMemory<std::uint8_t>::from(context, rhs), out, {square, square.transposed()});
    CHECK((out.to_vector() == expected));
}

TEST_CASE_METHOD(Products, "8-bit integers wrap exactly however large their sums grow") {
    constexpr std::size_t size = 2048;
    constexpr std::size_t terms = 8195;
    const auto operand = DeviceMemory<std::int8_t>::from(context, std::vector<std::int8_t>(size * terms, 127));
    auto out = DeviceMemory<std::int8_t>::zeroes(context, size * size);
    const Layout rhs = Layout::contiguous({terms, size});
    module.matmul(nullptr, operand, operand, out, {rhs.transposed(), rhs});
    CHECK((out.to_vector() == std::vector<std::int8_t>(size * size, 127 * 127 * terms % 256)));
}

TEST_CASE_METHOD(Products, "a product with no terms is zero and one with no results does nothing") {
    for (const DType dtype : {DType::F16, DType::F32, DType::I8}) {
        check_product(dtype, {Layout::contiguous({3, 70, 0}), Layout::contiguous({0, 90})});
        check_product(dtype, {Layout::contiguous({0, 70, 8}), Layout::contiguous({8, 90})});
    }
}

TEST_CASE_METHOD(Products, "more than 65535 batches work on every path") {
    constexpr std::size_t batches = 66'000;
    const auto check_batches = [&](DType dtype, std::size_t m, std::size_t n, std::size_t k, std::size_t step) {
        // Each batch slides a little along, which keeps the operands small.
        check_product(dtype, {{{batches, m, k}, {step, k, 1}}, {{k, n}, {1, k}}});
    };
    check_batches(DType::I32, 2, 3, 4, 1);
    check_batches(DType::F64, 2, 3, 65, 1);
    check_batches(DType::U8, 9, 9, 65, 1);
    check_batches(DType::F32, 9, 9, 65, 1);
    check_batches(DType::F16, 9, 9, 65, 1);
    check_batches(DType::F16, 3, 8, 72, 8);
    check_batches(DType::F32, 8, 1, 72, 8);
}

TEST_CASE_METHOD(Products, "products read and write past 2^32 elements", "[no-memcheck]") {
    const auto [dtype, pitch] = GENERATE(std::pair(DType::F16, 8UL), std::pair(DType::F16, 9UL),
                                         std::pair(DType::F8E5M2, 8UL), std::pair(DType::F32, 8UL));
    CAPTURE(name_of(dtype), pitch);
    constexpr std::size_t rows = 65'544;
    constexpr std::size_t columns = 65'536;
    const std::size_t width = size_of(dtype);
    const auto value = [type = dtype](double number) {
        const std::uint64_t bits = float_bits(type, number);
        return Scalar::from_bytes(type, &bits);
    };
    auto small = DeviceMemory<std::uint8_t>::uninitialized(context, rows * pitch * width);
    auto huge = DeviceMemory<std::uint8_t>::zeroes(context, rows * columns * width);
    auto sums = DeviceMemory<std::uint8_t>::zeroes(context, rows * 16 * width);
    const auto holds = [&](const DeviceMemory<std::uint8_t>& memory, std::size_t index, double number) {
        const Scalar expected = value(number);
        const auto bytes = to_vector(memory.slice(index * width, width));
        return Scalar::from_bytes(expected.dtype(), bytes.data()).bits() == expected.bits();
    };

    // Ones, but for a last row of twos.
    module.const_set(nullptr, small, Layout::contiguous({rows * pitch}), value(1));
    module.const_set(nullptr, small, Layout::contiguous({8}, (rows - 1) * pitch), value(2));
    module.dot(nullptr, dtype, small, small, huge, {{{rows, 8}, {pitch, 1}}, {{8, columns}, {1, pitch}}});
    CHECK(holds(huge, 0, 8));
    CHECK(holds(huge, (rows - 1) * columns - 1, 8));
    CHECK(holds(huge, rows * columns - 1, 16));

    for (const std::size_t n : Metadata{1, 16}) {
        module.dot(nullptr, dtype, huge, small, sums, {{{rows, 128}, {columns, 1}}, {{128, n}, {1, 16 * pitch}}});
        CHECK(holds(sums, (rows - 1) * n - 1, 1024));
        CHECK(holds(sums, rows * n - 1, 2048));
    }
}

TEST_CASE_METHOD(Products, "a refused operation leaves its output as it was") {
    const auto in = upload({1, 2, 3, 4});
    auto out = upload(Floats(4, -1));
    const Layout square = Layout::contiguous({2, 2});
    const Layout shifted = Layout::contiguous({2, 2}, 1);
    const Layout batch = Layout::contiguous({1, 2, 2});
    check_error(ErrorCode::OutOfBounds, {"index 4"}, [&] { module.const_set(nullptr, out, shifted, 0); });
    check_error(ErrorCode::OutOfBounds, {"rhs"}, [&] { module.matmul(nullptr, in, in, out, {square, shifted}); });
    check_error(ErrorCode::Unsupported, {"overlaps"}, [&] { module.dot(nullptr, in, out, out, {square, square}); });
    check_error(ErrorCode::InvalidArgument, {"matmul"}, [&] { module.dot(nullptr, in, in, out, {batch, square}); });
    CHECK(out.to_vector() == Floats(4, -1));
}

} // namespace
} // namespace cubind::test
