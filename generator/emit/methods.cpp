#include "emit/methods.hpp"

#include "support/cpp_names.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <unordered_set>

namespace cubind::generator {
namespace {

constexpr std::size_t line_width = 120;
/// Beyond this, the ABI for passing by value differs between compilers.
constexpr std::size_t largest_plain_alignment = 16;

constexpr std::size_t most_kernels_in_class = 50;

/// One kernel's parameters as methods declare and pass them.
struct Signature {
    std::vector<std::string> template_parameters;
    std::vector<std::string> declared;
    std::vector<std::string> passed;
};

/// Names start with `::`, since g++ takes a time that grows with the class to find that a name is not a member.
class KernelWriter {
public:
    KernelWriter(const Interface& interface, const HostNames& names, const std::unordered_set<std::string>& members,
                 std::size_t index)
        : interface_(interface), names_(names), kernel_(interface.kernels[index]), index_(index),
          parameters_(parameter_names(kernel_)), taken_(parameters_.begin(), parameters_.end()),
          hides_(
              [&members, this](const std::string& name) { return members.contains(name) || taken_.contains(name); }) {
        // The kernel's names win, and ours give way.
        for (const char* name : {"config", "stream", "scope", "graph", "dependencies", "exec", "node"}) {
            ours_[name] = claim_name(name, taken_);
        }
        taken_.insert(kernel_.name);
        for (std::size_t i = 0; i < parameters_.size(); ++i) {
            const bool is_checked = is_number(kernel_.parameters[i].type);
            given_types_.push_back(is_checked ? claim_name(fmt::format("Given{}", i + 1), taken_) : "");
        }
    }

    [[nodiscard]] std::string write() const {
        std::string text = doc_comment(kernel_) + availability_comment(interface_, kernel_);
        const Signature raw = signature(false);
        const Signature memory = signature(true);
        for (const Form& form : interface_.forms) {
            text += method(form, form.with_memory ? memory : raw);
        }
        return text;
    }

private:
    [[nodiscard]] Signature signature(bool with_memory) const {
        const std::vector<Parameter>& parameters = kernel_.parameters;
        const std::size_t required = first_default(kernel_);
        Signature result{{}, {}, parameters_};
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const Type& type = parameters[i].type;
            std::string declared;
            if (const Type* element = with_memory ? memory_element(type, interface_.declarations) : nullptr) {
                declared =
                    fmt::format("::cubind::MemoryRef<{}> {}", names_.spell(*element, "", hides_), parameters_[i]);
                if (type.kind == Type::Kind::Declared) {
                    result.passed[i] = fmt::format("cubind::bindings::as_span({})", parameters_[i]);
                }
            } else if (!given_types_[i].empty()) {
                // Deduced and taken by value, so that the method still converts to a member pointer of the kernel's
                // types.
                const std::string spelled = names_.spell(type, "", hides_);
                result.template_parameters.push_back(fmt::format(
                    "class {1} = {0}, ::cubind::bindings::IfNumberFor<{1}, {0}> = 0", spelled, given_types_[i]));
                declared = given_types_[i] + " " + parameters_[i];
                result.passed[i] = fmt::format("module_.number<{}>({}, {}, {})", spelled, parameters_[i], index_, i);
            } else if (parameters[i].alignment > largest_plain_alignment) {
                declared = struct_parameter(type, interface_.declarations, names_, hides_) + " " + parameters_[i];
            } else {
                declared = names_.spell(type, parameters_[i], hides_);
            }
            declared += i < required ? "" : " = " + spell_number(type, parameters[i].default_value, names_, hides_);
            result.declared.push_back(std::move(declared));
        }
        return result;
    }

    [[nodiscard]] std::string method(const Form& form, const Signature& signature) const {
        using Action = Form::Action;
        const std::string node =
            fmt::format("::cubind::KernelNode<::{}::kernels::{}>", interface_.cpp_namespace, kernel_.name);
        std::vector<std::string> declared;
        std::vector<std::string> passed{std::to_string(index_)};
        const auto take = [&](std::string_view type, const char* name) {
            declared.push_back(fmt::format("{} {}", type, ours_.at(name)));
            passed.push_back(ours_.at(name));
        };
        if (form.action == Action::Record) {
            take("::cubind::CaptureScope&", "scope");
        } else if (form.action == Action::Node) {
            take("::cubind::Graph&", "graph");
            take("::cubind::Dependencies", "dependencies");
        } else if (form.action == Action::SetNodeParams) {
            take("::cubind::GraphExec&", "exec");
            take("const " + node + "&", "node");
        }
        take("const ::cubind::LaunchConfig&", "config");
        if (form.action == Action::On) {
            take("::cubind::StreamRef", "stream");
        }
        declared.insert(declared.end(), signature.declared.begin(), signature.declared.end());

        constexpr std::array routines{"launch", "launch_on", "record", "add_node", "set_node_params"};
        const bool makes_node = form.action == Action::Record || form.action == Action::Node;
        const std::string start =
            fmt::format("{}{}{}(", makes_node ? "    " : "    CUBIND_LOCAL void ", kernel_.name, form.suffix());
        const std::string call = fmt::format("        {}module_.{}({}, {{", makes_node ? "return " : "",
                                             routines.at(static_cast<std::size_t>(form.action)), join(passed, ", "));
        const std::string head =
            signature.template_parameters.empty() ? "" : wrapped("    template <", signature.template_parameters, ">");
        return fmt::format("{}{}{}{}    }}\n", head, makes_node ? "    CUBIND_LOCAL " + node + "\n" : "",
                           wrapped(start, declared, ") const {"), wrapped(call, signature.passed, "});"));
    }

