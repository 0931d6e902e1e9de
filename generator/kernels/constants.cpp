#include "kernels/constants.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// A macro such as `#define BEGIN {` would spoil the questions that follow its own.
bool may_be_expression(CXCursor macro) {
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(macro);
    CXToken* tokens = nullptr;
    unsigned count = 0;
    clang_tokenize(unit, clang_getCursorExtent(macro), &tokens, &count);
    std::string text;
    for (unsigned i = 1; i < count; ++i) {
        text += clang_getTokenKind(tokens[i]) == CXToken_Punctuation
                    ? take_string(clang_getTokenSpelling(unit, tokens[i]))
                    : " ";
    }
    clang_disposeTokens(unit, tokens, count);
    const auto pairs_up = [&](char open, char close) {
        return std::ranges::count(text, open) == std::ranges::count(text, close);
    };
    return clang_Cursor_isMacroFunctionLike(macro) == 0 && !text.empty() && text.find(';') == std::string::npos &&
           pairs_up('(', ')') && pairs_up('{', '}') && pairs_up('[', ']');
}

bool is_class(CXCursor cursor) {
    return is_record(cursor) || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

/// "Tile" for "struct gemm::Tile<float, gemm::Shape<4>>".
std::string plain_class_name(std::string_view type) {
    std::string outside;
    for (int depth = 0; const char letter : type) {
        depth += letter == '<' ? 1 : 0;
        outside.append(depth == 0 ? 1 : 0, letter);
        depth -= letter == '>' ? 1 : 0;
    }
    return outside.substr(outside.find_last_of(": ") + 1);
}

/// An entry's class, or nothing, and its member.
std::pair<std::string, std::string> class_and_member(const Export& entry) {
    const std::size_t colons = entry.name.rfind("::");
    return colons == std::string::npos ? std::pair(entry.instance_of_class, entry.name)
                                       : std::pair(entry.name.substr(0, colons), entry.name.substr(colons + 2));
}

/// "attend_float_64_kBytes" for "attend<float, 64>::kBytes".
std::string flat_name(const std::string& text) {
    const std::string name = identifier_from(replace_all(text, "-", "minus_"));
    std::vector<std::string> words;
    for (const std::string_view word : split(name, "_")) {
        words.insert(words.end(), word.empty() ? 0 : 1, std::string(word));
    }
    return join(words, "_");
}

/// The code with each name that `values` has replaced.
std::string substituted(const std::string& code, const std::map<std::string, std::string, std::less<>>& values) {
    std::string result;
    const char* copied = code.c_str();
    for (const std::string_view name : identifiers_in(code)) {
        if (const auto value = values.find(name); value != values.end()) {
            result.append(copied, &name.front()).append(value->second);
            copied = &name.back() + 1;
        }
    }
    return result + copied;
}

void add_if_new(std::vector<Constant>& constants, Constant constant) {
    if (std::ranges::find(constants, constant.source_name, &Constant::source_name) == constants.end()) {
        constants.push_back(std::move(constant));
    }
}

} // namespace

ConstantReader::ConstantReader(const TranslationUnit& unit, std::vector<Export> entries, TypeReader& types,
                               const Origins& origins, Questions& questions)
    : entries_(std::move(entries)), types_(types), origins_(origins), questions_(questions) {
    if (!entries_.empty()) {
        collect(unit.root(), "");
    }
}

void ConstantReader::collect(CXCursor parent, const std::string& prefix) {
    for (const CXCursor& cursor : children_of(parent)) {
        const bool is_macro = cursor.kind == CXCursor_MacroDefinition;
        if ((!is_macro && clang_isDeclaration(cursor.kind) == 0) || file_of(cursor) == nullptr ||
            !origins_.is_users(cursor)) {
            continue;
        }
        const std::string name = name_of(cursor);
        if (is_class(cursor)) {
            collect_members(cursor, name);
        }
        if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_EnumConstantDecl ||
            (is_macro && may_be_expression(cursor))) {
            if (!is_from_question_file(cursor)) {
                declared_.push_back({prefix + name, place_of(cursor)});
            }
        } else if (cursor.kind == CXCursor_Namespace) {
            const bool is_spelled =
                clang_Cursor_isAnonymous(cursor) == 0 && clang_Cursor_isInlineNamespace(cursor) == 0;
            collect(cursor, is_spelled ? prefix + name + "::" : prefix);
        } else if (cursor.kind == CXCursor_EnumDecl) {
            collect(cursor, clang_EnumDecl_isScoped(cursor) != 0 ? prefix + name + "::" : prefix);
        } else if (is_record(cursor) && is_identifier(name)) {
            collect(cursor, prefix + name + "::");
        } else if (cursor.kind == CXCursor_LinkageSpec || cursor.kind == CXCursor_UnexposedDecl) {
            collect(cursor, prefix);
        }
    }
}

