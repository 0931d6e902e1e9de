#include "manifest/export.hpp"

#include "support/limits.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace cubind::generator {
namespace {

bool has_only(std::string_view text, std::string_view punctuation) {
    return std::all_of(text.begin(), text.end(), [&](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains(punctuation, letter);
    });
}

/// Takes the bracketed group that `text` starts with, if it has one. A group that never closes is left.
std::string take_group(std::string_view& text, char open, char close) {
    int depth = 0;
    int parentheses = 0;
    for (std::size_t i = 0; text.starts_with(open) && i < text.size() && parentheses >= 0; ++i) {
        // Inside parentheses, an angle bracket is an operator.
        if (open == '(' || parentheses == 0) {
            depth += text[i] == open ? 1 : (text[i] == close ? -1 : 0);
        }
        parentheses += text[i] == '(' ? 1 : (text[i] == ')' ? -1 : 0);
        if (depth == 0) {
            const std::string group(text.substr(0, i + 1));
            text = trim(text.substr(i + 1));
            return group;
        }
    }
    return {};
}

Failure not_an_export(const Setting& written, std::string_view reason) {
    return {
        written.place,
        fmt::format("{} is not an export: {}", string_literal(written.value), reason),
        {"write name, pattern*, !excluded, name<arguments>, name<{a, b}> or name(types); one kernel may be followed "
         "by 'as alias'"}};
}

/// Whether it has only what names, types and template arguments need.
bool is_safe_in_code(std::string_view text) {
    // These would start a comment, or stand for a brace or a `#`.
    const auto is_in_text = [&](std::string_view pair) { return text.find(pair) != std::string_view::npos; };
    return has_only(text, "_:*?!<>()[]{},&.+-| ~^/%='") &&
           std::ranges::none_of(std::array{"//", "/*", "<%", "%>", "%:"}, is_in_text);
}

/// Moves the class of an entry such as "Tile<float, 4>::kBytes" out of its name, if that is well formed.
void take_instance_of_class(Export& entry) {
    const std::string head = entry.name.substr(0, entry.name.find('<'));
    std::string_view rest = std::string_view(entry.name).substr(head.size());
    const std::string arguments = take_group(rest, '<', '>');
    if (!head.empty() && has_only(head, "_:") && !arguments.empty() && is_safe_in_code(arguments) &&
        arguments.find_first_of("{}") == std::string::npos && rest.rfind("::") == 0) {
        entry.instance_of_class = head + arguments;
        entry.name = std::string(rest.substr(2));
    }
}

Export parse_export(const Setting& written) {
    const auto refuse = [&](std::string_view reason) { return not_an_export(written, reason); };
    Export result{written};
    std::string_view rest = trim(written.value);
    if (!is_safe_in_code(rest)) {
        throw refuse("it has a character that no name, type or template argument needs");
    }
    if (rest.starts_with('!')) {
        result.excludes = true;
        rest = trim(rest.substr(1));
    }
    result.name = rest.substr(0, rest.find_first_of("<( "));
    rest = trim(rest.substr(result.name.size()));
    result.template_arguments = take_group(rest, '<', '>');
    result.parameters = take_group(rest, '(', ')');
    if (rest.starts_with("as ")) {
        result.alias = trim(rest.substr(3));
        if (!is_identifier(result.alias)) {
            throw refuse("its alias is not an identifier");
        }
    } else if (!rest.empty()) {
        throw refuse(fmt::format("'{}' is not understood", rest));
    }
    if (result.name.empty() || !has_only(result.name, "_:*?")) {
        throw refuse("it does not start with a kernel's name");
    }
    if ((result.is_pattern() || result.excludes) && (result.picks_instance() || !result.alias.empty())) {
        throw refuse("a pattern or an exclusion takes no arguments and no alias");
    }
    result.has_braces = result.template_arguments.find_first_of("{}") != std::string::npos;
    if (result.parameters.find_first_of("{}") != std::string::npos || (result.has_braces && !result.alias.empty())) {
        throw refuse("braces are for template arguments, and take no alias");
    }
    return result;
}

/// Adds an export for each combination of the entry's braces, the last of which varies fastest.
void expand(const Export& entry, std::vector<Export>& exports) {
    std::vector<std::string> pending{entry.template_arguments};
    for (std::size_t count = 0; !pending.empty();) {
        const std::string arguments = std::move(pending.back());
        pending.pop_back();
        const std::size_t open = arguments.find_first_of("{}");
        if (open == std::string::npos) {
            exports.push_back(entry);
            exports.back().template_arguments = arguments;
            if (++count > limits::kernels) {
                throw LimitExceeded(
                    entry.written.place,
                    fmt::format("the export '{}' has more combinations than {}, which is cubind's limit",
                                entry.written.value, limits::kernels));
            }
            continue;
        }
        std::string_view rest = std::string_view(arguments).substr(open);
        const std::string group = take_group(rest, '{', '}');
        const std::vector<std::string> choices = group.empty() ? std::vector<std::string>() : split_arguments(group);
        if (choices.empty() || contains(choices, "")) {
            throw not_an_export(entry.written, "its braces do not pair up, or hold an empty choice");
        }
        std::transform(choices.rbegin(), choices.rend(), std::back_inserter(pending), [&](const std::string& choice) {
            return arguments.substr(0, open) + choice + arguments.substr(open + group.size());
        });
    }
}

} // namespace

