#pragma once

#include "module/module_state.hpp"
#include "tune/written_memory.hpp"
#include "work/sink.hpp"

#include <cubind/graph.hpp>

#include <set>

namespace cubind::detail {

/// Takes one candidate's work, as a graph in which each piece follows the last, and notes which code that launches.
/// Timing a graph leaves out what the candidate costs the host, such as finding its module.
class CandidateWork final : public Sink {
public:
    explicit CandidateWork(const Context& context) : context_(context), graph_(context.create_graph()) {}
    CandidateWork(const CandidateWork&) = delete;
    CandidateWork& operator=(const CandidateWork&) = delete;
    ~CandidateWork() = default;

    GraphNode take(const Work& work, const Queue& queue) override;
    [[nodiscard]] ContextState& context() const noexcept override { return Access::state(context_); }
    [[nodiscard]] bool reads_fields() const noexcept override { return true; }

    [[nodiscard]] bool is_empty() const noexcept { return launched_.empty(); }
    /// An executable that does the work so many times in a row.
    [[nodiscard]] GraphExec repeated(std::size_t count) const;

    /// Two digests: one of the code, kernels and block sizes, and then one of the work's sizes and of `more`. Files of
    /// winners hold these, so what goes into either must not change.
    [[nodiscard]] std::string fingerprint(std::string_view more) const;

    WrittenRanges written;

    /// The digest of each module that was launched. All variants of a `JIT` module have one, that of their source.
    std::set<std::string> sources;
    /// The keys under which the context keeps the variants that were launched or loaded.
    std::set<std::string> variants;

private:
    Context context_;
    Graph graph_;
    Queue queue_{graph_, {}};
    std::string launched_;
    std::string sizes_;
};

} // namespace cubind::detail
