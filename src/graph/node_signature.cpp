#include "graph/node_signature.hpp"

#include "module/kernel.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

bool can_swap(Kernel& former, Kernel& next, KernelSwap swap) {
    if (&former == &next || swap == KernelSwap::Any) {
        return true;
    }
    if (swap == KernelSwap::WithinModule) {
        return &former.module() == &next.module() && former.required_cluster() == next.required_cluster() &&
               former.can_overlap == next.can_overlap;
    }
    const auto type = [](const ParameterInfo& parameter) { return std::pair(parameter.type, parameter.size); };
    return former.label() == next.label() &&
           std::ranges::equal(former.info().parameters, next.info().parameters, {}, type, type);
}

/// Of two sets of options that differ.
const char* differing_option(const LaunchConfig& left, const LaunchConfig& right) noexcept {
    if (left.cluster != right.cluster) {
        return "cluster";
    }
    if (left.cooperative != right.cooperative) {
        return "cooperative";
    }
    return left.priority != right.priority ? "priority" : "dependent_launch";
}

} // namespace

std::optional<NodeConflict> NodeSignature::conflict_with(const NodeSignature& next, KernelSwap swap) const {
    const bool is_launch = next.operation->kind == Operation::Kind::Kernel;
    if (operation->kind != next.operation->kind) {
        return NodeConflict{ErrorCode::GraphNodeMismatch,
                            is_launch ? "it is not a kernel node" : "it was made for another kind of work"};
    }
    if (is_launch && !can_swap(static_cast<Kernel&>(*operation), static_cast<Kernel&>(*next.operation), swap)) {
        return NodeConflict{ErrorCode::GraphNodeMismatch,
                            "it is the node of " + static_cast<Kernel&>(*operation).label()};
    }
    if (fixed_traits != next.fixed_traits) {
        return NodeConflict{ErrorCode::GraphUpdateFailed,
                            "the work has other kinds of memory, or another shape, than the node"};
    }
    if (options != next.options) {
        return NodeConflict{ErrorCode::Unsupported, concat("an executable graph cannot change a node's '",
                                                           differing_option(options, next.options), "' option")};
    }
    return std::nullopt;
}

} // namespace cubind::detail
