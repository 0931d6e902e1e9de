// The calls that give a kernel to a graph's node by hand. A captured launch needs none of them.

#include "instrument/host_launch.hpp"
#include "instrument/wrap.hpp"
#include "work/observed.hpp"

namespace cubind::detail {
namespace {

/// Calls `set` with the parameters of the instrumented copy, or else `plain`. `Parameters` is either of the runtime's
/// structs for a kernel's node. `node` is null for that of an executable.
template <class Parameters>
cudaError_t set_node(const Parameters* given, CUgraph graph, CUgraphNode node,
                     const std::function<Status(const CUDA_KERNEL_NODE_PARAMS&)>& set,
                     const std::function<cudaError_t()>& plain) {
    if (given == nullptr) {
        return plain();
    }
    LaunchTaker taker(
        [&](const Work& work, CUfunction copy, void** values) {
            const dim3 grid = given->gridDim;
            const dim3 block = given->blockDim;
            check(set({copy, grid.x, grid.y, grid.z, block.x, block.y, block.z, given->sharedMemBytes, values, nullptr,
                       nullptr, nullptr}),
                  "give it to a node");
            if (node != nullptr && work.footprint != nullptr) {
                note_foreign_node(node, *work.footprint);
            }
        },
        graph);
    return submit_or({given->func, config_of(given->gridDim, given->blockDim, given->sharedMemBytes),
                      given->kernelParams, given->extra},
                     taker.queue(), plain);
}

template <class Parameters>
cudaError_t set_in_graph(cudaGraph_t graph, cudaGraphNode_t node, const Parameters* given,
                         const std::function<cudaError_t()>& plain) {
    const auto set = [&](const auto& copy) {
        return runtime_only_entry<PFN_cuGraphKernelNodeSetParams_v12000>("cuGraphKernelNodeSetParams", 12000)(node,
                                                                                                              &copy);
    };
    return set_node(given, graph, node, set, plain);
}

template <class Parameters>
cudaError_t set_in_exec(cudaGraphExec_t exec, cudaGraphNode_t node, const Parameters* given,
                        const std::function<cudaError_t()>& plain) {
    const auto set = [&](const auto& copy) { return driver().exec_kernel_node_set_params(exec, node, &copy); };
    return set_node(given, nullptr, nullptr, set, plain);
}

/// The runtime adds the node, with its edges and its own errors, and the copy then takes the kernel's place.
template <class Parameters>
cudaError_t after_adding(cudaError_t status, const cudaGraphNode_t* node, cudaGraph_t graph, const Parameters* given) {
    return status == cudaSuccess ? set_in_graph(graph, *node, given, [] { return cudaSuccess; }) : status;
}

const auto* kernel_in(const cudaGraphNodeParams* any) noexcept {
    return any != nullptr && any->type == cudaGraphNodeTypeKernel ? &any->kernel : nullptr;
}

/// In CUDA 12 the node's parameters are the fifth argument and the last. CUDA 13 has one more before them.
const cudaGraphNodeParams* last_of(std::uintptr_t fifth, const cudaGraphNodeParams* sixth) noexcept {
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version < 13000 ? reinterpret_cast<const cudaGraphNodeParams*>(fifth) : sixth;
}

/// The runtime does not know an instrumented copy, and the program expects its own function.
template <class Real>
cudaError_t get_parameters(Real real, cudaGraphNode_t node, cudaKernelNodeParams* result) {
    CUDA_KERNEL_NODE_PARAMS native{};
    const void* function = result != nullptr && driver_in_use().graph_kernel_node_get_params(node, &native).ok()
                               ? host_function_of(native.func)
                               : nullptr;
    if (function == nullptr) {
        return real(node, result);
    }
    *result = {const_cast<void*>(function),
               {native.gridDimX, native.gridDimY, native.gridDimZ},
               {native.blockDimX, native.blockDimY, native.blockDimZ},
               native.sharedMemBytes,
               native.kernelParams,
               nullptr};
    return cudaSuccess;
}

} // namespace

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphAddKernelNode,
            (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
             const cudaKernelNodeParams* given),
            after_adding(real(node, graph, after, count, given), node, graph, given))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphAddNode,
            (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after, std::uintptr_t fourth,
             std::uintptr_t fifth, cudaGraphNodeParams* sixth),
            after_adding(real(node, graph, after, fourth, fifth, sixth), node, graph, kernel_in(last_of(fifth, sixth))))

CUBIND_WRAP(CUBIND_IF_PRESENT, cudaGraphAddNode_v2,
            (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after, const cudaGraphEdgeData* edges,
             std::size_t count, cudaGraphNodeParams* given),
            after_adding(real(node, graph, after, edges, count, given), node, graph, kernel_in(given)))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphKernelNodeSetParams, (cudaGraphNode_t node, const cudaKernelNodeParams* given),
            set_in_graph(nullptr, node, given, [&] { return real(node, given); }))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphNodeSetParams, (cudaGraphNode_t node, cudaGraphNodeParams* given),
            set_in_graph(nullptr, node, kernel_in(given), [&] { return real(node, given); }))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphExecKernelNodeSetParams,
            (cudaGraphExec_t exec, cudaGraphNode_t node, const cudaKernelNodeParams* given),
            set_in_exec(exec, node, given, [&] { return real(exec, node, given); }))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphExecNodeSetParams,
            (cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraphNodeParams* given),
            set_in_exec(exec, node, kernel_in(given), [&] { return real(exec, node, given); }))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, cudaKernelNodeParams* result),
            get_parameters(real, node, result))

} // namespace cubind::detail