bool Export::matches(const std::string& qualified_name) const {
    if (name.starts_with("::")) {
        return fnmatch(name.c_str() + 2, qualified_name.c_str(), 0) == 0;
    }
    if (!is_pattern()) {
        return qualified_name.ends_with(name) &&
               (qualified_name.size() == name.size() || qualified_name[qualified_name.size() - name.size() - 1] == ':');
    }
    return fnmatch(name.c_str(), qualified_name.c_str(), 0) == 0 ||
           fnmatch(("*::" + name).c_str(), qualified_name.c_str(), 0) == 0;
}

std::vector<Export> parse_exports(const std::vector<Setting>& written) {
    std::vector<Export> exports;
    for (const Setting& each : written) {
        expand(parse_export(each), exports);
    }
    return exports;
}

std::vector<Export> parse_constants(const std::vector<Setting>& written) {
    std::vector<Export> entries;
    for (const Setting& each : written) {
        const bool excludes = each.value.starts_with('!');
        entries.push_back({each, excludes, each.value.substr(excludes ? 1 : 0)});
        if (!excludes) {
            take_instance_of_class(entries.back());
        }
        if (entries.back().name.empty() || !has_only(entries.back().name, "_:*?")) {
            throw Failure(each.place, fmt::format("{} does not name a constant", string_literal(each.value)),
                          {"write name, pattern*, !excluded or Class<arguments>::member"});
        }
    }
    return entries;
}

bool is_excluded(const std::string& qualified_name, const std::vector<Export>& exports) {
    return std::any_of(exports.begin(), exports.end(),
                       [&](const Export& entry) { return entry.excludes && entry.matches(qualified_name); });
}

std::vector<std::string> split_arguments(std::string_view list) {
    list = list.empty() ? list : trim(list.substr(1, list.size() - 2));
    std::vector<std::string> items;
    int brackets = 0;
    int parentheses = 0;
    for (std::size_t start = 0, i = 0; !list.empty() && i <= list.size(); ++i) {
        const char letter = i < list.size() ? list[i] : '\0';
        parentheses += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
        if (parentheses == 0) {
            brackets +=
                static_cast<int>(letter == '<' || letter == '{') - static_cast<int>(letter == '>' || letter == '}');
        }
        if (letter == '\0' || (letter == ',' && parentheses == 0 && brackets == 0)) {
            items.emplace_back(trim(list.substr(start, i - start)));
            start = i + 1;
        }
    }
    return items;
}

} // namespace cubind::generator
