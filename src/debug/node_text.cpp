#include "debug/node_text.hpp"

#include "driver/topology.hpp"
#include "launch/describe.hpp"
#include "module/kernel_index.hpp"

namespace cubind::detail {
namespace {

CUlaunchAttributeValue option_of(CUgraphNode node, CUlaunchAttributeID option) {
    CUlaunchAttributeValue value{};
    check(driver().graph_kernel_node_get_attribute(node, option, &value), "read a kernel node's options");
    return value;
}

/// A node does not tell which of a kernel's aliases made it.
std::string name_of(CUfunction function, const std::vector<const Kernel*>& aliases) {
    std::string name;
    for (const Kernel* alias : aliases) {
        name += concat(name.empty() ? "" : " or ", alias->label());
    }
    if (!name.empty()) {
        return name;
    }
    const char* symbol = "a kernel";
    if (function != nullptr) {
        check(driver().func_get_name(&symbol, function), "name a graph's kernel");
    }
    return source_name(symbol);
}

NodeText kernel_text(CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS launch{};
    check(driver().graph_kernel_node_get_params(node, &launch), "read a kernel node");
    const std::vector<const Kernel*> aliases = kernels_of(launch.func);
    const std::string name = name_of(launch.func, aliases);
    NodeText text{name + config_text(config_of(node, launch)), name};
    const auto parameters = aliases.empty() ? HostSpan<const ParameterInfo>() : aliases.front()->info().parameters;
    for (std::size_t i = 0; launch.kernelParams != nullptr && i < parameters.size(); ++i) {
        text.arguments.push_back(argument_text(parameters[i], launch.kernelParams[i]));
    }
    return text;
}

} // namespace

LaunchConfig config_of(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
    LaunchConfig config{{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                        {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                        launch.sharedMemBytes};
    if (const auto cluster = option_of(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim; cluster.x != 0) {
        config.cluster = Dim3{cluster.x, cluster.y, cluster.z};
    }
    config.cooperative = option_of(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative != 0;
    config.dependent_launch = is_dependent_launch(node);
    if (const int priority = option_of(node, CU_LAUNCH_ATTRIBUTE_PRIORITY).priority; priority != 0) {
        config.priority = priority;
    }
    return config;
}

NodeText text_of(CUgraphNode node) {
    switch (const CUgraphNodeType type = type_of(node)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_text(node);
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
        CUDA_MEMCPY3D copy{};
        check(driver().graph_memcpy_node_get_params(node, &copy), "read a memcpy node");
        return {concat("copy ", copy.WidthInBytes * copy.Height * copy.Depth, " bytes")};
    }
    case CU_GRAPH_NODE_TYPE_MEMSET: {
        CUDA_MEMSET_NODE_PARAMS fill{};
        check(driver().graph_memset_node_get_params(node, &fill), "read a memset node");
        return {concat(fill.value == 0 ? "zero " : "fill ", fill.width * fill.height * fill.elementSize, " bytes")};
    }
    case CU_GRAPH_NODE_TYPE_HOST:
        return {"host function"};
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return {"child graph"};
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return {"empty"};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return {"wait for an event"};
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return {"record an event"};
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return {"allocate"};
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return {"free"};
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return {"conditional"};
    default:
        return {concat("node of type ", static_cast<int>(type))};
    }
}

} // namespace cubind::detail
