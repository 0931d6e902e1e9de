#include "emit/kernels_class.hpp"

#include "emit/call_writer.hpp"
#include "emit/methods.hpp"
#include "support/cpp_names.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <utility>

namespace cubind::generator {
namespace {

constexpr std::string_view class_layout =
    R"(/// The kernels of {module}, each as one method that takes a `cubind::Queue`, a configuration and its arguments, and
/// returns its node in a graph or capture. A number that its parameter cannot hold throws `ArgumentMismatch`.
class {name} {{
public:
    [[nodiscard]] CUBIND_LOCAL static {name} {create}(const cubind::Context& context, const cubind::LoadOptions& options = {{}}) {{
        return {name}({type}::create(context, options));
    }}
    explicit {name}(const {type}& loaded) : cubind_module(loaded) {{}}
    [[nodiscard]] const {type}& {accessor}() const noexcept {{ return cubind_module; }}

    /// The module's `__constant__` and `__device__` variables.
    [[nodiscard]] {globals_type} {globals}() const {{ return cubind_module.globals(); }}
    /// Finds a kernel by its method's name, its name in the source or its symbol. Throws `KernelMissing`.
    [[nodiscard]] cubind::Function {function}(std::string_view name) const {{ return cubind_module.raw().function(name); }}
    /// Loads every kernel now, rather than at its first launch.
    void {preload}() const {{ cubind_module.preload(); }}
{methods}
private:
    {type} cubind_module;
}};

)";

std::set<std::string> method_names(const std::vector<Family>& families) {
    std::set<std::string> names;
    for (const Family& family : families) {
        names.insert(family.name);
    }
    return names;
}

/// For `Reader::OwnSourceDraft`.
std::string method_for_any_arguments(const std::string& head, const std::string& condition, const std::string& name) {
    return fmt::format(
        "    template <{}, class... cubind_Given>\n    ::std::enable_if_t<{}, ::cubind::GraphNode>\n"
        "    {}(const ::cubind::Queue&, const ::cubind::LaunchConfig&, cubind_Given&&...) const {{ return {{}}; }}\n",
        head, condition, name);
}

/// The instances of a family that one member template serves. Only a pack gives a family more than one such group.
using Group = std::vector<const Family::Member*>;

class TemplateWriter {
public:
    TemplateWriter(const CallContext& context, const Family& family) : context_(context), family_(family) {}

    [[nodiscard]] std::string write(bool may_deduce) const {
        std::map<std::size_t, Group> groups;
        for (const Family::Member& member : family_.members) {
            groups[kernel_of(member).parameters.size()].push_back(&member);
        }
        std::string text = groups.empty() ? "" : doc_comment(kernel_of(family_.members.front()));
        for (const auto& [count, group] : groups) {
            text += method(group, groups.size() > 1, false);
            text += may_deduce && given_count(group) < group[0]->arguments.size()
                        ? method(group, groups.size() > 1, true)
                        : "";
        }
        return text + refusal();
    }

private:
    [[nodiscard]] const Kernel& kernel_of(const Family::Member& member) const {
        return context_.interface.kernels[member.index];
    }

    [[nodiscard]] std::optional<Deduction> deduction(const Family::Member& member, std::size_t i) const {
        const std::optional<Instance>& instance = kernel_of(member).instance;
        return instance && i < member.arguments.size() ? instance->deductions[i] : std::nullopt;
    }

    /// How many template arguments a call has to give if the rest are deduced. A pack is deduced whole or not at all.
    [[nodiscard]] std::size_t given_count(const Group& group) const {
        std::size_t count = group[0]->arguments.size();
        while (count > 0 && deduction(*group[0], count - 1)) {
            --count;
        }
        return count < family_.parameters.size() ? count : group[0]->arguments.size();
    }

    [[nodiscard]] std::vector<std::string> claim_parameters(CallWriter& call) const {
        std::vector<std::string> names;
        names.reserve(family_.parameters.size());
        for (const TemplateParameter& parameter : family_.parameters) {
            names.push_back(
                call.claim(parameter.name.empty() ? fmt::format("Argument{}", names.size() + 1) : parameter.name));
        }
        return names;
    }

    [[nodiscard]] std::string tag_with(std::vector<std::string> arguments, bool ends_with_pack) const {
        if (ends_with_pack) {
            arguments.back() += "...";
        }
        return fmt::format("{}<{}>", family_.tag(), join(arguments, ", "));
    }

