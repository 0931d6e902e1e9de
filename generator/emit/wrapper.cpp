#include "emit/wrapper.hpp"

#include "emit/epilogue.hpp"
#include "emit/probes.hpp"
#include "interface/numbers.hpp"
#include "interface/preprocessing.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>

namespace cubind::generator {
namespace {

/// The diagnostics are those for unused and deprecated names, and for `offsetof` on a class with bases.
constexpr std::string_view assertion_helpers = R"(
#pragma nv_diag_suppress 177, 550, 1215, 1427, 1444
template <class, class> struct cubind_same { static constexpr bool cubind_holds = false; };
template <class cubind_T> struct cubind_same<cubind_T, cubind_T> { static constexpr bool cubind_holds = true; };
template <class cubind_T> struct cubind_element { using cubind_result = cubind_T; };
template <class cubind_T> struct cubind_element<cubind_T&> : cubind_element<cubind_T> {};
template <class cubind_T, cubind_size cubind_N> struct cubind_element<cubind_T[cubind_N]> : cubind_element<cubind_T> {};
#ifdef __CUDACC_RTC__
#define cubind_offset_is(type, field, offset) (__INTADDR__(&((type*)0)->field) == offset)
#else
#define cubind_offset_is(type, field, offset) (__builtin_offsetof(type, field) == offset)
#endif
)";

std::string assertion(const std::string& condition, const std::string& subject) {
    return fmt::format("static_assert({}, {});\n", condition,
                       string_literal("cubind read " + subject + " differently from this compiler"));
}

/// How code in its `anonymous_scope` names a variable.
std::string local_name(const Global& global) {
    return global.anonymous_scope.empty() ? "::" + global.source_name
                                          : std::string(split(global.source_name, "::").back());
}

/// Writes the assertions about each declaration once.
class Layouts {
public:
    explicit Layouts(const Declarations& declarations) : declarations_(declarations) {}

    [[nodiscard]] std::string of(const Type& type) {
        std::vector<std::string> keys = reachable({&type}, declarations_);
        std::erase_if(keys, [&](const std::string& key) {
            return aliases_.contains(key) || declarations_.at(key).kind == Declaration::Kind::Outlined;
        });
        std::string text;
        for (const std::string& key : keys) {
            text += declarations_.at(key).aliases;
        }
        for (const std::string& key : keys) {
            text += of_declaration(key, device_spelling({.kind = Type::Kind::Declared, .name = key}, declarations_));
        }
        return text;
    }

private:
    std::string of_declaration(const std::string& key, const std::string& spelling) {
        const std::string& alias = aliases_.emplace(key, device_alias(key)).first->second;
        const Declaration& declaration = declarations_.at(key);
        const Record& record = declaration.record;
        if (record.size == 0) {
            return {};
        }
        std::string text = fmt::format("using {} = {};\n", alias, spelling);
        text += assertion(
            fmt::format("sizeof({0}) == {1} && alignof({0}) == {2}", alias, record.size, source_alignment(declaration)),
            "the size or alignment of " + declaration.name);
        for (const auto& [field, bit_offset] : named_fields(record)) {
            const std::string member = alias + "::" + field->name;
            const std::string subject = declaration.name + "::" + field->name;
            std::vector<std::string> conditions;
            if (!field->bit_width) {
                conditions.push_back(fmt::format("cubind_offset_is({}, {}, {})", alias, field->name, bit_offset / 8));
            }
            if (field->type != Type{}) {
                conditions.push_back(same("decltype(" + member + ")", device_spelling(field->type, declarations_)));
            }
            text += conditions.empty() ? "" : assertion(join(conditions, " && "), subject);
            text += of_outline(field->outline, member, subject);
        }
        for (const Type& base : record.bases) {
            text += assertion(fmt::format("__is_base_of({}, {})", device_spelling(base, declarations_), alias),
                              "the bases of " + declaration.name);
        }
        for (const auto& [name, value] : declaration.enumerators) {
            text += assertion(fmt::format("{0}::{1} == static_cast<{0}>({2})", alias, name, integer_literal(value)),
                              declaration.name + "::" + name);
        }
        return text;
    }

    std::string of_outline(const Type& outline, const std::string& expression, const std::string& subject) {
        if (!outline.parts.empty()) {
            return of_outline(outline.parts[0], "*" + expression, subject);
        }
        if (outline.name.empty() || outline.name == "void") {
            return {};
        }
        const std::string type = fmt::format("cubind_bare<decltype({})>", expression);
        if (outline.kind != Type::Kind::Declared) {
            return assertion(same(type, outline.name), subject);
        }
        const auto known = aliases_.find(outline.name);
        return known != aliases_.end() ? assertion(same(type, known->second), subject)
                                       : of_declaration(outline.name, type);
    }

