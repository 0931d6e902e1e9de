#pragma once

// The one model of PTX. A `Program` has what stands outside functions, and `Body` reads one function when a pass needs
// it. Both read what nvcc writes and what inline assembly may add. Any other text gives some model, and never an error.

#include "common/kernel_header.hpp"
#include "common/ptx/syntax.hpp"

#include <map>
#include <string>

namespace cubind::ptx {

/// A kernel or a device function that the PTX defines.
struct DefinedFunction {
    std::string_view symbol;
    bool is_kernel = false;
    /// All that precedes the body.
    std::string_view header{};
    /// With its braces.
    std::string_view body{};
    /// Only a kernel's.
    std::vector<Variable> parameters{};

    [[nodiscard]] common::KernelHeader kernel_header() const;
};

/// Its views point into its own copy of the text, in which comments are blanks.
class Program {
public:
    explicit Program(std::string_view text);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() = default;

    /// Null if the PTX only declares it, or has no such name.
    [[nodiscard]] const DefinedFunction* find_function(std::string_view symbol) const;
    [[nodiscard]] const Variable* find_variable(std::string_view name) const;

    /// The device functions that this one calls or takes the address of, and theirs in turn.
    [[nodiscard]] std::vector<const DefinedFunction*> functions_named_by(const DefinedFunction& caller) const;

    /// The number of its target, such as 90 for `sm_90a`, or 0 if it names none.
    [[nodiscard]] int tier() const;

    /// Where one of its views starts in the text.
    [[nodiscard]] std::size_t offset_of(std::string_view view) const noexcept {
        return static_cast<std::size_t>(view.data() - text_.data());
    }

    /// Such as "9.0".
    std::string_view version;
    /// Such as "sm_90a" and "debug".
    Words target;
    std::vector<DefinedFunction> functions;
    std::map<std::string_view, Variable> variables;
    /// The functions and variables that it leaves for other code to define.
    Words external_symbols;
    /// Source paths, by the number that `.loc` gives them.
    std::map<std::string_view, std::string_view> files;
    /// The text ends inside a statement or a function.
    bool is_cut_short = false;

private:
    void read_file_directive(std::string_view line);
    void read_definition(Cursor& cursor);
    void read_function(std::string_view opening, Cursor& cursor);

    std::string text_;
    std::map<std::string_view, std::size_t> function_index_;
    bool has_device_functions_ = false;
};

} // namespace cubind::ptx