    /// Spells what the instances agree on, and takes the rest from the tag.
    void vary(CallWriter& call, const Group& group, const std::string& tag) const {
        const std::vector<Parameter>& first = kernel_of(*group[0]).parameters;
        for (std::size_t i = 0; i < first.size(); ++i) {
            for (const Family::Member* member : group) {
                const Parameter& other = kernel_of(*member).parameters[i];
                if (other.type != first[i].type) {
                    call.take_from_tag(i, tag);
                } else if (other.default_value != first[i].default_value) {
                    call.drop_default(i);
                }
            }
        }
    }

    /// If some instance has a const type for a deduced argument: every instance's type for it, each after a comma.
    [[nodiscard]] std::string const_choices(const Group& group, std::size_t argument, const Deduction& from,
                                            const CallWriter& call) const {
        // An instance over `const float` is left out if one over `float` has the same parameter, as `const T*` does.
        const auto is_redundant = [&](const Family::Member* member) {
            const Type& type = member->arguments[argument];
            return type.is_const && std::ranges::any_of(group, [&](const Family::Member* other) {
                       return other->arguments[argument] == unqualified(type) &&
                              kernel_of(*other).parameters[from.parameter].type ==
                                  kernel_of(*member).parameters[from.parameter].type;
                   });
        };
        if (std::ranges::none_of(group,
                                 [&](const Family::Member* member) { return member->arguments[argument].is_const; })) {
            return {};
        }
        std::set<std::string> choices;
        for (const Family::Member* member : group) {
            if (!is_redundant(member)) {
                choices.insert(", " + context_.names.spell(member->arguments[argument], "", call.hides()));
            }
        }
        return join(std::vector(choices.begin(), choices.end()), "");
    }

    [[nodiscard]] std::string method(const Group& group, bool counts_differ, bool deduces) const {
        const Kernel& kernel = kernel_of(*group[0]);
        CallWriter call(context_, kernel);
        std::vector<std::string> arguments = claim_parameters(call);
        std::vector<std::string> head = template_head(family_, arguments, context_.names, call.hides());
        std::map<std::size_t, std::string> given_types;
        if (deduces) {
            head.resize(given_count(group));
            arguments.resize(head.size());
            // Further arguments that a call gives win over deduced ones. If it gives all, it is the other overload's.
            const std::string further = call.claim("Further");
            const std::size_t first = arguments.size();
            const std::size_t count = family_.parameters.back().is_pack ? 1 : group[0]->arguments.size() - first;
            head.push_back("class... " + further);
            call.require(fmt::format("sizeof...({}) < {}", further, count));
            for (std::size_t i = first; i < group[0]->arguments.size(); ++i) {
                const Deduction from = deduction(*group[0], i).value_or(Deduction{});
                const std::string& given = given_types[from.parameter] =
                    call.claim(fmt::format("Given{}", from.parameter + 1));
                head.push_back("class " + given);
                const std::string deduced = from.is_pointee ? fmt::format("::cubind::bindings::PointeeOf<{}{}>", given,
                                                                          const_choices(group, i, from, call))
                                                            : fmt::format("::cubind::bindings::ValueOf<{}>", given);
                arguments.push_back(i - first + 1 < count ? fmt::format("::cubind::bindings::NthOr<{}, {}, {}...>",
                                                                        i - first, deduced, further)
                                                          : deduced);
            }
        }
        std::string tag = tag_with(arguments, !deduces && family_.parameters.back().is_pack);
        if (deduces) {
            const std::string deduced = std::exchange(tag, call.claim("Instance"));
            head.push_back(fmt::format("class {} = {}", tag, deduced));
        }
        vary(call, group, tag);
        call.require(counts_differ ? fmt::format("::cubind::bindings::Takes<{}, {}>", tag, kernel.parameters.size())
                                   : fmt::format("::cubind::bindings::is_in_exports<{}>", tag));
        for (const auto& [parameter, given] : given_types) {
            call.take_from_tag(parameter, tag);
            call.require(fmt::format("::cubind::bindings::converts<{}, {}, {}>", given, tag, parameter));
            call.take_as_given(parameter, given + "&&");
        }
        return wrapped("    template <", head, ">") + call.write(tag + "::cubind_index");
    }

