#pragma once

#include <cubind/graph_node.hpp>
#include <cubind/kernel_parameters.hpp>
#include <cubind/launch_config.hpp>
#include <cubind/queue.hpp>
#include <cubind/raw_module.hpp>

namespace cubind {

/// What a kernel's loaded code needs. Registers and local bytes are for each thread.
struct FunctionAttributes {
    int registers = 0;
    unsigned max_threads_per_block = 0;
    std::size_t static_shared_bytes = 0;
    std::size_t local_bytes = 0;
    /// Nothing if it is left to the driver.
    std::optional<unsigned> preferred_shared_percent{};
};

/// A kernel found by name, which keeps its module alive. A launch throws `ArgumentMismatch` unless the arguments have
/// the count and types of the kernel's parameters.
class Function {
public:
    /// Sends the launch to any queue, and returns its node if it has one.
    GraphNode launch(const Queue& queue, const LaunchConfig& config, const KernelParameters& parameters) const;

    /// Launches on the default stream.
    void launch(const LaunchConfig& config, const KernelParameters& parameters) const;
    /// Short for `launch({graph, dependencies}, config, parameters)`.
    GraphNode add_to_graph(Graph& graph, Dependencies dependencies, const LaunchConfig& config,
                           const KernelParameters& parameters) const;
    /// Replaces a kernel node's launch. The node may have been made for another kernel.
    void set_node_params(GraphExec& exec, const GraphNode& node, const LaunchConfig& config,
                         const KernelParameters& parameters) const;

    /// Its name and parameters, valid while the module lives.
    [[nodiscard]] const KernelInfo& info() const;
    /// Loads the kernel if the driver has not yet done so.
    [[nodiscard]] FunctionAttributes attributes() const;

    /// Shared memory and the L1 cache divide one store. This asks for that share of the most shared memory that a
    /// multiprocessor can have: 100 lets the most blocks run at once, and 0 leaves the most cache. A launch still gets
    /// what it needs. It holds for every later launch of the kernel, so set it before recording any.
    /// `std::nullopt` leaves the choice to the driver. Throws `InvalidArgument` past 100.
    void set_preferred_shared_percent(std::optional<unsigned> percent) const;

    /// How many blocks of this size and shared memory fit on one multiprocessor at once.
    [[nodiscard]] unsigned blocks_per_multiprocessor(unsigned block_size, std::size_t shared_bytes = 0) const;

    /// How many of the config's clusters fit on the device at once.
    [[nodiscard]] unsigned max_active_clusters(const LaunchConfig& config) const;

    /// A thread for each element, in blocks of the size that gives the best occupancy.
    [[nodiscard]] LaunchConfig config_for(detail::ThreadCount count, std::size_t shared_bytes = 0) const;

    /// That block size, with as many blocks as run at once: for grid-stride loops and cooperative launches.
    [[nodiscard]] LaunchConfig config_filling_device(std::size_t shared_bytes = 0) const;

    /// The `CUfunction`, valid while the module lives.
    [[nodiscard]] CUfunc_st* native_handle() const;

private:
    friend detail::Access;
    Function(RawModule module, detail::Kernel& kernel) noexcept : module_(std::move(module)), kernel_(&kernel) {}

    [[nodiscard]] detail::Kernel& kernel() const;
    [[nodiscard]] std::vector<detail::Argument> check(const KernelParameters& parameters) const;

    RawModule module_;
    detail::Kernel* kernel_;
};

} // namespace cubind
