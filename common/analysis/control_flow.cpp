#include "common/analysis/control_flow.hpp"

#include "common/analysis/facts.hpp"
#include "common/ptx/overlap.hpp"

#include <numeric>
#include <set>

namespace cubind::analysis {
namespace {

using Block = ControlFlow::Block;
using When = ControlFlow::Edge::When;

/// Whether the thread may never come back from a call.
bool may_not_return(const KernelCode& code, std::string_view symbol, Expressions& budget) {
    const ptx::DefinedFunction* callee = code.program.find_function(symbol);
    if (callee == nullptr) {
        return symbol == "__assertfail" || !is_system_call(symbol);
    }
    budget.spend(callee->body.size() / 64);
    const auto has = [&](std::string_view word) { return callee->body.find(word) != std::string_view::npos; };
    return has("exit") || has("trap") || has("call");
}

/// In the order of the text, with labels resolved.
std::vector<Block> split_into_blocks(const KernelCode& code, Expressions& budget) {
    const std::vector<ptx::Statement>& statements = code.body.statements;
    std::vector<Block> blocks(1);
    std::map<std::pair<std::size_t, std::string_view>, std::size_t> labels;
    for (std::size_t i = 0; i < statements.size(); ++i) {
        const ptx::Statement& statement = statements[i];
        if (statement.kind == ptx::Statement::Kind::Label) {
            labels[{statement.scope, statement.operands.front()}] = blocks.size();
            blocks.back().out = {{0, blocks.size()}};
            blocks.push_back({i, i});
        }
        blocks.back().past = i + 1;
        if (ptx::is_prologue_branch(statement)) {
            continue;
        }
        const bool is_guarded = !statement.guard.empty();
        if (statement.is_one_of({"bra", "ret", "exit", "trap"}) || statement.callee() == "__assertfail") {
            blocks.back().out = {{0, ControlFlow::end, is_guarded ? When::IfGuarded : When::Always}};
            if (is_guarded) {
                blocks.back().out.push_back({0, blocks.size(), When::UnlessGuarded});
            }
            blocks.push_back({i + 1, i + 1});
        } else if (statement.is("call") && may_not_return(code, statement.callee(), budget)) {
            blocks.back().out = {{0, ControlFlow::end, When::Unknown}, {0, blocks.size(), When::Unknown}};
            blocks.push_back({i + 1, i + 1});
        } else if (statement.is("brx")) {
            throw GiveUp{};
        }
    }
    blocks.back().out = {{0, ControlFlow::end}};
    for (Block& block : blocks) {
        if (block.past == block.first || !statements[block.past - 1].is("bra")) {
            continue;
        }
        const ptx::Statement& branch = statements[block.past - 1];
        for (std::size_t scope = branch.scope;; scope = code.body.scopes[scope].parent) {
            const auto label = labels.find({scope, branch.operands.empty() ? "" : branch.operands.front()});
            if (label != labels.end()) {
                block.out.front().to = label->second;
                break;
            }
            if (scope == 0) {
                throw GiveUp{};
            }
        }
    }
    return blocks;
}

} // namespace

ControlFlow::ControlFlow(const KernelCode& code, Expressions& budget) : budget_(budget) {
    budget.spend(code.body.statements.size());
    keep_in_order(split_into_blocks(code, budget));
    find_dominators();
    find_loops();
}

// The reverse of the order in which a depth-first walk finishes with them.
void ControlFlow::keep_in_order(std::vector<Block> all) {
    std::vector<std::size_t> finished;
    std::vector<std::size_t> number(all.size(), end);
    number[0] = 0;
    for (std::vector<std::pair<std::size_t, std::size_t>> path{{0, 0}}; !path.empty();) {
        const auto [block, edge] = path.back();
        ++path.back().second;
        if (edge == all[block].out.size()) {
            finished.push_back(block);
            path.pop_back();
        } else if (const std::size_t to = all[block].out[edge].to; to != end && number[to] == end) {
            number[to] = 0;
            path.emplace_back(to, 0);
        }
    }
    std::ranges::reverse(finished);
    for (const std::size_t each : finished) {
        number[each] = blocks.size();
        blocks.push_back(std::move(all[each]));
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        for (Edge& edge : blocks[i].out) {
            edge = {i, edge.to == end ? end : number[edge.to], edge.when};
            if (edge.to != end) {
                blocks[edge.to].in.push_back(edge);
            }
        }
    }
}

// Edges that lead back are left out. That is right if each leads to a dominator, which `find_loops` checks.
void ControlFlow::find_dominators() {
    for (std::size_t i = 1; i < blocks.size(); ++i) {
        std::size_t common = end;
        for (const Edge& edge : blocks[i].in) {
            for (std::size_t other = edge.from; edge.from < i && common != other;) {
                budget_.spend(1);
                std::size_t& later = common == end || common > other ? common : other;
                later = common == end ? other : blocks[later].dominator;
            }
        }
        blocks[i].dominator = common;
    }
    std::vector<std::size_t> sizes(blocks.size(), 1);
    for (std::size_t i = blocks.size() - 1; i > 0; --i) {
        sizes[blocks[i].dominator] += sizes[i];
    }
    dominated_.assign(blocks.size(), {0, 1});
    for (std::size_t i = 1; i < blocks.size(); ++i) {
        std::size_t& next = dominated_[blocks[i].dominator].second;
        dominated_[i] = {next, next + 1};
        next += sizes[i];
    }
}

void ControlFlow::find_loops() {
    loops.emplace_back().blocks.resize(blocks.size());
    std::iota(loops[0].blocks.begin(), loops[0].blocks.end(), 0);
    for (std::size_t header = 0; header < blocks.size(); ++header) {
        Loop loop{header, blocks[header].loop, loops[blocks[header].loop].depth + 1};
        std::ranges::copy_if(blocks[header].in, std::back_inserter(loop.back_edges),
                             [](const Edge& edge) { return edge.from >= edge.to; });
        if (loop.back_edges.empty()) {
            continue;
        }
        std::set<std::size_t> inside{header};
        for (std::vector<Edge> waiting = loop.back_edges; !waiting.empty();) {
            const std::size_t from = waiting.back().from;
            waiting.pop_back();
            budget_.spend(1);
            if (!dominates(header, from) || loop.depth > deepest_loop) {
                throw GiveUp{};
            }
            if (inside.insert(from).second) {
                waiting.insert(waiting.end(), blocks[from].in.begin(), blocks[from].in.end());
            }
        }
        loop.blocks.assign(inside.begin(), inside.end());
        for (const std::size_t block : inside) {
            blocks[block].loop = loops.size();
            std::ranges::copy_if(blocks[block].out, std::back_inserter(loop.exits),
                                 [&](const Edge& edge) { return !inside.contains(edge.to); });
        }
        loops.push_back(std::move(loop));
    }
}

bool ControlFlow::dominates(std::size_t block, std::size_t other) const {
    return dominated_[block].first <= dominated_[other].first && dominated_[other].first < dominated_[block].second;
}

bool ControlFlow::is_in(std::size_t block, std::size_t loop) const {
    std::size_t around = blocks[block].loop;
    while (loops[around].depth > loops[loop].depth) {
        around = loops[around].parent;
    }
    return around == loop;
}

bool ControlFlow::always_follows_dominator(std::size_t block) const {
    const std::size_t start = blocks[block].dominator;
    std::set<std::size_t> seen{start, block};
    for (std::vector<std::size_t> waiting{start}; !waiting.empty();) {
        const std::size_t from = waiting.back();
        waiting.pop_back();
        budget_.spend(1);
        for (const Edge& edge : blocks[from].out) {
            if (edge.to == end) {
                return false;
            }
            if (edge.to <= from) {
                if (const std::size_t loop = blocks[edge.to].loop; is_in(block, loop) || loops[loop].exits.empty()) {
                    return false;
                }
            } else if (!dominates(start, edge.to)) {
                return false;
            } else if (seen.insert(edge.to).second) {
                waiting.push_back(edge.to);
            }
        }
    }
    return true;
}

} // namespace cubind::analysis
