#include "common/analysis/facts.hpp"

#include "common/analysis/kernel_code.hpp"
#include "common/analysis/parameter_uses.hpp"
#include "common/analysis/reaches.hpp"
#include "common/analysis/stack.hpp"
#include "common/analysis/step.hpp"
#include "common/ptx/overlap.hpp"
#include "common/text.hpp"

#include <bit>

namespace cubind::analysis {
namespace {

bool can_change(const ptx::Variable& variable, const DeclaredVariables& declared) {
    if (variable.space != "global" && variable.space != "const") {
        return false;
    }
    if (const auto found = declared.find(variable.name); found != declared.end()) {
        return !found->second;
    }
    // The compiler's own strings and tables, under names that C++ reserves for it.
    const std::string_view name = variable.name;
    const bool is_table =
        name.starts_with("__unnamed_") || name.starts_with("__cudart_") || name.starts_with("__const_");
    return !name.starts_with("$str") && (!is_table || variable.initializer.empty());
}

/// Adds what one function does by itself.
void read_function(const ptx::Program& program, const ptx::Body& body, const DeclaredVariables& declared,
                   Facts& facts) {
    for (const ptx::Statement& statement : body.statements) {
        facts.waits = facts.waits || (statement.is("griddepcontrol") && statement.has("wait"));
        if (statement.is("call") && program.find_function(statement.callee()) == nullptr) {
            facts.uses_variables = facts.uses_variables || !is_system_call(statement.callee());
        }
        for (const std::string_view operand : statement.operands) {
            const bool is_register = operand.starts_with('%') || operand.starts_with("[%");
            for (const std::string_view word : is_register ? ptx::Words() : ptx::words_of(operand)) {
                const ptx::Variable* variable = body.find(statement.scope, word).first;
                variable = variable != nullptr ? variable : program.find_variable(word);
                facts.uses_variables = facts.uses_variables || (variable != nullptr && can_change(*variable, declared));
            }
        }
    }
}

} // namespace

bool are_sound(const bindings::KernelFacts& facts, std::span<const std::size_t> parameter_sizes) {
    const auto is_in_parameter = [&](std::size_t parameter, std::uint64_t offset, std::size_t bytes) {
        return parameter < parameter_sizes.size() && offset < parameter_sizes[parameter] &&
               offset + bytes <= parameter_sizes[parameter];
    };
    const auto is_sound_step = [&](const Step& step) {
        const std::array operands{step.a, step.b, step.c};
        const auto value = static_cast<std::uint64_t>(step.value);
        const auto is_earlier = [&](std::uint16_t operand) { return operand < &step - facts.steps.begin(); };
        return step.op <= Op::TripsUntil && std::has_single_bit(step.bits) && step.bits >= 8 && step.bits <= 64 &&
               std::all_of(operands.begin(), operands.begin() + operand_count(step.op), is_earlier) &&
               std::max({step.op == Op::Parameter ? std::uint16_t{0} : step.a, step.b, step.c}) < most_steps &&
               (step.op != Op::Parameter || is_in_parameter(step.a, value, step.bits / 8U)) &&
               (step.op < Op::GridSize || step.op > Op::ThreadIndex || value < 3) &&
               (step.op != Op::Iteration || value < deepest_loop) && (step.op != Op::ZeroExtend || value - 1 < 64);
    };
    const auto is_sound_reach = [&](const bindings::Reach& reach) {
        return std::max({reach.condition, reach.position, reach.shift, reach.estimated_condition,
                         reach.estimated_position}) < facts.steps.count &&
               reach.alignment != 0 &&
               (reach.memory != bindings::Reach::Memory::Argument ||
                is_in_parameter(reach.parameter, reach.field, sizeof(void*)));
    };
    return facts.steps.count <= most_steps && std::ranges::all_of(facts.steps, is_sound_step) &&
           std::ranges::all_of(facts.reaches, is_sound_reach);
}

Facts facts_of(const ptx::Program& program, std::string_view kernel, const DeclaredVariables& declared) {
    const ptx::DefinedFunction* function = program.find_function(kernel);
    if (function == nullptr) {
        return {};
    }
    const KernelCode code(program, *function);
    Facts facts{.uses_variables = false, .has_unbounded_stack = has_unbounded_stack(program, *function)};
    read_function(program, code.body, declared, facts);
    for (const ptx::DefinedFunction* callee : program.functions_named_by(*function)) {
        read_function(program, ptx::Body(*callee), declared, facts);
    }
    facts.waits_first = facts.waits && ptx::waits_first(program, *function, code.body);
    if (code.is_understood) {
        add_parameter_uses(code, facts);
        add_reaches(code, facts);
    }
    return facts;
}

} // namespace cubind::analysis
