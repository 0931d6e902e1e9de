#include "emit/shared_checks.hpp"

#include "interface/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view checks_layout = R"(
#pragma GCC diagnostic ignored "-Wignored-attributes"

// No macro may replace these names in the checks.
{hide}
/// These are templates so that they can pass over what the host does not have. Only bit-fields need them called.
namespace cubind_shared_types {{

{declarations}
{definitions}inline void check_all() {{
{calls}}}

}} // namespace cubind_shared_types

{restore})";

std::string complaint_about(const std::string& subject) {
    return string_literal(subject + " differs from nvcc's: declare it alike for both, with its macros in DEFINITIONS");
}

std::string assertion(const std::string& indent, const std::string& condition, const std::string& subject) {
    return fmt::format("{0}static_assert({1},\n{0}              {2});\n", indent, condition, complaint_about(subject));
}

bool has_members(const Declaration& declaration) {
    return !declaration.record.fields.empty() || !declaration.enumerators.empty();
}

bool is_taken_by_checks(const std::string& name) {
    return name == "T" || name.starts_with("check_");
}

class CheckWriter {
public:
    CheckWriter(const Interface& interface, const HostNames& names)
        : declarations_(interface.declarations), names_(names) {}

    std::string write() {
        std::string sizes;
        std::string calls;
        for (const std::string& key : names_.order()) {
            const Declaration& type = declarations_.at(key);
            if (!is_from_host_headers(type) || type.record.size == 0) {
                continue;
            }
            // A template's argument would lose a typedef's alignment.
            sizes += assertion("",
                               fmt::format("sizeof({0}) == {1} && alignof({0}) == {2}", names_.spell(key),
                                           type.record.size, type.record.alignment),
                               names_.spell(key));
            if (has_members(type)) {
                calls += fmt::format("    {}<{}>();\n", function_for(key), names_.spell(key, is_taken_by_checks));
            }
        }
        return calls.empty() ? sizes : sizes + write_functions(calls);
    }

private:
    std::string write_functions(const std::string& calls) {
        std::string declarations;
        std::string definitions;
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
        for (std::size_t i = 0; i < keys_.size(); ++i) {
            const std::string key = keys_[i];
            const std::string heading = fmt::format("template <class T> void {}()", functions_.at(key));
            declarations += heading + ";\n";
            definitions += fmt::format("{} {{\n{}}}\n\n", heading, check_members(key));
        }
        for (const std::string& name : sought_) {
            declarations += fmt::format("template <class T> using cubind_member_{0} = decltype(T::{0});\n", name);
        }
        shielded_.erase("defined");
        const auto [hide, restore] = shield_from_macros(shielded_);
        return fmt::format(fmt::runtime(checks_layout), fmt::arg("hide", hide), fmt::arg("declarations", declarations),
                           fmt::arg("definitions", definitions), fmt::arg("calls", calls),
                           fmt::arg("restore", restore));
    }

    const std::string& function_for(const std::string& key) {
        const auto [entry, is_new] = functions_.try_emplace(key);
        if (is_new) {
            const std::string name = "check_" + replace_all(declarations_.at(key).name, "::", "_");
            entry->second = name;
            for (int number = 2; !function_names_.insert(entry->second).second; ++number) {
                entry->second = fmt::format("{}_{}", name, number);
            }
            keys_.push_back(key);
        }
        return entry->second;
    }

    /// The condition that `T` has a field or an enumerator of this name.
    std::string has_member(const std::string& name) {
        sought_.insert(name);
        return fmt::format("cubind::bindings::has<cubind_member_{}, T>", name);
    }

