#include "emit/facts.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

std::string row_of(const bindings::ParameterFacts& parameter) {
    constexpr std::array names{"None", "Read", "Write", "Unknown"};
    return fmt::format("{{cubind::bindings::MemoryAccess::{}, {}, {}, {}}}",
                       names.at(static_cast<std::size_t>(parameter.access)), parameter.texel_uses,
                       parameter.is_only_atomic, parameter.stored_float_bits);
}

std::string row_of(const bindings::Step& step) {
    // The lowest number has no literal.
    const std::string value = step.value == INT64_MIN ? "INT64_MIN" : std::to_string(step.value);
    return fmt::format("{{cubind::bindings::Op{{{}}}, {}, {}, {}, {}, {}, {}}}", static_cast<int>(step.op), step.bits,
                       step.is_signed, step.a, step.b, step.c, value);
}

std::string row_of(const bindings::Reach& reach) {
    constexpr std::array names{"Argument", "SharedArray", "DynamicShared"};
    return fmt::format("{{cubind::bindings::Reach::Memory::{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}",
                       names.at(static_cast<std::size_t>(reach.memory)), reach.writes, reach.alignment, reach.parameter,
                       reach.field, reach.condition, reach.position, reach.shift, reach.estimated_condition,
                       reach.estimated_position, reach.bytes, reach.array_bytes, string_literal(reach.array));
}

} // namespace

std::string FactTables::array(std::string_view type, const std::string& rows) {
    const auto [entry, is_new] = names_.try_emplace(rows, fmt::format("facts_{}", names_.size()));
    if (is_new) {
        text_ += fmt::format("const cubind::bindings::{} {}[] = {{\n{}}};\n", type, entry->second, rows);
    }
    return entry->second;
}

template <class T>
std::string FactTables::list(std::string_view type, const std::vector<T>& items) {
    std::string rows;
    for (const T& item : items) {
        rows += fmt::format("    {},\n", row_of(item));
    }
    return items.empty() ? "{}" : fmt::format("{{{}, {}}}", array(type, rows), items.size());
}

std::string FactTables::add(const std::vector<analysis::Facts>& kernels) {
    std::string rows;
    for (const analysis::Facts& facts : kernels) {
        const std::string parameters = list("ParameterFacts", facts.parameters);
        const std::string steps = list("Step", facts.steps);
        const std::string reaches = list("Reach", facts.reaches);
        rows += fmt::format("    {{{}, {}, {}, {}, {}, {}, {}}},\n", facts.waits, facts.uses_variables, parameters,
                            steps, reaches, facts.waits_first, facts.has_unbounded_stack);
    }
    return rows.empty() ? "nullptr" : array("KernelFacts", rows);
}

} // namespace cubind::generator