    /// Catches a call to an instance that is not bound. The compiler's message shows what `AddToExports` stands for.
    [[nodiscard]] std::string refusal() const {
        const Kernel nothing{.name = family_.name};
        CallWriter call(context_, nothing);
        const std::vector<std::string> arguments = claim_parameters(call);
        std::vector<std::string> head = template_head(family_, arguments, context_.names, call.hides());
        const std::string tag = tag_with(arguments, family_.parameters.back().is_pack);
        if (!family_.parameters.back().is_pack) {
            head.emplace_back("int&...");
        }
        head.push_back(fmt::format("class {} = {}", call.claim("AddToExports"), tag));
        const std::string condition = fmt::format("::cubind::bindings::is_missing<{}>", tag);
        return context_.reader == Reader::OwnSourceDraft
                   ? method_for_any_arguments(join(head, ", "), condition, family_.name)
                   : fmt::format("    template <{}>\n    ::std::enable_if_t<{}>\n    {}(const ::cubind::Queue&, const "
                                 "::cubind::LaunchConfig&, ...) const = delete; // Not in EXPORTS.\n",
                                 join(head, ", "), condition, family_.name);
    }

    const CallContext& context_;
    const Family& family_;
};

std::string plain_method(const CallContext& context, std::size_t index, const std::vector<std::size_t>& overloads) {
    const Kernel& kernel = context.interface.kernels[index];
    CallWriter call(context, kernel);
    const std::string method = call.write(std::to_string(index));
    // Any number converts to any other's parameter type, so a second method wins for the types that C++ would prefer.
    bool has_rival = false;
    for (std::size_t i = 0; overloads.size() > 1 && i < kernel.parameters.size(); ++i) {
        if (std::ranges::any_of(
                overloads, [&](std::size_t other) { return call.has_rival(i, context.interface.kernels[other]); })) {
            call.take_exactly(i);
            has_rival = true;
        }
    }
    return doc_comment(kernel) + availability_comment(context.interface, kernel) + method +
           (has_rival ? call.write(std::to_string(index)) : "");
}

std::string emit_calls(const CallContext& context, const std::vector<Family>& families) {
    const auto is_template = [&](const Family& family) {
        return family.kind == Family::Kind::Instances || context.interface.kernels[family.members[0].index].instance;
    };
    std::map<std::string, std::vector<std::size_t>> plain;
    std::map<std::string, std::set<std::string>> templates;
    for (const Family& family : families) {
        for (const Family::Member& member : family.members) {
            if (const std::optional<Instance>& instance = context.interface.kernels[member.index].instance) {
                templates[family.name].insert(instance->template_key);
            } else {
                plain[family.name].push_back(member.index);
            }
        }
    }
    std::string text;
    for (std::set<std::string> drafted; const Family& family : families) {
        if (!family.parameters.empty()) {
            if (context.reader == Reader::OwnSourceDraft && drafted.insert(family.name).second) {
                text += method_for_any_arguments("int&...", "true", family.name);
            }
            // Among overloads, C++ might not choose the one that a deduction here would.
            const bool may_deduce = !plain.contains(family.name) && templates[family.name].size() == 1;
            text += "\n" + TemplateWriter(context, family).write(may_deduce);
        } else if (family.kind == Family::Kind::Instances) {
            text += "\n    /// With its default template arguments.\n    template <int&...>\n" +
                    CallWriter(context, context.interface.kernels[family.members[0].index])
                        .write(std::to_string(family.members[0].index));
        } else if (!is_template(family)) {
            for (const Family::Member& member : family.members) {
                text += "\n" + plain_method(context, member.index, plain[family.name]);
            }
        }
    }
    return text;
}

} // namespace

std::string kernels_class_name(const std::vector<Family>& families, const HostNames& names) {
    std::set<std::string> taken = method_names(families);
    taken.insert(names.taken().begin(), names.taken().end());
    return usable_name("Kernels", taken);
}

std::string emit_kernels_class(const Interface& interface, const std::vector<Family>& families, const HostNames& names,
                               Reader reader) {
    CallContext context{interface, names, method_names(families), reader};
    const std::string name = kernels_class_name(families, names);
    context.members.insert(name);
    const auto unhidden = [&](const std::string& type) {
        return context.members.contains(type) ? "::" + interface.cpp_namespace + "::" + type : type;
    };
    // A kernel keeps its name, and the class's own method of that name gets an underscore.
    std::map<std::string, std::string> own;
    for (const char* method : {"create", "module", "globals", "function", "preload"}) {
        own[method] = claim_name(method, context.members);
    }
    return fmt::format(fmt::runtime(class_layout), fmt::arg("module", interface.module), fmt::arg("name", name),
                       fmt::arg("type", unhidden("Module")), fmt::arg("globals_type", unhidden("Globals")),
                       fmt::arg("create", own["create"]), fmt::arg("accessor", own["module"]),
                       fmt::arg("globals", own["globals"]), fmt::arg("function", own["function"]),
                       fmt::arg("preload", own["preload"]), fmt::arg("methods", emit_calls(context, families)));
}

} // namespace cubind::generator