void ConstantReader::collect_members(CXCursor parent, const std::string& class_name) {
    for (const CXCursor& cursor : children_of(parent)) {
        if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_EnumConstantDecl) {
            members_[class_name].insert(name_of(cursor));
        } else if (cursor.kind == CXCursor_EnumDecl && clang_EnumDecl_isScoped(cursor) == 0) {
            collect_members(cursor, class_name);
        } else if (is_class(cursor)) {
            collect_members(cursor, name_of(cursor));
        }
    }
}

std::optional<Constant> ConstantReader::read_constant(const Candidate& candidate) {
    const std::optional<CXCursor> variable =
        questions_.ask(fmt::format("constexpr auto @ = ({});", candidate.qualified));
    const std::optional<std::string> value = variable ? constant_value(*variable) : std::nullopt;
    if (!variable || !value) {
        return std::nullopt;
    }
    CXType type = clang_getCanonicalType(clang_getCursorType(*variable));
    if (const CXCursor enumeration = clang_getTypeDeclaration(type); type.kind == CXType_Enum) {
        // A class's plain enum is a way to name integers, and its mirror would not convert to one.
        const bool is_integer =
            clang_Cursor_isAnonymous(enumeration) != 0 ||
            (is_record(clang_getCursorSemanticParent(enumeration)) && clang_EnumDecl_isScoped(enumeration) == 0);
        if (is_integer) {
            const std::optional<CXCursor> promoted =
                questions_.ask(fmt::format("constexpr auto @ = +({});", candidate.qualified));
            type = promoted ? clang_getCanonicalType(clang_getCursorType(*promoted))
                            : clang_getEnumDeclIntegerType(enumeration);
        }
    }
    if (size_of(type) > sizeof(double)) {
        return std::nullopt;
    }
    try {
        return Constant{.name = std::string(split(candidate.qualified, "::").back()),
                        .source_name = candidate.qualified,
                        .expression = candidate.qualified,
                        .type = unqualified(types_.read(type, {})),
                        .value = *value,
                        .place = candidate.place};
    } catch (const Unbindable&) {
        return std::nullopt;
    }
}

void ConstantReader::read_for_module(Interface& interface) {
    std::set<std::string> seen;
    for (const Export& entry : entries_) {
        if (!entry.instance_of_class.empty()) {
            for (Constant& constant : read_members(entry, {entry.instance_of_class, entry.instance_of_class})) {
                constant.name = flat_name(constant.source_name);
                add_if_new(interface.constants, std::move(constant));
            }
            continue;
        }
        std::vector<Candidate> matching;
        std::ranges::copy_if(declared_, std::back_inserter(matching),
                             [&](const Candidate& candidate) { return entry.matches(candidate.qualified); });
        // A name that the source does not declare itself may come from DEFINITIONS, a library or a template's instance.
        if (matching.empty() && !entry.is_pattern()) {
            matching.push_back({entry.name.substr(entry.name.starts_with("::") ? 2 : 0), entry.written.place});
        }
        for (const Candidate& candidate : matching) {
            if (!is_excluded(candidate.qualified, entries_) && seen.insert(candidate.qualified).second) {
                if (std::optional<Constant> constant = read_constant(candidate)) {
                    interface.constants.push_back(std::move(*constant));
                }
            }
        }
    }
    for (const auto& [class_name, members] : members_) {
        interface.static_members.insert(members.begin(), members.end());
    }
}

