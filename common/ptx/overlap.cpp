#include "common/ptx/overlap.hpp"

#include "common/ptx/access.hpp"
#include "common/text.hpp"

namespace cubind::ptx {
namespace {

/// A kernel that declares this register says that it waits first. The shipped kernels do so by hand.
constexpr std::string_view first_wait_register = "cubind_waits_first";

/// ptxas takes a load through the read-only path (`const __restrict__` or `__ldg`) to be free of any order, and moves
/// it above a bare wait. It does not move a load above a loop that may never end, so the wait stands in one, which
/// would repeat only in a grid of no blocks.
constexpr std::string_view first_wait =
    " { .reg .pred cubind_waits_first; .reg .b32 cubind_blocks; mov.u32 cubind_blocks, %nctaid.x;"
    " setp.eq.u32 cubind_waits_first, cubind_blocks, 0;"
    " $cubind_wait: griddepcontrol.wait; @cubind_waits_first bra.uni $cubind_wait; }";

/// Only a small grid admits the next kernel early. Each block that does so costs about half a nanosecond, even in an
/// ordinary launch, and a grid that fills the device would leave the next kernel's blocks unevenly spread.
constexpr std::string_view admit_next =
    " { .reg .pred cubind_is_small; .reg .b32 cubind_x, cubind_y, cubind_z;"
    " mov.u32 cubind_x, %nctaid.x; mov.u32 cubind_y, %nctaid.y; mov.u32 cubind_z, %nctaid.z;"
    " mul.lo.u32 cubind_y, cubind_y, cubind_z; mul.lo.u32 cubind_x, cubind_x, cubind_y;"
    " setp.le.u32 cubind_is_small, cubind_x, 128; @cubind_is_small griddepcontrol.launch_dependents; }";

/// Whether some statement of the kernel, or of a function that it calls, passes the test. Only the functions that have
/// `word` in their text are read.
template <class Test>
bool any_statement(const Program& program, const DefinedFunction& kernel, std::string_view word, const Test& test) {
    std::vector<const DefinedFunction*> functions = program.functions_named_by(kernel);
    functions.push_back(&kernel);
    return std::ranges::any_of(functions, [&](const DefinedFunction* function) {
        return function->body.find(word) != std::string_view::npos &&
               std::ranges::any_of(Body(*function).statements, test);
    });
}

bool has_control(const Program& program, const DefinedFunction& kernel, std::string_view which) {
    return any_statement(program, kernel, "griddepcontrol",
                         [&](const Statement& each) { return each.is("griddepcontrol") && each.has(which); });
}

bool may_move_above_a_wait(const Statement& statement) {
    return statement.is_one_of({"ldu", "tex", "tld4"}) ||
           (statement.is_one_of({"ld", "cvta"}) && (statement.has("nc") || statement.has("const")));
}

} // namespace

std::string with_overlap(std::string_view text) {
    const Program program(text);
    if (program.tier() < 90) {
        return std::string(text);
    }
    std::string result;
    std::size_t done = 0;
    for (const DefinedFunction& function : program.functions) {
        if (function.is_kernel && !has_control(program, function, "wait")) {
            const std::size_t start = program.offset_of(function.body) + 1;
            result.append(text.substr(done, start - done)).append(first_wait);
            result.append(has_control(program, function, "launch_dependents") ? "" : admit_next);
            done = start;
        }
    }
    return result.append(text.substr(done));
}

bool waits_first(const Program& program, const DefinedFunction& kernel, const Body& body) {
    if (kernel.body.find(first_wait_register) != std::string_view::npos) {
        return true;
    }
    // The author's own wait counts if it comes before every branch and access, and no load can be moved above it.
    const auto first = std::ranges::find_if(body.statements, [&](const Statement& each) {
        const std::optional<Access> access = access_of(each, body);
        return (access && !access->is_shared) || (each.is("griddepcontrol") && each.has("wait")) ||
               each.is_one_of({"bra", "brx", "call", "ret", "exit", "cp", "discard", "tensormap"});
    });
    return first != body.statements.end() && first->is("griddepcontrol") && first->guard.empty() &&
           !any_statement(program, kernel, "", may_move_above_a_wait);
}

bool is_prologue_branch(const Statement& statement) {
    return statement.is("bra") && statement.guard == first_wait_register;
}

} // namespace cubind::ptx