    const Interface& interface_;
    const HostNames& names_;
    const Kernel& kernel_;
    std::size_t index_;
    std::vector<std::string> parameters_;
    std::set<std::string> taken_;
    std::map<std::string, std::string> ours_;
    /// For each parameter that is a number: the template parameter that stands for its argument's type.
    std::vector<std::string> given_types_;
    HostNames::Hides hides_;
};

/// Puts the methods in one class after another. `classes` has the text of each.
Methods chained(const std::vector<std::string>& classes) {
    Methods methods{.bases = "", .last_base = "", .own = classes.back()};
    for (std::size_t i = 1; i < classes.size(); ++i) {
        const std::string name = fmt::format("cubind_methods_{}", i);
        methods.bases +=
            i == 1 ? fmt::format("class {0} {{\npublic:{1}\nprotected:\n"
                                 "    explicit {0}(const cubind::bindings::Module& module) : module_(module) {{}}\n\n"
                                 "    cubind::bindings::Module module_;\n}};\n\n",
                                 name, classes[0])
                   : fmt::format("class {0} : public {2} {{\npublic:{1}\nprotected:\n    using {2}::{2};\n}};\n\n",
                                 name, classes[i - 1], methods.last_base);
        methods.last_base = name;
    }
    return methods;
}

} // namespace

std::vector<std::string> parameter_names(const Kernel& kernel) {
    // The names that can stay are claimed first, so that no made-up one displaces them.
    std::set<std::string> taken{"module_"};
    std::vector<std::string> names(kernel.parameters.size());
    for (const bool as_written : {true, false}) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::string& name = kernel.parameters[i].name;
            if (names[i].empty() && (!as_written || (!name.empty() && usable_name(name, taken) == name))) {
                names[i] = claim_name(name.empty() ? fmt::format("argument_{}", i + 1) : name, taken);
            }
        }
    }
    return names;
}

std::string spell_number(const Type& type, const std::string& value, const HostNames& names,
                         const HostNames::Hides& hides) {
    if (value == "nullptr" || value.find_first_of(".e") != std::string::npos) {
        return value;
    }
    return names.spell(Type{.kind = Type::Kind::Value, .name = value, .parts = {underlying(type)}}, "", hides);
}

std::string struct_parameter(const Type& type, const Declarations& declarations, const HostNames& names,
                             const HostNames::Hides& hides) {
    const bool may_have_own_copy = std::ranges::any_of(reachable({&type}, declarations), [&](const std::string& key) {
        return is_from_host_headers(declarations.at(key));
    });
    const std::string spelled = names.spell(type, "", hides);
    return may_have_own_copy ? "::cubind::bindings::Value<" + spelled + ">" : "const " + spelled + "&";
}

bool is_number(const Type& type) {
    const Type& plain = underlying(type);
    return plain.kind == Type::Kind::Builtin ? plain.name != "decltype(nullptr)"
                                             : plain.name == "::__half" || plain.name == "::__nv_bfloat16";
}

std::string doc_comment(const Kernel& kernel) {
    std::string text;
    for (const std::string& line : kernel.doc) {
        text += fmt::format("    ///{}{}\n", line.empty() ? "" : " ", line);
    }
    return text;
}

std::string availability_comment(const Interface& interface, const Kernel& kernel) {
    return kernel.architectures == interface.architectures
               ? ""
               : fmt::format("    /// Only in the code for architecture {}.\n", join(kernel.architectures, ", "));
}

std::string label_of(const Interface& interface, const Kernel& kernel) {
    return string_literal(interface.module + "::" + unique_name(kernel));
}

std::string wrapped(const std::string& start, const std::vector<std::string>& items, std::string_view end) {
    const std::size_t indent = std::min(start.size(), line_width / 2);
    std::string text = start;
    std::size_t column = start.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
        const bool is_last = i + 1 == items.size();
        if (i > 0 && column + 1 + items[i].size() + (is_last ? end.size() : 1) > line_width) {
            text.append("\n").append(indent, ' ');
            column = indent;
        } else if (i > 0) {
            text += ' ';
            ++column;
        }
        text.append(items[i]).append(is_last ? "" : ",");
        column += items[i].size() + 1;
    }
    return text.append(end).append("\n");
}

Methods emit_methods(const Interface& interface, const HostNames& names) {
    std::unordered_set<std::string> members{"create", "preload", "raw", "globals", "module_"};
    for (const Kernel& kernel : interface.kernels) {
        for (const Form& form : kernel.has_forms ? interface.forms : std::vector<Form>()) {
            members.insert(kernel.name + form.suffix());
        }
    }
    std::vector<std::string> texts(interface.kernels.size());
    in_parallel(texts.size(), [&](std::size_t index) {
        if (interface.kernels[index].has_forms && !interface.forms.empty()) {
            texts[index] = "\n" + KernelWriter(interface, names, members, index).write();
        }
    });
    std::erase(texts, "");
    std::vector<std::string> classes(1);
    for (std::size_t i = 0; i < texts.size(); ++i) {
        classes.resize(i / most_kernels_in_class + 1);
        classes.back() += texts[i];
    }
    return chained(classes);
}

} // namespace cubind::generator
