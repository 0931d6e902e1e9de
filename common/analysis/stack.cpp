#include "common/analysis/stack.hpp"

#include <algorithm>

namespace cubind::analysis {
namespace {

using Functions = std::vector<const ptx::DefinedFunction*>;

bool has_word_that_starts(const ptx::DefinedFunction& function, std::string_view start) {
    if (function.body.find(start) == std::string_view::npos) {
        return false;
    }
    const ptx::Words words = ptx::words_of(function.body);
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return word.starts_with(start); });
}

Functions possible_callees(const ptx::Program& program, const ptx::DefinedFunction& caller) {
    Functions callees;
    const auto add = [&](const ptx::DefinedFunction* function) {
        if (function != nullptr && !function->is_kernel) {
            callees.push_back(function);
        }
    };
    if (has_word_that_starts(caller, ".callprototype")) {
        for (const ptx::DefinedFunction& function : program.functions) {
            add(&function);
        }
    } else if (caller.body.find("call") != std::string_view::npos) {
        for (const std::string_view word : ptx::words_of(caller.body)) {
            add(word.starts_with('%') ? nullptr : program.find_function(word));
        }
    }
    return callees;
}

} // namespace

bool has_unbounded_stack(const ptx::Program& program, const ptx::DefinedFunction& kernel) {
    // A search in depth. `path` has the calls that are under way, each with the callees that are still to be visited.
    std::vector<std::pair<const ptx::DefinedFunction*, Functions>> path{{nullptr, {&kernel}}};
    std::map<const ptx::DefinedFunction*, bool> is_on_path;
    while (!path.empty()) {
        Functions& unvisited = path.back().second;
        if (unvisited.empty()) {
            is_on_path[path.back().first] = false;
            path.pop_back();
            continue;
        }
        const ptx::DefinedFunction* next = unvisited.back();
        unvisited.pop_back();
        const auto [entry, is_new] = is_on_path.try_emplace(next, true);
        if (is_new ? has_word_that_starts(*next, "alloca.") : entry->second) {
            return true;
        }
        if (is_new) {
            path.emplace_back(next, possible_callees(program, *next));
        }
    }
    return false;
}

} // namespace cubind::analysis
