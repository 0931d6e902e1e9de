#include "record/log_nodes.hpp"

#include "graph/apart_graph.hpp"
#include "record/overlap.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace cubind::detail {
namespace {

/// Calls `use` with the work, in which a condition's handle, if there is one, has become the first argument.
template <class UseWork>
auto with_condition(Work work, const std::optional<CUgraphConditionalHandle>& condition, const UseWork& use) {
    if (!condition) [[likely]] {
        return use(work);
    }
    const std::array<Argument, 2> arguments{*condition, work.arguments[1]};
    work.arguments = arguments;
    return use(work);
}

} // namespace

class LogNodeBuilder {
public:
    LogNodeBuilder(LogNodes& result, GraphState& graph, WorkLog& log, const Edges& edges, Overlap overlap)
        : result_(result), nodes_(result.nodes_), graph_(graph), log_(log), edges_(edges.list), is_awaited_(log.size()),
          may_start_early_(log.size()) {
        if (overlap != Overlap::Off) {
            find_early_starts(log, false, may_start_early_);
        }
        for (const WorkLog::Body& body : log.bodies()) {
            bodies_.emplace(body.first, body);
        }
    }

    /// Adds the entries up to `end`, and returns the nodes that nothing waits for yet.
    std::vector<CUgraphNode> add_entries(CUgraph native, std::size_t end, std::vector<CUgraphNode> after_barrier) {
        std::size_t since_barrier = next_;
        while (next_ < end) {
            const std::uint32_t count = take_edge();
            if (count != Edges::barrier && count != Edges::join) {
                std::vector<CUgraphNode> after(count);
                for (CUgraphNode& node : after) {
                    const std::uint32_t earlier = take_edge();
                    node = nodes_[earlier].native;
                    is_awaited_[earlier] = true;
                }
                add_entry(native, count != 0 ? after : after_barrier);
                continue;
            }
            const std::vector<CUgraphNode> after = since_barrier == next_ ? after_barrier : loose_from(since_barrier);
            if (count == Edges::join) {
                const Work nothing = no_work(graph_.device());
                after_barrier = {after.size() == 1 ? after[0] : nothing.operation.add_node(native, after, nothing)};
            } else {
                const auto body = bodies_.find(next_ + 1);
                after_barrier = {body != bodies_.end() ? add_body(native, after, body->second)
                                                       : add_entry(native, after)};
            }
            since_barrier = next_;
        }
        return since_barrier == next_ ? after_barrier : loose_from(since_barrier);
    }

    /// Adds all the entries, with a further graph for those after each piece of work that runs apart.
    void add_parts() {
        std::vector<std::pair<std::size_t, Ref<NativeGraph>>> sources;
        add_entries(graph_.native->handle, next_apart(), {});
        while (next_ < log_.size()) {
            const Work apart = log_.work(next_);
            graph_.note(apart);
            result_.later_parts_.push_back(apart.argument<CUgraphExec>(0));
            nodes_[next_++].part = static_cast<std::uint32_t>(result_.later_parts_.size());
            take_edge();
            if (const std::size_t first = next_, end = next_apart(); end != first) {
                const GraphState part(graph_.context(), GraphState::Origin::New);
                sources.emplace_back(result_.later_parts_.size(), part.native);
                result_.later_parts_.push_back(nullptr);
                add_entries(part.native->handle, end, {});
                for (LogNodes::Node& node : std::span(nodes_).subspan(first, end - first)) {
                    node.part = static_cast<std::uint32_t>(result_.later_parts_.size());
                }
            }
        }
        // Only now is it known what the whole needs.
        for (const auto& [index, source] : sources) {
            result_.later_parts_[index] =
                result_.own_parts_.emplace_back(make_ref<NativeExec>(graph_, *source))->native;
        }
    }

private:
    [[nodiscard]] std::size_t next_apart() const {
        std::size_t index = next_;
        while (index < log_.size() && (log_.is_launch(index) || !runs_apart(log_.work(index)))) {
            ++index;
        }
        return index;
    }

    /// The nodes that nothing waits for, of the entries that have been added from `first` on.
    [[nodiscard]] std::vector<CUgraphNode> loose_from(std::size_t first) const {
        std::vector<CUgraphNode> loose;
        for (std::size_t i = first; i < next_; ++i) {
            if (!is_awaited_[i]) {
                loose.push_back(nodes_[i].native);
            }
        }
        return loose;
    }