void ConstantReader::read_for_instances(Interface& interface) {
    for (const Kernel& kernel : interface.kernels) {
        const std::string key = kernel.instance ? kernel.instance->template_key : "";
        const auto of = std::ranges::find(interface.templates, key, &Template::key);
        if (of == interface.templates.end()) {
            continue;
        }
        std::vector<Constant> own;
        for (const Export& entry : entries_) {
            for (const Traits& traits : traits_of(entry, kernel, *of)) {
                for (Constant& constant : read_members(entry, traits)) {
                    add_if_new(own, std::move(constant));
                }
            }
        }
        for (Constant constant : own) {
            const bool has_namesake = std::ranges::count(own, constant.name, &Constant::name) > 1;
            constant.instance = kernel.source_name;
            constant.name_in_instance = has_namesake ? flat_name(constant.source_name) : constant.name;
            constant.source_name = kernel.source_name + "::" + constant.name_in_instance;
            constant.name = flat_name(constant.source_name);
            interface.constants.push_back(std::move(constant));
        }
    }
}

std::vector<ConstantReader::Traits> ConstantReader::traits_of(const Export& entry, const Kernel& kernel,
                                                              const Template& of) const {
    const std::string wanted = class_and_member(entry).first;
    const std::vector<Type> arguments = kernel.instance.value_or(Instance{}).arguments;
    std::map<std::string, std::string, std::less<>> values;
    std::vector<Traits> found;
    for (std::size_t i = 0; i < std::min(arguments.size(), of.parameters.size()) && !of.parameters[i].is_pack; ++i) {
        const std::string& parameter = of.parameters[i].name;
        const std::string type = device_spelling(arguments[i], types_.declarations);
        values.emplace(parameter, type);
        // Alone, a pattern such as "*" asks for the module's constants.
        const bool is_wanted = wanted.empty()
                                   ? !entry.is_pattern()
                                   : wanted == parameter || plain_class_name(wanted) == plain_class_name(type);
        if (arguments[i].kind == Type::Kind::Declared && entry.instance_of_class.empty() && is_wanted) {
            found.push_back({parameter.empty() ? plain_class_name(type) : parameter, type});
        }
    }
    if (const std::string type = substituted(entry.instance_of_class, values); type != entry.instance_of_class) {
        found.push_back({entry.instance_of_class, type});
    }
    return found;
}

std::vector<Constant> ConstantReader::read_members(const Export& entry, const Traits& traits) {
    const Export member{.written = {}, .name = class_and_member(entry).second};
    std::vector<Constant> constants;
    for (const std::string& name :
         member.is_pattern() ? members_[plain_class_name(traits.type)] : std::set{member.name}) {
        const std::string shown = traits.label + "::" + name;
        if (!is_identifier(name) || !member.matches(name) || is_excluded(shown, entries_)) {
            continue;
        }
        // Clang goes on past an error of access, but not past a failed substitution.
        const std::optional<CXCursor> is_public = questions_.ask(
            fmt::format("template <class, class = void> struct @_of {{}}; template <class @_T> struct @_of<@_T, "
                        "decltype(void(@_T::{}))> {{ static constexpr bool @_holds = true; }}; constexpr auto @ = "
                        "@_of<{}>::@_holds;",
                        name, traits.type));
        std::optional<Constant> constant =
            read_constant({fmt::format("cubind_type<{}>::{}", traits.type, name), entry.written.place});
        if (constant && is_public && constant_value(*is_public)) {
            constant->source_name = shown;
            constants.push_back(std::move(*constant));
        }
    }
    return constants;
}

void check_constants_found(const std::vector<Export>& entries, const Interface& interface, bool defers_instances,
                           const Place& source) {
    for (const Export& entry : entries) {
        const Export member{.written = {}, .name = class_and_member(entry).second};
        const auto is_match = [&](const Constant& constant) {
            const bool is_member = constant.expression != constant.source_name;
            return is_member ? member.matches(constant.expression)
                             : entry.instance_of_class.empty() && entry.matches(constant.source_name);
        };
        const bool may_come_later = defers_instances && !interface.templates.empty() &&
                                    std::ranges::any_of(interface.static_members,
                                                        [&](const std::string& name) { return member.matches(name); });
        if (!entry.excludes && !may_come_later && std::ranges::none_of(interface.constants, is_match)) {
            throw Failure(
                entry.written.place.file.empty() ? source : entry.written.place,
                fmt::format("'{}' in CONSTANTS names no constant", entry.written.value),
                {"it takes a constexpr variable, an enumerator or a macro that is still defined at the end of "
                 "the source, whose value is a finite number of at most 64 bits"});
        }
    }
}

} // namespace cubind::generator
