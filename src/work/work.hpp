#pragma once

// A launch, a copy, a fill and a library call are all `Work`: an operation, and arguments that say which memory it
// uses. `submit` hands work to a stream or to a `Sink`. So a new kind of work is one `Operation`, and reaches streams,
// captures, graphs, node updates and `Replay` with no more code.

#include "work/field_use.hpp"
#include "work/keep_alive.hpp"

#include <cubind/detail/callable_ref.hpp>
#include <cubind/dtype.hpp>
#include <cubind/launch_config.hpp>

#include <cstring>

namespace cubind::detail {

struct Work;

/// How one kind of work is given to the driver. The device's context is current for each call, except when a kernel is
/// launched on an explicit stream, which needs none.
class Operation {
public:
    enum class Kind : std::uint8_t { Kernel, Copy, Fill, HostFunction, EventRecord, Nothing, Foreign, ChildGraph };

    constexpr explicit Operation(Kind its_kind) noexcept : kind(its_kind) {}

    /// What follows "cannot" in a message: "launch ops::scale", or "copy 16 bytes".
    [[nodiscard]] virtual std::string action(const Work& work) const = 0;
    /// For `CUBIND_DEBUG`: the action, with all that is known of its arguments.
    [[nodiscard]] virtual std::string describe(const Work& work) const { return action(work); }
    /// For messages: what an argument's memory is to this work.
    [[nodiscard]] virtual std::string operand(const Work& /*work*/, std::size_t /*index*/) const { return "a buffer"; }

    virtual void run_on(CUstream stream, const Work& work) = 0;

    /// As `run_on`, for a stream that cubind is capturing. Returns whether that made exactly one node.
    virtual bool capture_on(CUstream stream, const Work& work) {
        run_on(stream, work);
        return true;
    }

    [[nodiscard]] virtual CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) = 0;
    virtual void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) = 0;

    const Kind kind;
    /// A kernel's is set with its facts, before its first launch.
    Unseen unseen = Unseen::Nothing;
    /// For a library call: the elements of what it writes, for `CUBIND_DEBUG=nan`.
    std::optional<DType> result_type;

protected:
    ~Operation() = default;
};

inline constexpr LaunchConfig no_geometry{};

/// One piece of work. It points into its caller's frame, so it lives only as long as the call.
struct Work {
    Operation& operation;
    Device& device;
    std::span<const Argument> arguments{};
    /// What the work needs alive besides its memory, such as a kernel's module.
    Object* resource = nullptr;
    const LaunchConfig& config = no_geometry;
    /// A code for what an update of its node cannot change, such as the kinds of memory that a copy joins.
    std::uint64_t fixed_traits = 0;
    /// The ranges inside a launch's structs. They are listed only where checks, an observer or `Order::ByData` may ask.
    std::span<const FieldUse> fields{};
    /// Set on its way to a graph under `CUBIND_DEBUG=races`.
    const std::shared_ptr<const Footprint>* footprint = nullptr;

    [[nodiscard]] bool is(Operation::Kind kind) const noexcept { return operation.kind == kind; }
    /// False where the arguments are only handles.
    [[nodiscard]] bool has_memory() const noexcept {
        return !is(Operation::Kind::HostFunction) && !is(Operation::Kind::EventRecord);
    }
    [[nodiscard]] std::string action() const { return operation.action(*this); }

    template <class T>
    [[nodiscard]] T argument(std::size_t index) const noexcept {
        T value;
        std::memcpy(static_cast<void*>(&value), arguments[index].address, sizeof(T));
        return value;
    }

    /// Throws `ContextMismatch` unless `target` is the work's device, and can reach all its owned memory.
    void check_devices(Device& target) const {
        bool is_all_there = &device == &target;
        for (const Argument& each : arguments) {
            is_all_there = is_all_there && (each.owner == nullptr || &each.owner->device() == &target);
        }
        if (!is_all_there) [[unlikely]] {
            check_other_devices(target);
        }
    }
    /// The slow part of `check_devices`.
    void check_other_devices(Device& target) const;

    /// Adds the resource and the owned memory.
    void keep_in(KeepAlive& kept) const {
        kept.add(resource);
        kept.add(operation.unseen);
        for (const Argument& each : arguments) {
            kept.add(each);
        }
        if (footprint != nullptr) [[unlikely]] {
            kept.add(*footprint);
        }
    }
};

/// Work that only orders its neighbours in a graph, as a copy of no bytes does.
[[nodiscard]] Work no_work(Device& device) noexcept;

/// Work that other code queues on a stream, such as a cuBLAS call. A sink that has no stream captures it as a child
/// graph, so it is never asked for a node. Its arguments are all the memory that it uses, unless `unseen` says more.
class ForeignOperation final : public Operation {
public:
    /// How far the key says what the work is.
    enum class Key : std::uint8_t {
        /// cubind made it from all that the work depends on, so two with one key queue the same.
        Complete,
        /// The user says that it is complete.
        Claimed,
        /// It only tells where in the program the call is.
        CallSite
    };

    struct Closure {
        using Call = void (*)(const void* bytes, CUstream stream);

        const void* bytes;
        std::size_t size;
        Call call;
    };

    ForeignOperation(std::string_view its_action, std::string_view its_key, CallableRef<CUstream> queue_on,
                     Key its_key_kind = Key::Complete) noexcept
        : Operation(Kind::Foreign), verb(its_action), key(its_key), key_kind(its_key_kind), queue_on_(queue_on) {}

    [[nodiscard]] std::string action(const Work& work) const override;
    void run_on(CUstream stream, const Work& /*work*/) override { queue_on_(stream); }
    [[nodiscard]] CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override;
    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override;

    /// Lets a `Replay` copy the callable that the constructor was given, and call it after `submit` has returned. So it
    /// must hold values, and refer only to the work's resource.
    template <class QueueOn>
    void allow_deferring(const QueueOn& queue_on) noexcept {
        static_assert(std::is_trivially_copyable_v<QueueOn> && alignof(QueueOn) <= alignof(std::uint64_t));
        closure = {&queue_on, sizeof queue_on,
                   [](const void* copy, CUstream stream) { (*static_cast<const QueueOn*>(copy))(stream); }};
    }
    [[nodiscard]] bool can_be_deferred() const noexcept { return closure.call != nullptr; }

    /// The action, without its place in the program.
    const std::string_view verb;
    const std::string_view key;
    Closure closure{};
    const Key key_kind;
    /// Where the user gave it, unless it is a call of cubind's own.
    const char* file = nullptr;
    int line = 0;
    /// Set if all that it does is this launch, which the modes of `CUBIND_DEBUG` then look at in its place.
    const Work* launch = nullptr;

private:
    CallableRef<CUstream> queue_on_;
};

} // namespace cubind::detail
