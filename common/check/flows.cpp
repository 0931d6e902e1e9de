#include "common/check/flows.hpp"

#include "common/text.hpp"

namespace cubind::checking {

std::string_view parameter_list(const ptx::DefinedFunction& function) {
    const std::string_view rest(function.symbol.end(), function.header.end());
    const std::size_t open = rest.find('(');
    const std::size_t close = rest.find(')');
    return open < close && close != std::string_view::npos ? rest.substr(open + 1, close - open - 1)
                                                           : rest.substr(0, 0);
}

Flows::Flows(const ptx::Program& program, const ptx::DefinedFunction& its_function)
    : function(its_function), body(function) {
    for (const std::string_view each : ptx::operands_in(common::trim(parameter_list(function)))) {
        std::ranges::copy(ptx::variables_in(each), std::back_inserter(parameters));
    }
    for (std::size_t index = 0; const Statement& statement : body.statements) {
        std::array<std::size_t, 3> sources{};
        for (std::size_t i = 0; i < statement.operands.size() && statement.kind == Statement::Kind::Instruction; ++i) {
            const std::size_t value = add(program, statement, statement.operands[i]);
            if (i >= 1 && i <= sources.size() && !statement.operands[i].starts_with('[')) {
                sources[i - 1] = value;
            }
        }
        for (std::size_t lane = 0; const std::string_view word : statement.results()) {
            if (const std::size_t target = add(program, statement, word); values[target].bits != 0) {
                values[target].fills.push_back(flows.size());
                flows.push_back({index, target, lane, sources});
            }
            ++lane;
        }
        if (statement.is("call")) {
            add_call(index);
        }
        ++index;
    }
}

std::size_t Flows::add(const ptx::Program& program, const Statement& statement, std::string_view operand) {
    const std::string_view name = ptx::address_in(operand).base;
    auto [variable, scope] = body.find(statement.scope, name);
    if (const auto known = named_.find({scope, name}); known != named_.end()) {
        return known->second;
    }
    const bool is_in_braces = variable != nullptr && scope != 0;
    if (variable == nullptr) {
        const auto parameter = std::ranges::find(parameters, name, &ptx::Variable::name);
        variable = parameter != parameters.end() ? &*parameter : program.find_variable(name);
    }
    Value value{.variable = variable, .is_in_braces = is_in_braces};
    if (variable != nullptr && variable->space == "reg") {
        value = {.bits = variable->element_bits};
        if (value.bits < 16 || value.bits > 64 || variable->bytes * 8 != value.bits) {
            return constant;
        }
    } else if (variable == nullptr && program.find_function(name) == nullptr) {
        return constant;
    }
    values.push_back(value);
    return named_[{scope, name}] = values.size() - 1;
}

std::size_t Flows::find(const Statement& statement, std::string_view operand) const {
    const std::string_view name = ptx::address_in(operand).base;
    const auto known = named_.find({body.find(statement.scope, name).second, name});
    return known != named_.end() ? known->second : constant;
}

void Flows::add_call(std::size_t index) {
    const std::vector<Statement>& statements = body.statements;
    const Statement& statement = statements[index];
    Call call{index, index, index, statement.callee()};
    const auto after = std::ranges::find(statement.operands, call.callee);
    if (statement.operands.end() - after > 1 && after[1].starts_with('(')) {
        call.arguments = ptx::words_of(after[1]);
    }
    const ptx::Words names = call.arguments;
    for (std::string_view& argument : call.arguments) {
        argument = body.find_register(statement.scope, argument).bits == 64 ? argument : "";
    }
    for (; call.first > (calls.empty() ? 0 : calls.back().last + 1); --call.first) {
        const Statement& before = statements[call.first - 1];
        if (before.is("st") && before.has("param") && before.operands.size() == 2) {
            const auto name = std::ranges::find(names, ptx::address_in(before.operands[0]).base);
            if (name != names.end() && before.bits() == 64 && before.lanes() == 1) {
                call.arguments[static_cast<std::size_t>(name - names.begin())] = before.operands[1];
            }
        } else if (!before.text.starts_with('.') && !(before.kind == Statement::Kind::Label &&
                                                      statements[call.first].text.starts_with(".callprototype"))) {
            break;
        }
    }
    while (call.last + 1 < statements.size() && statements[call.last + 1].is("ld") &&
           statements[call.last + 1].has("param")) {
        ++call.last;
    }
    call.callee = body.find_register(statement.scope, call.callee).bits != 0 ? "" : call.callee;
    calls.push_back(std::move(call));
}

std::optional<Flows::Word> Flows::word_read_by(const Flow& flow) const {
    const Statement& load = statement_of(flow);
    if (!load.is("ld") || load.bits() != 64 || load.operands.size() != 2) {
        return std::nullopt;
    }
    std::optional<std::uint64_t> step = ptx::number_in(ptx::address_in(load.operands[1]).offset);
    std::uint64_t offset = flow.lane * 8;
    std::size_t value = find(load, load.operands[1]);
    constexpr int longest_chain = 16;
    for (int links = 0; step && links < longest_chain; ++links) {
        offset += *step;
        if (const ptx::Variable* variable = values[value].variable) {
            const auto own = std::ranges::find(parameters, variable, [](const ptx::Variable& each) { return &each; });
            return own != parameters.end() && own->bytes >= 8 && offset <= own->bytes - 8
                       ? std::optional(Word{static_cast<std::size_t>(own - parameters.begin()), offset})
                       : std::nullopt;
        }
        if (values[value].fills.size() != 1) {
            break;
        }
        const Flow& fill = flows[values[value].fills.front()];
        const Statement& statement = statement_of(fill);
        if (!statement.is_one_of({"mov", "cvta", "add"}) || !statement.guard.empty()) {
            break;
        }
        const std::string_view last = statement.operands.back();
        step = ptx::number_in(statement.is("add") ? last : ptx::address_in(last).offset);
        value = fill.sources[0];
    }
    return std::nullopt;
}

} // namespace cubind::checking