    std::uint32_t take_edge() {
        const std::uint32_t edge = edges_.empty() ? Edges::barrier : edges_.front();
        edges_ = edges_.subspan(edges_.empty() ? 0 : 1);
        return edge;
    }

    CUgraphNode add_entry(CUgraph native, std::span<const CUgraphNode> after) {
        const Work logged = log_.work(next_);
        // On a stream a dependent launch overlaps only the kernel just ahead of it, and may count on all others.
        LaunchConfig config = logged.config;
        const bool follows_previous = next_ == 0 || (after.size() == 1 && after[0] == nodes_[next_ - 1].native);
        config.dependent_launch = config.dependent_launch && follows_previous;
        if (!config.dependent_launch && may_start_early_[next_] && after.size() == 1 &&
            overlapping_.contains(after[0])) {
            config.dependent_launch = true;
            result_.largest_overlapped_grid_ = std::max(result_.largest_overlapped_grid_, volume(config.grid));
        }
        const Work work{logged.operation, logged.device, logged.arguments,
                        logged.resource,  config,        logged.fixed_traits};

        LogNodes::Node& node = nodes_[next_++];
        node.native = with_condition(work, node.condition,
                                     [&](const Work& whole) { return whole.operation.add_node(native, after, whole); });
        graph_.note(work);
        if (work.is(Operation::Kind::Kernel) && Call(work).kernel.can_overlap) {
            overlapping_.insert(node.native);
        }
        return node.native;
    }

    /// Adds the kernel that sets the condition, and then the node that holds the body.
    CUgraphNode add_body(CUgraph native, std::span<const CUgraphNode> after, const WorkLog::Body& body) {
        constexpr std::string_view action = "add a condition to a graph";
        CUgraphNodeParams parameters{};
        parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
        CUDA_CONDITIONAL_NODE_PARAMS& conditional = parameters.conditional;
        conditional.type = body.repeats ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF;
        conditional.size = 1;
        conditional.ctx = graph_.device().context();
        check(driver().graph_create_condition(&conditional.handle, native, conditional.ctx, 0, 0), action);
        nodes_[next_].condition = conditional.handle;
        if (body.repeats) {
            nodes_[body.end - 1].condition = conditional.handle;
        }
        CUgraphNode test = add_entry(native, after);
        CUgraphNode node = nullptr;
        check(driver().graph_add_node(&node, native, &test, nullptr, 1, &parameters), action);
        graph_.native->bodies.emplace_back(node, conditional.phGraph_out[0]);
        add_entries(conditional.phGraph_out[0], body.end, {});
        return node;
    }

    LogNodes& result_;
    std::vector<LogNodes::Node>& nodes_;
    GraphState& graph_;
    WorkLog& log_;
    std::span<const std::uint32_t> edges_;
    std::vector<bool> is_awaited_;
    std::vector<bool> may_start_early_;
    /// The nodes that a later kernel may overlap.
    std::set<CUgraphNode> overlapping_;
    /// Keyed by the index of their first entry.
    std::map<std::size_t, WorkLog::Body> bodies_;
    std::size_t next_ = 0;
};

LogNodes::LogNodes(GraphState& graph, CUgraph native, std::span<const CUgraphNode> frontier, WorkLog& log,
                   const Edges& edges, Overlap overlap)
    : nodes_(log.size()) {
    stale_.reserve(log.size());
    const ContextGuard guard(graph.device());
    last_ = LogNodeBuilder(*this, graph, log, edges, overlap)
                .add_entries(native, log.size(), {frontier.begin(), frontier.end()});
}

LogNodes::LogNodes(GraphState& graph, WorkLog& log, const Edges& edges, Overlap overlap) : nodes_(log.size()) {
    stale_.reserve(log.size());
    const ContextGuard guard(graph.device());
    LogNodeBuilder(*this, graph, log, edges, overlap).add_parts();
}

[[gnu::flatten]] void LogNodes::update(CUgraphExec exec, std::size_t index, WorkLog& log, FaultLocator* locator) {
    const Node& node = nodes_[index];
    if (node.part != 0) [[unlikely]] {
        CUgraphExec& part = later_parts_[node.part - 1];
        if (node.native == nullptr) {
            part = log.work(index).argument<CUgraphExec>(0);
            return;
        }
        exec = part;
    }
    with_condition(log.work(index), node.condition,
                   [&](const Work& work) { update_node(exec, node.native, work, locator); });
}

} // namespace cubind::detail
