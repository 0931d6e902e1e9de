#include "tune/candidate_work.hpp"

#include "common/sha256.hpp"
#include "jit/cache.hpp"
#include "tune/compare.hpp"
#include "work/submit.hpp"

#include <bit>

namespace cubind::detail {
namespace {

/// The bytes of each buffer, in a struct too, and the grid. An integer may be a length too, but also a seed or a step's
/// number, so only its count of binary digits is taken.
std::string sizes_of(const Work& work) {
    std::string sizes = concat(work.config.grid.x, " ", work.config.grid.y, " ", work.config.grid.z);
    const std::span<const ParameterInfo> parameters = work.is(Operation::Kind::Kernel)
                                                          ? static_cast<const Kernel&>(work.operation).info().parameters
                                                          : HostSpan<const ParameterInfo>();
    for (std::size_t i = 0; i < work.arguments.size(); ++i) {
        const Argument& argument = work.arguments[i];
        if (const Block* array = argument.owner != nullptr ? argument.owner->array() : nullptr) {
            sizes += concat(" ", array->extent.count());
        } else if (argument.extent != 0) {
            sizes += concat(" ", argument.extent);
        } else if (i < parameters.size() && argument.size <= sizeof(std::uint64_t) &&
                   element_type(parameters[i].id.name) >= DType::I8) {
            std::uint64_t value = 0;
            std::memcpy(&value, argument.address, argument.size);
            sizes += concat(" 2^", std::bit_width(value));
        }
    }
    for (const FieldUse& field : work.fields) {
        sizes += concat(" ", field.use.extent);
    }
    return sizes;
}

} // namespace

GraphNode CandidateWork::take(const Work& work, const Queue& /*queue*/) {
    if (work.is(Operation::Kind::Kernel)) {
        const auto& kernel = static_cast<const Kernel&>(work.operation);
        ModuleState& module = kernel.module();
        const Dim3& block = work.config.block;
        append_field(launched_, concat(module.artifact().sha256, module.source_sha256, " ", kernel.symbol(), " ",
                                       block.x, " ", block.y, " ", block.z));
        // Loose text or a reloaded file is left out: to look at it again would be to compile it again.
        if (module.artifact().kind != ArtifactKind::Nvrtc) {
            sources.insert(module.artifact().sha256);
        } else if (!module.source_sha256.empty()) {
            sources.insert(module.source_sha256);
        }
        if (!module.variant_key.empty()) {
            variants.insert(module.variant_key);
        }
    } else {
        append_field(launched_, std::to_string(static_cast<int>(work.operation.kind)));
    }
    submit(queue_, work);
    append_field(sizes_, sizes_of(work));
    add_written(written, work);
    return {};
}

GraphExec CandidateWork::repeated(std::size_t count) const {
    Graph whole = context_.create_graph();
    for (std::vector<GraphNode> last; count > 0; --count) {
        last = {whole.add_child_graph_node(last, graph_)};
    }
    return whole.instantiate();
}

std::string CandidateWork::fingerprint(std::string_view more) const {
    return concat(sha256(launched_).substr(0, 16), "-", sha256(concat(sizes_, more)).substr(0, 16));
}

} // namespace cubind::detail