    std::string check_members(const std::string& key) {
        const Declaration& type = declarations_.at(key);
        const bool is_outlined = type.kind == Declaration::Kind::Outlined;
        const std::string subject = is_outlined ? type.name : names_.spell(key);
        std::string text;
        std::vector<std::string> has_field;
        for (const Field& field : type.record.fields) {
            shielded_.insert(field.name);
            if (is_outlined) {
                has_field.push_back(has_member(field.name));
            }
            text += check_field(is_outlined ? "        " : "    ", field, subject + "::" + field.name);
        }
        if (!has_field.empty()) {
            // A type with none of these fields is the host's stand-in, and has only its size in common.
            text =
                fmt::format("    if constexpr ({}) {{\n{}    }}\n", join(has_field, " ||\n                  "), text);
        }
        for (const auto& [name, value] : type.enumerators) {
            shielded_.insert(name);
            const std::string literal = integer_literal(value, type.enum_base);
            const std::string condition = fmt::format("static_cast<{}long long>(T::{}) == {}",
                                                      literal.ends_with('U') ? "unsigned " : "", name, literal);
            text += fmt::format("    if constexpr ({})\n{}", has_member(name),
                                assertion("        ", condition, fmt::format("{}::{}", subject, name)));
        }
        return text;
    }

    std::string check_field(const std::string& indent, const Field& field, const std::string& subject) {
        const std::string type = fmt::format("decltype(T::{})", field.name);
        std::vector<std::string> conditions;
        if (!field.bit_width) {
            conditions.push_back(fmt::format("offsetof(T, {}) == {}", field.name, field.bit_offset / 8));
        }
        if (field.type != Type{}) {
            conditions.push_back(
                fmt::format("std::is_same_v<{}, {}>", type, names_.spell(field.type, "", is_taken_by_checks)));
        }
        if (field.outline != Type{}) {
            conditions.push_back(fmt::format("cubind::bindings::fits<{}, {}>", type, spell_outline(field.outline)));
        }
        std::string text = conditions.empty() ? "" : assertion(indent, join(conditions, " && "), subject);
        if (field.bit_width) {
            const std::string bits =
                fmt::format("CUBIND_BIT_FIELD({}, {}, {}, T)", field.name, field.bit_offset, *field.bit_width);
            text += assertion(indent, bits + ".may_fit()", subject);
            text += fmt::format("{0}{1}.check(\n{0}    {2});\n", indent, bits, complaint_about(subject));
        }
        if (const Type& inner = innermost(field.outline);
            inner.kind == Type::Kind::Declared && has_members(declarations_.at(inner.name))) {
            // Types may point to one another, so a function is called once, and after that only instantiated.
            const char* guard = functions_.contains(inner.name) ? "if (false) " : "";
            text += fmt::format("{}{}{}<cubind::bindings::Innermost<{}, {}>>();\n", indent, guard,
                                function_for(inner.name), type, declarations_.at(inner.name).record.size);
        }
        return text;
    }

    [[nodiscard]] std::string spell_outline(const Type& outline) const {
        return spell(outline, [&](const Type& named) -> std::string {
            const Record& record = declarations_.at(named.name).record;
            return fmt::format("cubind::bindings::Layout<{}, {}>", record.size, record.alignment);
        });
    }

    const Declarations& declarations_;
    const HostNames& names_;
    /// The types that get a function, in the order of those.
    std::vector<std::string> keys_;
    std::map<std::string, std::string> functions_;
    std::set<std::string> function_names_{"check_all"};
    std::set<std::string> shielded_{"T"};
    std::set<std::string> sought_;
};

} // namespace

std::string emit_load_checks(const Interface& interface) {
    const bool has_any =
        std::ranges::any_of(reachable(bound_types(interface), interface.declarations), [&](const std::string& key) {
            const Declaration& type = interface.declarations.at(key);
            return (is_from_host_headers(type) || type.kind == Declaration::Kind::Outlined) &&
                   has_bit_fields(type.record);
        });
    return has_any ? "    cubind_shared_types::check_all();\n" : "";
}

std::string emit_shared_checks(const Interface& interface, const HostNames& names) {
    return CheckWriter(interface, names).write();
}

} // namespace cubind::generator
