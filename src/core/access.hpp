#pragma once

#include "core/object.hpp"
#include "core/text.hpp"

#include <cubind/graph_node.hpp>
#include <cubind/queue.hpp>

namespace cubind::detail {

/// Lets the runtime build public objects and reach their private state.
struct Access {
    template <class Handle, class... Arguments>
    static Handle make(Arguments&&... arguments) {
        return Handle(std::forward<Arguments>(arguments)...);
    }

    template <class Handle>
    static auto& state(const Handle& handle) {
        return live(handle.state_);
    }

    template <class Pointer>
    static auto& live(const Pointer& state) {
        if (!state) {
            fail(ErrorCode::InvalidArgument, "this cubind object is empty or was moved from; assign to it before use");
        }
        return *state;
    }

    static CUstream_st* native(const StreamRef& stream) {
        if (stream.moved_from_) {
            fail(ErrorCode::InvalidArgument, "this stream was moved from; assign to it before use");
        }
        return stream.native_;
    }
    /// Both are null for a foreign stream.
    static ContextState* context(const StreamRef& stream) noexcept { return stream.context_; }
    static Object* owner(const StreamRef& stream) noexcept { return stream.owner_; }
    /// The index of a `Stream`'s timeline, and 0 for any other stream.
    static std::uint8_t timeline(const StreamRef& stream) noexcept { return stream.timeline_; }

    /// Null for a stream.
    static Sink* sink(const Queue& queue) noexcept { return queue.sink_; }
    static const StreamRef& stream(const Queue& queue) noexcept { return queue.stream_; }
    static CaptureScope* scope(const Queue& queue) noexcept { return queue.scope_; }
    static std::uint64_t id(const Queue& queue) noexcept { return queue.id_; }
    static const GraphNode& node(const Queue& queue) noexcept { return queue.node_; }
    static Recorder& recorder(const CaptureScope& scope) noexcept { return *scope.state_; }

    static Queue queue_of(Sink& sink) noexcept {
        Queue queue(nullptr);
        queue.sink_ = &sink;
        return queue;
    }

    /// For the `set_node_params` methods, which may give a node another kernel.
    static Queue any_kernel(Queue queue) noexcept {
        queue.allows_any_kernel_ = true;
        return queue;
    }
    static bool allows_any_kernel(const Queue& queue) noexcept { return queue.allows_any_kernel_; }

    static std::uint64_t graph_id(const GraphNode& node) noexcept { return node.graph_; }
    static std::size_t index(const GraphNode& node) noexcept { return node.index_; }

    /// Under `CUBIND_DEBUG=nan`: how many of the nodes just before this one are its scans, and as many just after.
    static std::size_t scans(const GraphNode& node) noexcept { return node.scans_; }
    static GraphNode with_scans(GraphNode node, std::size_t count) noexcept {
        node.scans_ = node.graph_ != 0 ? count : 0;
        return node;
    }
    /// From an `{exec, node}`, one for the node with this index.
    static Queue for_other_node(Queue queue, std::size_t index) noexcept {
        queue.id_ = unique_id();
        queue.node_.index_ = index;
        return queue;
    }
};

} // namespace cubind::detail
