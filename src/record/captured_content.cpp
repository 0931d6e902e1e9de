#include "record/captured_content.hpp"

#include "debug/node_text.hpp"
#include "driver/pointers.hpp"
#include "driver/topology.hpp"
#include "module/kernel_index.hpp"

#include <algorithm>
#include <cstring>

namespace cubind::detail {
namespace {

template <class... Values>
void append_bytes(std::string& bytes, const Values&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(Values)), ...); // NOLINT(bugprone-sizeof-expression)
}

/// Where the arguments lie, for a launch that gave them as one block. Otherwise null.
const char* argument_block(void* const* extra) {
    for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            return static_cast<const char*>(extra[1]);
        }
    }
    return nullptr;
}

/// The offset and size of each parameter.
std::vector<std::pair<std::size_t, std::size_t>> parameters_of(CUfunction function) {
    // For another library's kernel, only a refusal shows where the parameters end.
    const std::vector<const Kernel*> ours = kernels_of(function);
    const std::size_t most = ours.empty() ? ~std::size_t{0} : ours.front()->info().parameters.size();
    std::vector<std::pair<std::size_t, std::size_t>> parameters;
    std::size_t offset = 0;
    std::size_t size = 0;
    while (parameters.size() < most && driver().func_get_param_info(function, parameters.size(), &offset, &size).ok()) {
        parameters.emplace_back(offset, size);
    }
    return parameters;
}

} // namespace

CapturedContent::CapturedContent(CUgraph graph, const CapturedContent* like) {
    try {
        read_graph(graph, like);
    } catch (const Error&) {
        // The driver need not describe another library's node. A lost context shows in the next call.
        nodes_.clear();
        is_whole_ = false;
    }
}

void CapturedContent::read_graph(CUgraph graph, const CapturedContent* like) {
    // A capture lists its nodes in the order of the calls.
    const std::vector<CUgraphNode> natives = nodes_of(graph);
    for (CUgraphNode native : natives) {
        Node& node = nodes_.emplace_back(Node{native});
        for (CUgraphNode earlier : dependencies_of(native)) {
            append_bytes(node.exact, std::find(natives.rbegin(), natives.rend(), earlier) - natives.rbegin());
        }
        const CUgraphNodeType type = type_of(native);
        append_bytes(node.exact, type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
            read_launch(node, like != nullptr && nodes_.size() <= like->nodes_.size() ? &like->nodes_[nodes_.size() - 1]
                                                                                      : nullptr);
        } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
            read_copy(node);
        } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
            CUDA_MEMSET_NODE_PARAMS fill{};
            check(driver().graph_memset_node_get_params(native, &fill), "read a memset node");
            append_bytes(node.exact, relative(fill.dst), fill.pitch, fill.value, fill.elementSize, fill.width,
                         fill.height);
        } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
            read_graph(child_of(native), like);
        } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
            CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
            check(driver().graph_alloc_node_get_params(native, &allocation), "read an allocation node");
            allocations_.emplace_back(allocation.dptr, allocation.bytesize);
            append_bytes(node.exact, allocation.bytesize);
        } else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_MEM_FREE) {
            is_whole_ = false;
        }
    }
}

void CapturedContent::read_launch(Node& node, const Node* like) {
    CUDA_KERNEL_NODE_PARAMS launch{};
    check(driver().graph_kernel_node_get_params(node.native, &launch), "read a kernel node");
    if (launch.func == nullptr) {
        is_whole_ = false;
        return;
    }
    const LaunchConfig config = config_of(node.native, launch);
    append_bytes(node.exact, launch.func, config.grid, config.block, config.shared_bytes, config.cooperative,
                 config.cluster.value_or(Dim3{0, 0, 0}), config.dependent_launch, config.priority.value_or(0));
    const char* block = argument_block(launch.extra);
    node.function = launch.func;
    node.parameters = like != nullptr && like->function == launch.func ? like->parameters : parameters_of(launch.func);
    for (std::size_t i = 0; i < node.parameters.size(); ++i) {
        const auto [offset, size] = node.parameters[i];
        if (launch.kernelParams == nullptr && block == nullptr) {
            is_whole_ = false;
            return;
        }
        // One byte may be an empty struct, and more than eight a struct with padding.
        const bool is_number_or_address = size == 2 || size == 4 || size == 8;
        std::string& bytes = is_number_or_address ? node.exact : node.inexact;
        bytes.append(block != nullptr ? block + offset : static_cast<const char*>(launch.kernelParams[i]), size);
        for (std::size_t left = size; left >= sizeof(std::uint64_t) && !allocations_.empty();
             left -= sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &bytes[bytes.size() - left], sizeof word);
            word = relative(word);
            std::memcpy(&bytes[bytes.size() - left], &word, sizeof word);
        }
    }
}

void CapturedContent::read_copy(Node& node) {
    CUDA_MEMCPY3D copy{};
    check(driver().graph_memcpy_node_get_params(node.native, &copy), "read a memcpy node");
    const auto read_end = [&](CUmemorytype type, const void* host, CUdeviceptr device, CUarray array) {
        const CUdeviceptr address = type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(host) : device;
        if (type == CU_MEMORYTYPE_ARRAY) {
            append_bytes(node.exact, array);
        } else if (relative(address) != address) {
            append_bytes(node.exact, relative(address));
        } else {
            const Residence residence = residence_of(address);
            append_bytes(residence == Residence::Pageable ? node.inexact : node.exact, address);
            // What the host holds may be the address of the graph's own memory.
            is_whole_ = is_whole_ && (allocations_.empty() || residence == Residence::Device);
        }
    };
    read_end(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray);
    read_end(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray);
    append_bytes(node.exact, copy.WidthInBytes, copy.Height, copy.Depth, copy.srcXInBytes, copy.srcY, copy.srcZ,
                 copy.srcPitch, copy.srcHeight, copy.dstXInBytes, copy.dstY, copy.dstZ, copy.dstPitch, copy.dstHeight);
}

std::uint64_t CapturedContent::relative(std::uint64_t word) const {
    // The latest comes first, since it may reuse the addresses of one that was freed.
    for (std::size_t i = allocations_.size(); i-- > 0;) {
        if (const auto [start, size] = allocations_[i]; word - start <= size) {
            return ~(i << 48U | (word - start));
        }
    }
    return word;
}

bool CapturedContent::is_surely_same(const CapturedContent& earlier) const {
    return is_whole_ && earlier.is_whole_ && nodes_ == earlier.nodes_;
}

std::string CapturedContent::sure_difference_from(const CapturedContent& earlier) const {
    if ((nodes_.empty() && !is_whole_) || (earlier.nodes_.empty() && !earlier.is_whole_)) {
        return {};
    }
    if (nodes_.size() != earlier.nodes_.size()) {
        return concat("it now queues ", nodes_.size(), " pieces of work, where it queued ", earlier.nodes_.size());
    }
    const auto [now, then] = std::ranges::mismatch(nodes_, earlier.nodes_, {}, &Node::exact, &Node::exact);
    if (now == nodes_.end()) {
        return {};
    }
    const std::string ours = text_of(now->native).whole();
    const std::string theirs = text_of(then->native).whole();
    return concat("it now queues ", ours,
                  ours != theirs ? ", where it queued " + theirs : " with other numbers or addresses");
}

} // namespace cubind::detail
