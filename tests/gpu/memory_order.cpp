// With kernels that really are slow, so that a missing wait gives a wrong value.

#include "gpu/fixture.hpp"

#include <cudaTypedefs.h>

namespace cubind::test {
namespace {

TEST_CASE_METHOD(Probes, "calls with no stream follow a slow kernel and pass an unrelated one", "[no-memcheck]") {
    const Stream other = context.create_stream();
    auto unrelated = DeviceMemory<int>::zeroes(context, 1);
    k.slow_copy(stream, one, nullptr, out, 1, 0, 0);
    context.synchronize();

    k.slow_copy(other, one, nullptr, unrelated, 1, 1, 500);
    k.slow_copy(stream, one, nullptr, out, 1, 7, 20);
    CHECK(out.to_vector() == Ints{7});
    k.slow_copy(stream, one, nullptr, out.data(), 1, 8, 20);
    out.copy_from_host(Ints{9});
    CHECK(out.to_vector(stream) == Ints{9});
    CHECK_FALSE(other.is_done());
}

TEST_CASE_METHOD(Probes, "a download with no stream follows a slow kernel whose foreign stream is gone") {
    const CurrentContext current(context);
    CUstream foreign = nullptr;
    const auto create = reinterpret_cast<PFN_cuStreamCreate_v2000>(driver_function("cuStreamCreate", 2000));
    const auto destroy = reinterpret_cast<PFN_cuStreamDestroy_v4000>(driver_function("cuStreamDestroy", 4000));
    REQUIRE(create(&foreign, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
    k.slow_copy(foreign, one, nullptr, out, 1, 7, 30);
    REQUIRE(destroy(foreign) == CUDA_SUCCESS);
    CHECK(out.to_vector() == Ints{7});
}

TEST_CASE_METHOD(Probes, "stream-ordered memory is not reused under another stream's slow kernel") {
    const Stream reader = context.create_stream();
    auto pooled = DeviceMemory<int>::stream_ordered(stream, 1);
    pooled.copy_from_host(Ints{7}, stream);
    reader.wait(stream.record_event());
    k.slow_copy(reader, one, pooled, out, 1, 0, 50);
    pooled = {};
    pooled = DeviceMemory<int>::stream_ordered(stream, 1);
    pooled.fill_zero(stream);
    CHECK(result() == 7);
}

} // namespace
} // namespace cubind::test
