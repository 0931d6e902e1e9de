// These run on a FakeDevice in one program and on a GPU in another, which holds the fake to what cuBLAS does.

#include "libraries/fixture.hpp"

#include <cubind/replay.hpp>

#ifdef ON_FAKE_DEVICE
#include <cubind/testing.hpp>
#endif

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <numbers>
#include <random>

namespace cubind::test {
namespace {

struct EitherDevice {
#ifdef ON_FAKE_DEVICE
    testing::FakeDevice fake;
#endif
    Context context = Context::create(0);
    Stream stream = context.create_stream();
};

/// A product of blocks of larger matrices, with random sizes and options.
struct BlockProduct {
    explicit BlockProduct(std::mt19937& random) {
        const auto one_of = [&](std::initializer_list<std::size_t> all) { return all.begin()[random() % all.size()]; };
        const auto toss = [&] { return random() % 2 == 0; };
        gemm = {one_of({1, 5, 16}), one_of({1, 7, 24}), one_of({0, 3, 8, 16}), toss(), toss(), 0.5F,
                toss() ? 0.0F : -1};
        batch.count = one_of({1, 1, 3});
        gemm.leading_a = (gemm.transpose_a ? gemm.m : gemm.k) + one_of({0, 1, 8});
        gemm.leading_b = (gemm.transpose_b ? gemm.k : gemm.n) + one_of({0, 1, 8});
        // As the heads of an attention layer are, the outputs may be side by side.
        batch.stride_c = toss() ? std::optional(gemm.n) : std::nullopt;
        gemm.leading_c = gemm.n * (batch.stride_c ? batch.count : 1) + one_of({0, 1, 8});
        for (std::size_t& offset : offsets) {
            offset = one_of({0, 0, 1, 8});
        }
        // cuBLAS has no algorithm for a bias on one column of no terms.
        has_bias = toss() && (gemm.n > 1 || gemm.k > 0);
        activation = static_cast<Activation>(random() % 3);
    }

    /// A, B, the bias and C are all taken from `values`, at their offsets.
    [[nodiscard]] Floats on_host(const Floats& values) const {
        const auto at = [&](std::size_t which, std::size_t index) {
            return double{values.at(offsets.at(which) + index)};
        };
        const std::size_t lda = gemm.leading_a.value_or(0);
        const std::size_t ldb = gemm.leading_b.value_or(0);
        const std::size_t ldc = gemm.leading_c.value_or(0);
        Floats out = values;
        for (std::size_t index = 0; index < batch.count * gemm.m * gemm.n; ++index) {
            const std::size_t item = index / gemm.n / gemm.m;
            const std::size_t row = index / gemm.n % gemm.m;
            const std::size_t column = index % gemm.n;
            const std::size_t place = item * batch.stride_c.value_or(gemm.m * ldc) + row * ldc + column;
            double x = gemm.beta * at(3, place) + (has_bias ? at(2, column) : 0);
            for (std::size_t i = 0; i < gemm.k; ++i) {
                x += gemm.alpha *
                     at(0, gemm.transpose_a ? (item * gemm.k + i) * lda + row : (item * gemm.m + row) * lda + i) *
                     at(1, gemm.transpose_b ? (item * gemm.n + column) * ldb + i : (item * gemm.k + i) * ldb + column);
            }
            const double gelu = x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
            const std::array results{x, std::max(x, 0.0), gelu};
            out.at(offsets[3] + place) = static_cast<float>(results.at(static_cast<std::size_t>(activation)));
        }
        return out;
    }