    static std::string same(const std::string& left, const std::string& right) {
        return fmt::format("cubind_same<{}, {}>::cubind_holds", left, right);
    }

    const Declarations& declarations_;
    std::map<std::string, std::string> aliases_;
};

void assert_kernel(const Kernel& kernel, const Declarations& declarations, Layouts& layouts, Epilogue& epilogue) {
    for (const Parameter& parameter : kernel.parameters) {
        epilogue.add(kernel.place, layouts.of(parameter.type));
    }
    const std::string pointer = pointer_to(kernel, declarations);
    epilogue.add(kernel,
                 fmt::format("static_assert(sizeof(static_cast<{}>({})) != 0, \"\");", pointer, kernel.address));
    if (kernel.instance) {
        const Instance& instance = *kernel.instance;
        for (const Type& argument : instance.arguments) {
            epilogue.add(kernel.place, layouts.of(argument));
        }
        epilogue.add(kernel, assertion(fmt::format("static_cast<{0}>({1}) == static_cast<{0}>({2})", pointer,
                                                   kernel.address, instance.address),
                                       "the template arguments of " + kernel.source_name));
    }
}

} // namespace

std::string assertions(const Interface& interface, const std::string& architecture) {
    const Declarations& declarations = interface.declarations;
    Epilogue epilogue;
    Layouts layouts(declarations);

    for (const Kernel& kernel : interface.kernels) {
        if (contains(kernel.architectures, architecture)) {
            assert_kernel(kernel, declarations, layouts, epilogue);
        }
    }
    for (const Constant& constant : interface.constants) {
        if (contains(constant.architectures, architecture)) {
            epilogue.add(constant.place, layouts.of(constant.type));
            const bool is_integer = constant.value.find_first_of(".e") == std::string::npos;
            epilogue.add_with_macros(
                constant.place, assertion(fmt::format("({}) == static_cast<{}>({})", constant.expression,
                                                      device_spelling(constant.type, declarations),
                                                      is_integer ? integer_literal(constant.value) : constant.value),
                                          "the value of " + constant.source_name));
        }
    }
    for (const Global& global : interface.globals) {
        if (contains(global.architectures, architecture)) {
            epilogue.add(global.place, layouts.of(global.type));
            // Only in a second pair of parentheses may `decltype` see a managed variable.
            const std::string same =
                fmt::format("cubind_same<cubind_element<decltype(({}))>::cubind_result, {}>::cubind_holds",
                            local_name(global), device_spelling(global.type, declarations));
            std::string code = assertion(same, "the type of " + global.source_name);
            if (!global.anonymous_scope.empty()) {
                code += fmt::format("constexpr auto cubind_address_{0}() {{ return __builtin_addressof({0}); }}",
                                    local_name(global));
            }
            epilogue.add(global.place, in_namespaces(global.anonymous_scope, code));
        }
    }
    return fmt::format("{}{}{}", type_helpers, assertion_helpers, epilogue.text());
}

std::string address_of(const Global& global) {
    if (global.anonymous_scope.empty()) {
        return "&::" + global.source_name;
    }
    std::string address = "::" + global.source_name + "()";
    return address.insert(address.rfind(':') + 1, "cubind_address_");
}

std::string markers(const Interface& interface, const std::string& architecture) {
    Epilogue epilogue;
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        const Kernel& kernel = interface.kernels[i];
        if (kernel.plain_symbol.empty() && contains(kernel.architectures, architecture)) {
            const std::string variable =
                pointer_to(kernel, interface.declarations, fmt::format("{}{}", kernel_marker, i));
            epilogue.add(kernel, fmt::format("extern \"C\" {{ __device__ {} = {}; }}", variable, kernel.address));
        }
    }
    for (std::size_t i = 0; i < interface.globals.size(); ++i) {
        const Global& global = interface.globals[i];
        if (global.plain_symbol.empty() && contains(global.architectures, architecture)) {
            // Only this cast drops the `__restrict__` of a pointer.
            const std::string marker = fmt::format("extern \"C\" {{ __device__ const volatile void* {}{} = (const "
                                                   "volatile void*)__builtin_addressof({}); }}",
                                                   global_marker, i, local_name(global));
            epilogue.add(global.place, in_namespaces(global.anonymous_scope, marker));
        }
    }
    return epilogue.text();
}

} // namespace cubind::generator
