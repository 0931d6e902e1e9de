#include "compile/instances.hpp"

#include "compile/process.hpp"
#include "manifest/export.hpp"
#include "support/text.hpp"

#include <tuple>

namespace cubind::generator {
namespace {

/// Takes the bracketed group that `text` ends with. Inside parentheses, an angle bracket may be an operator.
std::string take_last_group(std::string_view& text, char open, char close) {
    int depth = 0;
    int parentheses = 0;
    for (std::size_t i = text.size(); text.ends_with(close) && i-- > 0;) {
        if (open == '(' || parentheses == 0) {
            depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
        }
        parentheses += static_cast<int>(text[i] == ')') - static_cast<int>(text[i] == '(');
        if (depth == 0) {
            const std::string group(text.substr(i));
            text = text.substr(0, i);
            return group;
        }
    }
    return {};
}

void erase_between(std::string& text, std::string_view start, std::string_view end) {
    for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
        const std::size_t last = text.find(end, at);
        text.erase(at, last == std::string::npos ? last : last + end.size() - at);
    }
}

/// Turns "&(float scale<float>(float))" into "&scale<float>", and leaves any other argument as it is.
std::string as_code(const std::string& argument) {
    if (!argument.starts_with("&(")) {
        return argument;
    }
    std::string_view function = std::string_view(argument).substr(2, argument.size() - 3);
    take_last_group(function, '(', ')');
    const std::string template_arguments = take_last_group(function, '<', '>');
    return "&" + std::string(function.substr(function.find_last_of(" *&") + 1)) + template_arguments;
}

/// Empty if it cannot be read. The standard library refuses a symbol of over 1,024 characters, and c++filt, which comes
/// with the host compiler's linker, can be told not to.
std::string demangled(const std::string& symbol) {
    if (std::string text = readable_symbol(symbol); text != symbol) {
        return text;
    }
    try {
        const Outcome outcome = run({"c++filt", "--no-recursion-limit", symbol.substr(symbol.find("_Z"))});
        return outcome.succeeded && !outcome.output.starts_with("_Z") ? std::string(trim(outcome.output)) : "";
    } catch (const Failure&) {
        return {};
    }
}

/// One instance's arguments and parameters as code at the end of its source would spell them.
FoundInstance describe_instance(const std::string& symbol) {
    std::string text = demangled(symbol);
    if (text.empty()) {
        return {.template_arguments = "<...>",
                .obstacle = "c++filt cannot read its symbol; export it by its arguments"};
    }
    erase_between(text, "(anonymous namespace)", "::");
    // nvcc's own namespace for what is static.
    erase_between(text, "_INTERNAL_", "::");
    erase_between(text, "[abi:", "]");
    // The one number that has no literal.
    text = replace_all(std::move(text), "-9223372036854775808", "~9223372036854775807");

    FoundInstance found;
    std::string_view rest = text;
    found.parameters = take_last_group(rest, '(', ')');
    std::vector<std::string> arguments = split_arguments(take_last_group(rest, '<', '>'));
    std::erase(arguments, ""); // An empty pack.
    std::ranges::transform(arguments, arguments.begin(), as_code);
    found.template_arguments = "<" + join(arguments, ", ") + ">";
    if (found.template_arguments.find("{lambda") != std::string::npos) {
        found.obstacle = "one of its template arguments is a lambda, which the host cannot name; use a struct";
    } else if (found.template_arguments.find_first_of("{}#@\"") != std::string::npos) {
        found.obstacle = "one of its template arguments is something that the host cannot name";
    }
    if (found.parameters.find_first_of("{}#@\"") != std::string::npos) {
        found.parameters.clear();
    }
    return found;
}

} // namespace

bool seems_to_have_instances(std::string_view source) {
    constexpr auto none = std::string_view::npos;
    const bool launches = source.find("<<<") != none;
    for (std::size_t at = source.find("__global__"); at != none; at = source.find("__global__", at + 1)) {
        const std::size_t start = source.find_last_of(";{}", at) + 1;
        const std::string_view before = source.substr(start, at - start);
        if (trim(before).ends_with("template") || (launches && before.find("template") != none)) {
            return true;
        }
    }
    return source.find("><<<") != none;
}

std::vector<FoundInstance> find_instances(const std::vector<Template>& templates, const Ptx& ptx) {
    std::map<std::string, std::string> origins;
    for (const Template& each : templates) {
        if (each.is_wanted) {
            origins.emplace(each.symbol_name, each.origin);
        }
    }
    std::set<std::string_view> exported;
    for (const auto& [marker, symbol] : ptx.markers) {
        exported.insert(symbol);
    }
    std::vector<FoundInstance> found;
    for (const auto& [symbol, entry] : ptx.entries) {
        const SymbolName name = origins.empty() || exported.contains(symbol) ? SymbolName() : demangle(symbol);
        if (const auto origin = origins.find(name.qualified); origin != origins.end() && name.is_template_instance) {
            found.push_back(describe_instance(symbol));
            found.back().origin = origin->second;
        }
    }
    std::ranges::sort(found, {}, [](const FoundInstance& each) {
        return std::tie(each.origin, each.template_arguments, each.parameters);
    });
    return found;
}

} // namespace cubind::generator
