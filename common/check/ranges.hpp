#pragma once

#include "common/check/rewrite.hpp"
#include "common/check/trace.hpp"
#include "common/text.hpp"

namespace cubind::checking {

/// How a function is instrumented.
enum class Role : std::uint8_t {
    /// As the copy of a kernel, with its pointers' ranges in a last parameter.
    Kernel,
    /// As the copy of a device function, with the caller's note and its pointers' ranges in more parameters.
    Callee,
    /// As a device function that keeps its symbol and its parameters.
    InPlace
};

/// PTX that is being written.
struct Lines {
    template <class... Parts>
    void add(const Parts&... parts) {
        text += common::concat("\t", parts..., "\n");
    }

    std::string text;
};

/// "@%p ", or nothing for an instruction without a guard.
[[nodiscard]] inline std::string prefix_for(const std::string& guard) {
    return guard.empty() ? "" : "@" + guard + " ";
}

/// Writes the code that gives each address its range. A range in registers is a generic start, a size and a `Holder`,
/// whose names end alike. Only an address whose range is not the same throughout a launch carries one along.
class Ranges {
public:
    Ranges(const Flows& code, const Trace& trace, Role role, const Options& options, Plan& plan)
        : code_(code), trace_(trace), role_(role), options_(options), plan_(plan), is_carried_(trace.values.size()) {}

    /// Says that `load` will be called for this value. That has to be known before any flow is written.
    void need(std::size_t value);

    /// The origin of a value that carries no range, or null.
    [[nodiscard]] const Origin* fixed_origin(std::size_t value) const;

    /// Fills the registers whose names end in `suffix`. A value with no origin gets a range that has everything.
    void load(Lines& out, std::size_t value, const std::string& suffix, const std::string& guard = "");
    void look_up(Lines& out, std::string_view pointer, const std::string& suffix);

    [[nodiscard]] bool looks_up(std::size_t flow) const;
    /// What a flow needs before its instruction, and after it.
    void prepare(Lines& out, std::size_t flow);
    void follow(Lines& out, std::size_t flow);

    /// The index of the kernel's bound for accesses through this origin.
    std::size_t bound_for(const Origin& origin, std::size_t width, bool writes, std::size_t alignment);
    /// Where a member of that bound's `Limits` is, as an operand.
    [[nodiscard]] static std::string limit_at(std::size_t bound, std::size_t member);
    [[nodiscard]] std::uint32_t holder_of(const ptx::Variable& variable);

    /// Declares the registers that end in `suffix`.
    [[nodiscard]] static std::string declaration(const std::string& suffix, std::string_view separator);
    [[nodiscard]] std::string declarations() const;

    std::vector<Bound> bounds;
    bool uses_table = false;

private:
    void load_variable(Lines& out, const ptx::Variable& variable, const std::string& suffix, const std::string& guard);

    const Flows& code_;
    const Trace& trace_;
    Role role_;
    const Options& options_;
    Plan& plan_;
    std::vector<bool> is_carried_;
    std::map<const ptx::Variable*, std::uint32_t> holders_;
};

} // namespace cubind::checking
