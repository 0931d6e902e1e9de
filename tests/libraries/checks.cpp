#include "libraries/standin_fixture.hpp"

#include <test_scale.hpp>

#include <cstring>

namespace {

std::vector<std::string> libraries_sought;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" void* __real_dlopen(const char* file, int mode);

/// Makes this a machine that has a driver and no other library of NVIDIA's.
extern "C" void* __wrap_dlopen(const char* file, int mode) {
    if (std::strcmp(file, "libcuda.so.1") == 0) {
        return __real_dlopen(file, mode);
    }
    libraries_sought.emplace_back(file);
    return __real_dlopen((std::string("/nonexistent/") + file).c_str(), mode);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cubind::test {
namespace {

constexpr std::size_t past_32_bits = std::size_t{1} << 31U;

struct NoLibraries : TwoDevices {
    NoLibraries() { libraries_sought.clear(); }

    Context context = Context::create(0);
    const DeviceMemory<float> a = DeviceMemory<float>::zeroes(context, 15);
    const DeviceMemory<float> b = DeviceMemory<float>::zeroes(context, 21);
    DeviceMemory<float> c = DeviceMemory<float>::zeroes(context, 35);
    DeviceMemory<float> big = DeviceMemory<float>::zeroes(context, 1000);

    template <class Action>
    static void check_refused(ErrorCode code, std::initializer_list<std::string> parts, Action&& action) {
        check_error(code, parts, action);
        CHECK(libraries_sought.empty());
    }
};

TEST_CASE_METHOD(NoLibraries, "a missing library is sought by its versioned name and leaves kernels working") {
    const auto unavailable = [](const char* title, auto action) {
        check_error(ErrorCode::LibraryUnavailable, {title, "LD_LIBRARY_PATH"}, action);
    };
    unavailable("cuBLAS", [&] { sgemm(context, small_gemm, a, b, c); });
    unavailable("cuBLAS", [&] { context.prepare(Library::Cublas); });
    unavailable("cuDNN", [&] { return ConvolutionPlan::create(context, small_convolution); });
    unavailable("cuDNN", [&] { context.prepare(Library::Cudnn); });
    REQUIRE(libraries_sought.size() == 4);
    CHECK(libraries_sought.front().starts_with("libcublasLt.so.1"));
    CHECK(libraries_sought.back() == "libcudnn.so.9");

    test_scale::Module::create(context).scale_add_with_memory({}, a, c, 2, 1);
    CHECK(standin::launches().size() == 1);
}

TEST_CASE_METHOD(NoLibraries, "a driver-only profile forbids the libraries before any argument is checked") {
    const auto strict = Context::create(0, Profile::driver_only("player"));
    check_refused(ErrorCode::LibraryForbidden, {"cuBLAS", "player"},
                  [&] { sgemm(strict, {past_32_bits, 1, 1}, nullptr, nullptr, nullptr); });
    check_refused(ErrorCode::LibraryForbidden, {"cuDNN", "player"},
                  [&] { return ConvolutionPlan::create(strict, {}); });
    check_refused(ErrorCode::LibraryForbidden, {"cuBLAS"}, [&] { strict.prepare(Library::Cublas); });
    check_refused(ErrorCode::LibraryForbidden, {"cuDNN"}, [&] { strict.prepare(Library::Cudnn); });
}

TEST_CASE_METHOD(NoLibraries, "a product names a buffer of the wrong length") {
    const auto error = error_of<LengthError>([&] { sgemm(context, small_gemm, a.slice(0, 14), b, c); });
    CHECK(error.expected() == 15);
    CHECK(error.actual() == 14);
    CHECK_CONTAINS(error.what(), "matrix A");
    check_refused(ErrorCode::BufferLength, {"matrix B has 15", "have 21"},
                  [&] { sgemm(context, small_gemm, a, a, c); });
    check_refused(ErrorCode::BufferLength, {"matrix C has 1000"}, [&] { sgemm(context, small_gemm, a, b, big); });
    check_refused(ErrorCode::BufferLength, {"matrix C", "have 115"},
                  [&] { sgemm_strided_batched(context, small_gemm, {3, 0, 0, 40}, a, b, big); });
}

TEST_CASE_METHOD(NoLibraries, "a product refuses sizes that the library's integers cannot hold") {
    const auto overflows = [&](const std::string& part, const Gemm& gemm, const Batch& batch) {
        check_refused(ErrorCode::DimensionOverflow, {part},
                      [&] { sgemm_strided_batched(context, gemm, batch, a, b, c); });
    };
    overflows("m is 2147483648", {past_32_bits, 1, 1}, {});
    overflows("n is 2147483648", {1, past_32_bits, 1}, {});
    overflows("k is 2147483648", {1, 1, past_32_bits}, {});
    overflows("batch count is 2147483648", small_gemm, {past_32_bits});
    overflows("matrix A", {past_32_bits - 1, 1, past_32_bits - 1}, {});
    // The length that this stride needs wraps round to the buffer's.
    overflows("matrix A", small_gemm, {.count = 3, .stride_a = std::size_t{1} << 63U});
}

TEST_CASE_METHOD(NoLibraries, "a product refuses an output that overlaps itself or an input") {
    check_refused(ErrorCode::Unsupported, {"stride_c is 34", "35"},
                  [&] { sgemm_strided_batched(context, small_gemm, {2, 0, 0, 34}, a, b, big.slice(0, 69)); });
    check_refused(ErrorCode::Unsupported, {"overlaps matrix A"},
                  [&] { sgemm(context, small_gemm, big.slice(0, 15), b, big.slice(14, 35)); });
    check_refused(ErrorCode::Unsupported, {"overlaps matrix B"},
                  [&] { sgemm(context, small_gemm, a, big.slice(34, 21), big.slice(0, 35)); });
    // Neighbours pass the checks, and so get as far as the library.
    check_error(ErrorCode::LibraryUnavailable, {},
                [&] { sgemm(context, small_gemm, big.slice(0, 15), big.slice(50, 21), big.slice(15, 35)); });
}

TEST_CASE_METHOD(NoLibraries, "a product checks its leading dimensions and its epilogue") {
    const auto refuses = [&](ErrorCode code, const std::string& part, const Gemm& gemm, const Batch& batch = {}) {
        check_refused(code, {part}, [&] { sgemm_strided_batched(context, gemm, batch, a, b, big); });
    };
    using enum ErrorCode;
    refuses(InvalidArgument, "matrix A is 4, and a row of it, as it is stored, has 5",
            {.m = 5, .n = 7, .k = 3, .transpose_a = true, .leading_a = 4});
    refuses(DimensionOverflow, "of matrix C is 2147483648", {.m = 5, .n = 7, .k = 3, .leading_c = past_32_bits});
    refuses(BufferLength, "have 23", {.m = 5, .n = 7, .k = 3, .leading_b = 8});
    refuses(Unsupported, "outputs overlap", {.m = 5, .n = 7, .k = 3, .leading_c = 20}, {3, 0, 0, 7});

    // A has columns 0 to 2 of a matrix that is 10 wide.
    constexpr Gemm in_place{.m = 5, .n = 7, .k = 3, .leading_a = 10, .leading_c = 10};
    for (const std::size_t first : {2U, 4U, 12U}) {
        check_refused(Unsupported, {"overlaps matrix A"}, [&] { sgemm(context, in_place, big, b, big.slice(first)); });
    }
    check_error(LibraryUnavailable, {}, [&] { sgemm(context, in_place, big, b, big.slice(3)); });
    libraries_sought.clear();

    check_refused(BufferLength, {"the bias has 15"}, [&] { gemm_fused(context, small_gemm, a, b, {a}, c); });
    check_refused(Unsupported, {"overlaps the bias"}, [&] { gemm_fused(context, small_gemm, a, b, {c.slice(28)}, c); });
}

TEST_CASE_METHOD(NoLibraries, "a product refuses null memory and the memory and streams of another device") {
    const auto other = Context::create(1);
    const Stream stream = other.create_stream();
    check_refused(ErrorCode::InvalidArgument, {"matrix A is null"},
                  [&] { sgemm(context, small_gemm, DeviceSpan<float>(nullptr, 15), b, c); });
    check_refused(ErrorCode::ContextMismatch, {"matrix A", "device 0"}, [&] { sgemm(other, small_gemm, a, b, c); });
    check_refused(ErrorCode::ContextMismatch, {"stream"}, [&] { sgemm(context, small_gemm, a, b, c, stream); });
    check_refused(ErrorCode::ContextMismatch, {"stream"},
                  [&] { sgemm(context, small_gemm, a, b, c, stream.native_handle()); });
}

TEST_CASE_METHOD(NoLibraries, "a product with no output succeeds without the library") {
    sgemm(context, {0, 7, 3}, nullptr, b, nullptr);
    sgemm(context, {5, 0, 3}, a, nullptr, nullptr);
    sgemm_strided_batched(context, small_gemm, {0}, nullptr, nullptr, nullptr);
    CHECK(libraries_sought.empty());
}

TEST_CASE("one number is a size for both axes") {
    constexpr Convolution shape{.input = {9, 8}, .padding = 2, .stride = {3}};
    CHECK((shape.input.height == 9 && shape.input.width == 8));
    CHECK((shape.padding.height == 2 && shape.padding.width == 2));
    CHECK((shape.stride.height == 3 && shape.stride.width == 3));
}

TEST_CASE_METHOD(NoLibraries, "a plan refuses impossible geometry and sizes past 32 bits") {
    const auto refuses = [&](ErrorCode code, const std::string& part, void (*spoil)(Convolution&)) {
        Convolution shape = small_convolution;
        spoil(shape);
        check_refused(code, {part}, [&] { return ConvolutionPlan::create(context, shape); });
    };
    using enum ErrorCode;
    refuses(Unsupported, "batch is 0", [](Convolution& shape) { shape.batch = 0; });
    refuses(Unsupported, "input_channels is 0", [](Convolution& shape) { shape.input_channels = 0; });
    refuses(Unsupported, "output_channels is 0", [](Convolution& shape) { shape.output_channels = 0; });
    refuses(Unsupported, "input.width is 0", [](Convolution& shape) { shape.input.width = 0; });
    refuses(Unsupported, "filter.height is 0", [](Convolution& shape) { shape.filter.height = 0; });
    refuses(Unsupported, "stride.width is 0", [](Convolution& shape) { shape.stride.width = 0; });
    refuses(Unsupported, "dilation.height is 0", [](Convolution& shape) { shape.dilation.height = 0; });
    refuses(Unsupported, "height is 12, and the padded input's only 11",
            [](Convolution& shape) { shape.filter.height = 12; });
    refuses(Unsupported, "width is 13", [](Convolution& shape) { shape.dilation.width = 12; });
    refuses(DimensionOverflow, "stride.height", [](Convolution& shape) { shape.stride.height = past_32_bits; });
    refuses(DimensionOverflow, "padding.width", [](Convolution& shape) { shape.padding.width = past_32_bits << 32U; });
    refuses(DimensionOverflow, "padded input", [](Convolution& shape) { shape.padding.width = past_32_bits / 2; });
    refuses(DimensionOverflow, "the input", [](Convolution& shape) { shape.batch = past_32_bits / 100; });
    refuses(DimensionOverflow, "the weights", [](Convolution& shape) { shape.output_channels = past_32_bits / 4; });
    refuses(DimensionOverflow, "the output", [](Convolution& shape) { shape.padding = {40'000, 40'000}; });
}

} // namespace
} // namespace cubind::test
