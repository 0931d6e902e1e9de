#pragma once

#include "standin/code.hpp"
#include "standin/streams.hpp"

namespace cubind::standin {

constexpr Extent largest_grid{2147483647, 65535, 65535};
constexpr Extent largest_block{1024, 1024, 64};
constexpr unsigned most_threads = 1024;
constexpr unsigned multiprocessors = 4;
constexpr std::size_t default_shared_bytes = std::size_t{48} * 1024;

/// What a block can have after opting in.
[[nodiscard]] constexpr std::size_t most_shared_bytes(int capability) {
    return std::size_t{1024} * (capability >= 90 ? 227 : 64);
}

struct Function : Object {
    KernelCode code;
    std::size_t dynamic_shared_limit = 0;
    bool allows_large_clusters = false;
    int preferred_shared_percent = -1;
};

/// Checks the geometry, and copies the arguments.
[[nodiscard]] Operation make_launch(const CUDA_KERNEL_NODE_PARAMS& parameters);
void set_option(Operation& launch, CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
[[nodiscard]] CUlaunchAttributeValue option_of(const Operation& launch, CUlaunchAttributeID id);

/// Refuses options that do not fit the geometry, the kernel or the device.
void check_options(const Operation& launch);

/// Notes a misuse if the kernel's module is unloaded, or an argument points to freed memory.
void check_alive(const Operation& launch);

} // namespace cubind::standin
