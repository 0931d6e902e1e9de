#pragma once

#include "common/ptx/program.hpp"

#include <cubind/bindings/facts.hpp>

#include <memory>
#include <optional>
#include <span>
#include <tuple>

namespace cubind::analysis {

/// The most steps that a kernel has, and the most loops that may stand inside one another.
inline constexpr std::size_t most_steps = 2048;
inline constexpr std::size_t deepest_loop = 6;

/// A `bindings::KernelFacts` that owns its lists.
struct Facts {
    bool waits = false;
    bool uses_variables = true;
    std::vector<bindings::ParameterFacts> parameters{};
    std::vector<bindings::Step> steps{};
    std::vector<bindings::Reach> reaches{};
    bool waits_first = false;
    bool has_unbounded_stack = false;
    /// The names that the reaches point to.
    std::vector<std::shared_ptr<const std::string>> names{};

    /// For each parameter, if that is known: the 8-byte words of it that the kernel may write through. Only a Python
    /// folder stores them.
    std::vector<std::optional<std::vector<std::size_t>>> written_words{};

    [[nodiscard]] const char* keep(std::string name) {
        return names.emplace_back(std::make_shared<const std::string>(std::move(name)))->c_str();
    }

    [[nodiscard]] bindings::KernelFacts view() const noexcept {
        return {waits,
                uses_variables,
                {parameters.data(), parameters.size()},
                {steps.data(), steps.size()},
                {reaches.data(), reaches.size()},
                waits_first,
                has_unbounded_stack};
    }
};

/// The members that are numbers, in the order in which a Python folder stores them.
template <class T>
[[nodiscard]] auto numbers_of(T& row) {
    if constexpr (std::is_same_v<const T, const bindings::ParameterFacts>) {
        return std::tie(row.access, row.texel_uses, row.is_only_atomic, row.stored_float_bits);
    } else if constexpr (std::is_same_v<const T, const bindings::Step>) {
        return std::tie(row.op, row.bits, row.is_signed, row.a, row.b, row.c, row.value);
    } else {
        return std::tie(row.memory, row.writes, row.alignment, row.parameter, row.field, row.condition, row.position,
                        row.shift, row.estimated_condition, row.estimated_position, row.bytes, row.array_bytes);
    }
}

/// Whether the steps and reaches can be computed safely for parameters of these sizes. Those from a file may be
/// damaged, or be of a later release.
[[nodiscard]] bool are_sound(const bindings::KernelFacts& facts, std::span<const std::size_t> parameter_sizes);

/// Whether each variable that the bindings know of is const, by symbol.
using DeclaredVariables = std::map<std::string, bool, std::less<>>;

/// Reads a kernel's code. It never fails: what it cannot tell within its budget is left unknown.
[[nodiscard]] Facts facts_of(const ptx::Program& program, std::string_view kernel, const DeclaredVariables& declared);

} // namespace cubind::analysis
