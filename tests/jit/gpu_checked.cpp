#include "jit/scratch.hpp"
#include "support/errors.hpp"

#include <cubind/cubind.hpp>
#include <jit_checked.hpp>

namespace cubind::test {
namespace {

TEST_CASE_METHOD(JitScratch, "a JIT module is checked, whether its code is new or comes from the cache") {
    for (const bool is_cached : {false, true}) {
        const Context context = Context::create(0);
        const auto module = jit_checked::Module::create(context, {.definitions = {"UNUSED=1"}});
        CHECK(module.raw().artifact().from_cache == is_cached);
        auto bytes = DeviceMemory<unsigned char>::from(context, std::vector<unsigned char>(1000, 32));
        const auto divide = [&](std::size_t count) {
            module.raw().function("divide").launch({1, 1024}, {bytes.data(), static_cast<unsigned char>(2), count});
            context.synchronize();
        };
        divide(1000);
        check_error(ErrorCode::OutOfBounds,
                    {"divide.cu:5: jit_checked::divide read bytes[1000], and 'bytes' has 1000 elements"},
                    [&] { divide(1001); });
        CHECK(bytes.to_vector() == std::vector<unsigned char>(1000, 8));
    }
}

} // namespace
} // namespace cubind::test
