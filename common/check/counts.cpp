#include "common/check/counts.hpp"

#include "common/text.hpp"

namespace cubind::checking {

Counts& Counts::operator+=(const Counts& other) {
    traced += other.traced;
    untraced += other.untraced;
    in_hardware += other.in_hardware;
    calls_elsewhere += other.calls_elsewhere;
    return *this;
}

Counts count_from(const std::vector<std::string>& symbols, const CallGraph& home,
                  std::span<const CallGraph* const> linked, std::set<const FunctionCounts*>* counted) {
    std::vector<const CallGraph*> sources{&home};
    sources.insert(sources.end(), linked.begin(), linked.end());
    std::vector<std::pair<const CallGraph*, const FunctionCounts*>> unvisited;
    std::set<const FunctionCounts*> own_count;
    std::set<const FunctionCounts*>& seen = counted != nullptr ? *counted : own_count;
    std::set<std::string_view> missing;
    const auto visit = [&](const CallGraph* source, std::string_view symbol) {
        const auto found = source->find(symbol);
        if (found != source->end() && seen.insert(&found->second).second) {
            unvisited.emplace_back(source, &found->second);
        }
        return found != source->end();
    };
    for (const std::string& symbol : symbols) {
        visit(&home, symbol);
    }
    Counts counts;
    while (!unvisited.empty()) {
        const auto [source, function] = unvisited.back();
        unvisited.pop_back();
        counts += function->own;
        for (const std::string& callee : function->callees) {
            if (!visit(source, callee) &&
                std::ranges::none_of(sources, [&](const CallGraph* other) { return visit(other, callee); })) {
                missing.insert(callee);
            }
        }
        for (const CallGraph* other : std::span(sources).first(function->calls_through_pointers ? sources.size() : 0)) {
            for (const auto& [symbol, target] : *other) {
                if (target.has_address_taken) {
                    visit(other, symbol);
                }
            }
        }
    }
    return counts += {.untraced = missing.size(), .calls_elsewhere = missing.size()};
}

namespace {

bool calls_itself(const CallGraph& graph, const FunctionCounts& function) {
    std::set<const FunctionCounts*> reached;
    for (std::vector pending{&function}; !pending.empty();) {
        const FunctionCounts& caller = *pending.back();
        pending.pop_back();
        if (caller.calls_through_pointers && function.has_address_taken) {
            return true;
        }
        for (const std::string& symbol : caller.callees) {
            if (const auto callee = graph.find(symbol);
                callee != graph.end() && reached.insert(&callee->second).second) {
                pending.push_back(&callee->second);
            }
        }
    }
    return reached.contains(&function);
}

} // namespace

bool has_recursion(const CallGraph& graph) {
    return std::ranges::any_of(graph, [&](const auto& function) { return calls_itself(graph, function.second); });
}

std::string untraced_text(const Counts& counts) {
    if (counts.untraced == 0) {
        return "";
    }
    std::vector<std::string> causes;
    if (counts.in_hardware != 0) {
        causes.push_back(common::concat(counts.in_hardware, " through textures or tensor maps"));
    }
    if (counts.calls_elsewhere != 0) {
        causes.push_back(common::concat(counts.calls_elsewhere, " for calls to code that is not instrumented"));
    }
    return common::concat(counts.untraced, " of ", counts.traced + counts.untraced, " accesses ",
                          counts.untraced == 1 ? "is" : "are", " not checked",
                          causes.empty() ? "" : " (" + common::join(causes) + ")");
}

} // namespace cubind::checking
