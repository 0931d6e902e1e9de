#pragma once

#include "common/check/accesses.hpp"

namespace cubind::checking {

using ptx::Statement;

/// Numbers the registers and symbols of a function, as its values, and lists how each register is filled.
class Flows {
public:
    /// The value that all constants and special registers share.
    static constexpr std::size_t constant = 0;

    struct Value {
        /// 0 for a symbol.
        std::size_t bits = 0;
        /// What a symbol names, unless that is a function.
        const ptx::Variable* variable = nullptr;
        /// The flows that fill it.
        std::vector<std::size_t> fills{};
        /// The variable is declared inside braces, as in inline assembly, so no code outside them can name it.
        bool is_in_braces = false;
    };

    /// How one instruction fills one register.
    struct Flow {
        std::size_t statement = 0;
        std::size_t target = 0;
        /// Which of the instruction's results it is.
        std::size_t lane = 0;
        /// The three operands after the first. An address, or one that is missing, counts as a constant.
        std::array<std::size_t, 3> sources{};
    };

    struct Call {
        /// The statements from the first that declares a parameter to the last that reads the result. Nothing may be
        /// put between them.
        std::size_t first = 0;
        std::size_t last = 0;
        std::size_t statement = 0;
        /// Empty for a call through a pointer.
        std::string_view callee{};
        /// The operand that each argument is, if it has 64 bits.
        ptx::Words arguments{};
    };

    /// Eight bytes of one of the function's own parameters.
    struct Word {
        std::size_t parameter = 0;
        std::size_t offset = 0;
    };

    Flows(const ptx::Program& program, const ptx::DefinedFunction& function);
    Flows(const Flows&) = delete;
    Flows& operator=(const Flows&) = delete;
    ~Flows() = default;

    /// The value of an operand of one of the function's instructions.
    [[nodiscard]] std::size_t find(const Statement& statement, std::string_view operand) const;
    [[nodiscard]] const Statement& statement_of(const Flow& flow) const { return body.statements[flow.statement]; }
    /// What a load reads, if that is at a fixed place in a parameter.
    [[nodiscard]] std::optional<Word> word_read_by(const Flow& flow) const;

    const ptx::DefinedFunction& function;
    const ptx::Body body;
    /// A device function's too.
    std::vector<ptx::Variable> parameters;
    std::vector<Value> values{1};
    /// In the order of their statements, as are the calls.
    std::vector<Flow> flows;
    std::vector<Call> calls;

private:
    std::size_t add(const ptx::Program& program, const Statement& statement, std::string_view operand);
    void add_call(std::size_t index);

    /// By the scope that declares it, and its name.
    std::map<std::pair<std::size_t, std::string_view>, std::size_t> named_;
};

/// What stands between the parentheses after a function's name. It is empty, and at the name's end, if there are none.
[[nodiscard]] std::string_view parameter_list(const ptx::DefinedFunction& function);

} // namespace cubind::checking
