#include "support/errors.hpp"

#include <cubind/kernels/module.hpp>
#include <standin/standin.hpp>

namespace cubind::test {
namespace {

struct OnStandin {
    OnStandin() { standin::reset({.devices = {80}}); }
};

struct Filling : OnStandin {
    Context context = Context::create(0);
    kernels::Module module = kernels::Module::create(context);
    kernels::Layout four = kernels::Layout::contiguous({4});
    DeviceMemory<float> floats = DeviceMemory<float>::zeroes(context, 4);
};

TEST_CASE_METHOD(Filling, "a scalar has its buffer's type unless the buffer is bytes") {
    check_error(ErrorCode::ArgumentMismatch, {"i32", "f32"},
                [&] { module.const_set(nullptr, floats, four, kernels::Scalar(1)); });
    CHECK(standin::launches().empty());

    auto bytes = DeviceMemory<std::uint8_t>::zeroes(context, 16);
    module.const_set(nullptr, floats, four, kernels::Scalar(1.0F));
    module.const_set(nullptr, floats.ref().as<std::byte>(), four, kernels::Scalar(1));
    module.const_set(nullptr, bytes, four, kernels::Scalar(1));
    CHECK(standin::launches().size() == 3);
}

TEST_CASE("a device that cannot load the code is told how to build for it") {
    standin::reset({.devices = {70}});
    check_error(ErrorCode::NoCompatibleImage, {"CUBIND_KERNELS_ARCHITECTURES"},
                [] { return kernels::Module::create(Context::create(0)); });
}

TEST_CASE("a device that has only PTX to run compiles just the kernels that are used") {
    standin::reset({.devices = {120}});
    {
        const Context context = Context::create(0);
        const auto module = kernels::Module::create(context);
        auto floats = DeviceMemory<float>::zeroes(context, 8);
        const std::size_t loads = standin::count("cuModuleLoadDataEx");
        const kernels::Layout square = kernels::Layout::contiguous({2, 2});
        for (int call = 0; call < 2; ++call) {
            module.matmul(nullptr, floats.slice(0, 4), floats.slice(0, 4), floats.slice(4, 4), {square, square});
            CHECK(standin::count("cuModuleLoadDataEx") == loads + 1);
        }
        CHECK(standin::launches().size() == 2);
        module.preload();
        CHECK(standin::count("cuModuleLoadDataEx") > loads + 50);
    }
    CHECK(standin::leaks().empty());
}

TEST_CASE_METHOD(Filling, "a module that was moved from still works") {
    // NOLINTNEXTLINE(performance-move-const-arg): that it copies is the point
    const kernels::Module other = std::move(module);
    other.const_set(nullptr, floats, four, 1.0F);
    module.const_set(nullptr, floats, four, 2.0F); // NOLINT(bugprone-use-after-move)
    CHECK(standin::launches().size() == 2);
}

} // namespace
} // namespace cubind::test
