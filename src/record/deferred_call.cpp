#include "record/deferred_call.hpp"

#include <array>

namespace cubind::detail {
namespace {

/// Its arguments are the `ForeignOperation`'s closure, the function that calls it, its key and its action.
class DeferredCall final : public Operation {
public:
    constexpr DeferredCall() noexcept : Operation(Kind::Foreign) {}

    [[nodiscard]] static std::string_view text(const Work& work, std::size_t index) noexcept {
        return {static_cast<const char*>(work.arguments[index].address), work.arguments[index].size};
    }

    [[nodiscard]] std::string action(const Work& work) const override { return std::string(text(work, 3)); }

    void run_on(CUstream stream, const Work& work) override {
        work.argument<ForeignOperation::Closure::Call>(1)(work.arguments[0].address, stream);
    }

    CUgraphNode add_node(CUgraph /*graph*/, std::span<const CUgraphNode> /*after*/, const Work& work) override {
        fail(ErrorCode::Unsupported, "cannot ", action(work), " as one node");
    }

    void update_node(CUgraphExec /*exec*/, CUgraphNode /*node*/, const Work& work) override {
        fail(ErrorCode::Unsupported, "cannot ", action(work), " as one node");
    }
};

constinit DeferredCall deferred_call;

} // namespace

void append_deferred(WorkLog& log, const Work& work) {
    const auto& operation = static_cast<const ForeignOperation&>(work.operation);
    const auto& [bytes, size, call] = operation.closure;
    const std::array<Argument, 4> arguments{Argument(bytes, size, {}), Argument(&call, sizeof call, {}),
                                            Argument(operation.key.data(), operation.key.size(), {}),
                                            Argument(operation.verb.data(), operation.verb.size(), {})};
    log.append({deferred_call, work.device, arguments, work.resource});
}

bool is_deferred(const Work& work) noexcept {
    return &work.operation == &deferred_call;
}

void as_foreign_work(const Work& deferred, CallableRef<const Work&> take) {
    const auto queue_on = [&](CUstream stream) { deferred_call.run_on(stream, deferred); };
    ForeignOperation operation(DeferredCall::text(deferred, 3), DeferredCall::text(deferred, 2), queue_on);
    take({operation, deferred.device, {}, deferred.resource});
}

} // namespace cubind::detail