    Gemm gemm;
    Batch batch;
    std::array<std::size_t, 4> offsets{};
    bool has_bias;
    Activation activation;
};

template <class T>
void check_blocks_of(const EitherDevice& device, float tolerance) {
    const Floats values = eighths(4000, 1);
    const auto in = DeviceMemory<T>::from(device.context, std::vector<T>(values.begin(), values.end()));
    auto out = DeviceMemory<T>::uninitialized(device.context, in.size());
    std::mt19937 random(sizeof(T)); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    for (int round = 0; round < 60; ++round) {
        const BlockProduct product(random);
        const auto& [its, batch, offsets, has_bias, activation] = product;
        CAPTURE(name_of(dtype_of<T>), round, its.m, its.n, its.k, its.beta, batch.count, has_bias, activation);
        copy(out, in, device.stream);
        gemm_strided_batched_fused(device.context,
                                   {its.m, its.n, its.k, its.transpose_a, its.transpose_b, its.alpha, its.beta,
                                    its.precision, its.leading_a, its.leading_b, its.leading_c},
                                   batch, in.slice(offsets[0]), in.slice(offsets[1]),
                                   {has_bias ? in.slice(offsets[2], its.n) : nullptr, activation},
                                   out.slice(offsets[3]), device.stream);
        const std::vector<T> actual = out.to_vector(device.stream);
        const Floats expected = product.on_host(values);
        const auto is_close = [&](T result, float wanted) {
            return std::abs(static_cast<float>(result) - wanted) <= tolerance * std::max(1.0F, std::abs(wanted));
        };
        CHECK(std::ranges::equal(actual, expected, is_close));
    }
}

TEST_CASE_METHOD(EitherDevice, "products of blocks, with any epilogue, equal the host's and touch nothing else") {
    check_blocks_of<float>(*this, 1e-4F);
    check_blocks_of<double>(*this, 1e-4F);
    check_blocks_of<__half>(*this, 1e-3F);
    check_blocks_of<__nv_bfloat16>(*this, 8e-3F);
}

TEST_CASE_METHOD(EitherDevice, "a product updates one block of a matrix from two others") {
    auto matrix = DeviceMemory<float>::from(context, {9, 2, 3, 4, 10, 20, 5, 30, 40});
    gemm(context, {.m = 2, .n = 2, .k = 1, .alpha = -1, .beta = 1, .leading_a = 3, .leading_b = 3, .leading_c = 3},
         matrix.slice(3), matrix.slice(1), matrix.slice(4));
    CHECK(matrix.to_vector() == Floats{9, 2, 3, 4, 2, 8, 5, 20, 25});
}

TEST_CASE_METHOD(EitherDevice, "a replayed product follows its bias, its activation and its leading dimensions") {
    const auto in = DeviceMemory<float>::from(context, {1, 2, 3, -10, 100});
    auto out = DeviceMemory<float>::zeroes(context, 2);
    Replay replay(stream);
    const auto run = [&](std::size_t leading, const GemmEpilogue<float>& epilogue) {
        replay.run([&](CaptureScope& scope) {
            gemm_fused(context, {.m = 2, .n = 1, .k = 1, .leading_a = leading}, in, in.slice(1, 1), epilogue, out,
                       scope);
        });
        return out.to_vector(stream);
    };
    CHECK(run(1, {}) == Floats{2, 4});
    CHECK(run(2, {}) == Floats{2, 6});
    CHECK(run(2, {in.slice(4)}) == Floats{102, 106});
    CHECK(run(2, {in.slice(3, 1)}) == Floats{-8, -4});
    CHECK(run(2, {in.slice(3, 1), Activation::Relu}) == Floats{0, 0});
}

TEST_CASE_METHOD(EitherDevice, "a product runs when its graph does, in a condition's body too") {
    context.prepare(Library::Cublas);
    const auto two = DeviceMemory<float>::from(context, {2});
    auto sum = DeviceMemory<float>::zeroes(context, 1);
    auto flag = DeviceMemory<int>::zeroes(context, 1);
    const GraphExec exec = context.capture_executable([&](CaptureScope& scope) {
        scope.when(
            flag, [&](CaptureScope& body) { gemm(context, {.m = 1, .n = 1, .k = 1, .beta = 1}, two, two, sum, body); });
    });
    for (const int is_due : {1, 0, 1}) {
        flag.fill(is_due, stream);
        exec.launch(stream);
    }
    CHECK(sum.to_vector(stream) == Floats{8});
}

TEST_CASE_METHOD(EitherDevice, "products are ordered by the ranges that they use") {
    auto all = DeviceMemory<float>::from(context, {2, 0, 0, 0});
    Replay replay(stream, {.order = Order::ByData});
    constexpr Gemm one{.m = 1, .n = 1, .k = 1, .leading_a = 1, .leading_b = 1, .leading_c = 1};
    replay.run([&](CaptureScope& scope) {
        gemm(context, one, all, all, all.slice(1), scope);
        gemm(context, one, all, all, all.slice(2), scope);
        gemm_fused(context, one, all, all, {all.slice(2, 1)}, all.slice(3), scope);
    });
    CHECK(all.to_vector(stream) == Floats{2, 4, 4, 8});
#ifdef ON_FAKE_DEVICE
    // Only the third waits, and only for its bias. On a GPU a product may have edges of its own.
    const std::string dot = replay.to_dot();
    CAPTURE(dot);
    CHECK((dot.find("->") != std::string::npos && dot.find("->") == dot.rfind("->")));
#endif
}

} // namespace
} // namespace cubind::test
