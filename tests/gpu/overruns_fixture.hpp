#pragma once

#include "gpu/fixture.hpp"

#include <overruns.hpp>

namespace cubind::test {

struct Overruns {
    Context context = gpu();
    Stream stream = context.create_stream();
    overruns::Module module = overruns::Module::create(context);
    overruns::Kernels k{module};
    DeviceMemory<float> pool = DeviceMemory<float>::zeroes(context, 3000);
    DeviceMemory<int> ints = DeviceMemory<int>::zeroes(context, 256);
    const LaunchConfig one{};

    /// What the next wait throws, or nothing.
    std::string report() {
        try {
            stream.synchronize();
        } catch (const Error& error) {
            REQUIRE(error.code() == ErrorCode::OutOfBounds);
            return error.what();
        }
        return "";
    }

    int ints_set() {
        const Ints values = ints.to_vector();
        return static_cast<int>(std::ranges::count_if(values, [](int value) { return value != 0; }));
    }
};

} // namespace cubind::test
