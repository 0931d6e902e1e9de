#include "work/work.hpp"

namespace cubind::detail {
namespace {

class NoOperation final : public Operation {
public:
    constexpr NoOperation() noexcept : Operation(Kind::Nothing) {}

    [[nodiscard]] std::string action(const Work& /*work*/) const override { return "do nothing"; }
    void run_on(CUstream /*stream*/, const Work& /*work*/) override {}
    bool capture_on(CUstream /*stream*/, const Work& /*work*/) override { return false; }
    void update_node(CUgraphExec /*exec*/, CUgraphNode /*node*/, const Work& /*work*/) override {}

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& /*work*/) override {
        CUgraphNode node = nullptr;
        check(driver().graph_add_empty_node(&node, graph, after.data(), after.size()), "add a node to a graph");
        return node;
    }
};

constinit NoOperation no_operation;

} // namespace

void Work::check_other_devices(Device& target) const {
    if (&device != &target) [[unlikely]] {
        target.fail_mismatch(device.ordinal(),
                             concat(is(Operation::Kind::Kernel) ? "the module" : "the memory", " to ", action()));
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        Allocation* owner = arguments[i].owner;
        if (owner != nullptr && &owner->device() != &target && !owner->share_with(target)) [[unlikely]] {
            target.fail_mismatch(owner->device().ordinal(), operation.operand(*this, i));
        }
    }
}

Work no_work(Device& device) noexcept {
    return {no_operation, device};
}

std::string ForeignOperation::action(const Work& /*work*/) const {
    if (file == nullptr) {
        return std::string(verb);
    }
    const std::string_view path = file;
    return concat(verb, " at ", path.substr(path.rfind('/') + 1), ":", line);
}

CUgraphNode ForeignOperation::add_node(CUgraph /*graph*/, std::span<const CUgraphNode> /*after*/, const Work& work) {
    fail(ErrorCode::Unsupported, "cannot ", action(work), " as one node");
}

void ForeignOperation::update_node(CUgraphExec /*exec*/, CUgraphNode /*node*/, const Work& work) {
    fail(ErrorCode::Unsupported, "cannot ", action(work), " as one node");
}

} // namespace cubind::detail
