#pragma once

#include "instrument/host_kernels.hpp"
#include "work/sink.hpp"

#include <cuda_runtime_api.h>

namespace cubind::detail {

/// A launch as a program gave it to the CUDA runtime.
struct HostLaunch {
    const void* function;
    LaunchConfig config;
    /// One for each parameter.
    void** values;
    /// In place of those, a buffer with all of them, as `cuLaunchKernel` takes it.
    void** extra = nullptr;
};

[[nodiscard]] inline LaunchConfig config_of(dim3 grid, dim3 block, std::size_t shared_bytes) noexcept {
    return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
}

/// Checks the launch and submits it, or else calls `plain`, which gives it to the CUDA runtime. That is also done
/// with a launch that the driver refuses, so the program gets the error that it would have had.
[[nodiscard]] cudaError_t submit_or(const HostLaunch& launch, const Queue& queue,
                                    const std::function<cudaError_t()>& plain) noexcept;

/// A queue that hands the final form of a launch to a function: its instrumented copy, with all its arguments.
class LaunchTaker final : public Sink {
public:
    using Take = std::function<void(const Work& work, CUfunction function, void** values)>;

    /// `graph` is where its node goes, if that is known.
    explicit LaunchTaker(Take take, CUgraph graph = nullptr) : take_(std::move(take)), graph_(graph) {}

    [[nodiscard]] Queue queue() noexcept { return Access::queue_of(*this); }

    GraphNode take(const Work& work, const Queue& queue) override;
    /// Launches do not ask.
    [[nodiscard]] ContextState& context() const noexcept override { std::terminate(); }
    [[nodiscard]] CUgraph native_graph() const noexcept override { return graph_; }
    [[nodiscard]] bool is_for_one_launch() const noexcept override { return true; }

private:
    Take take_;
    CUgraph graph_;
};

} // namespace cubind::detail
