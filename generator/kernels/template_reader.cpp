#include "kernels/template_reader.hpp"

#include "kernels/instance_finder.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

std::vector<CXCursor> template_parameters_of(CXCursor pattern) {
    std::vector<CXCursor> parameters = children_of(pattern);
    std::erase_if(parameters, [](const CXCursor& child) {
        return child.kind != CXCursor_TemplateTypeParameter && child.kind != CXCursor_NonTypeTemplateParameter &&
               child.kind != CXCursor_TemplateTemplateParameter;
    });
    return parameters;
}

/// libclang shows whether a template parameter is a pack, or has a default, only in print.
std::string printed(CXCursor parameter) {
    return take_string(clang_getCursorPrettyPrinted(parameter, nullptr));
}

TemplateParameter read_template_parameter(CXCursor cursor) {
    const std::string name = name_of(cursor);
    const std::string text = printed(cursor);
    const std::string_view declaration = trim(std::string_view(text).substr(0, text.find(" = ")));
    const CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(cursor)).kind;
    return {.name = name,
            .is_value = cursor.kind == CXCursor_NonTypeTemplateParameter && kind != CXType_Pointer &&
                        kind != CXType_LValueReference,
            .is_pack = declaration.ends_with("..." + name) || declaration.ends_with("... " + name)};
}

/// The type of each of a template's function parameters, without qualifiers or spaces, and with a template parameter
/// spelled by its place: "type-parameter-0-1*". Our namespace goes too, since older libclangs leave it out.
std::vector<std::string> parameter_patterns(CXCursor pattern) {
    std::vector<std::string> patterns;
    for (const CXCursor& child : children_of(pattern)) {
        if (child.kind == CXCursor_ParmDecl) {
            std::string text = take_string(clang_getTypeSpelling(clang_getCanonicalType(clang_getCursorType(child))));
            for (const char* dropped : {"const", "volatile", "__restrict", " ", "cubind::"}) {
                text = replace_all(std::move(text), dropped, "");
            }
            patterns.push_back(replace_all(std::move(text), "[]", "*"));
        }
    }
    return patterns;
}

bool is_mentioned(std::size_t index, const std::vector<std::string>& patterns) {
    const std::string type = fmt::format("type-parameter-0-{}", index);
    const std::string text = join(patterns, ",") + ",";
    for (std::size_t at = text.find(type); at != std::string::npos; at = text.find(type, at + 1)) {
        if (std::isdigit(static_cast<unsigned char>(text[at + type.size()])) == 0) {
            return true;
        }
    }
    return false;
}

/// A buffer is asked before a number, so that `fill(floats, 0)` is `fill<float>`.
std::optional<Deduction> deduction_of(std::size_t index, bool is_pack, const std::vector<std::string>& patterns) {
    const std::string type = fmt::format("type-parameter-0-{}", index);
    for (const std::string& wanted : {type + "*", "DeviceSpan<" + type + ">", type}) {
        const auto found = std::ranges::find(patterns, wanted + (is_pack ? "..." : ""));
        const auto expands = [](const std::string& pattern) { return pattern.ends_with("..."); };
        if (found != patterns.end() && std::none_of(patterns.begin(), found, expands)) {
            return Deduction{static_cast<std::size_t>(found - patterns.begin()), wanted != type};
        }
    }
    return std::nullopt;
}

class InstanceReader {
public:
    InstanceReader(const Kernel& kernel, CXCursor function, const std::vector<std::string>& written, TypeReader& types,
                   Questions& questions)
        : kernel_(kernel), function_(function), written_(written), types_(types), questions_(questions),
          pattern_(clang_getSpecializedCursorTemplate(function)), parameters_(template_parameters_of(pattern_)) {}

    Instance read() {
        const Template of = read_template(pattern_);
        const std::vector<std::string> patterns = parameter_patterns(pattern_);
        const auto pack = static_cast<std::size_t>(std::ranges::find(of.parameters, true, &TemplateParameter::is_pack) -
                                                   of.parameters.begin());
        const bool has_pack = pack < parameters_.size();
        const std::size_t count = has_pack ? std::max(pack, written_.size()) : parameters_.size();

        Instance instance{.template_key = of.key, .fewest = has_pack ? count : fewest_arguments()};
        std::vector<std::string> spelled;
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t index = std::min(i, pack);
            try {
                instance.arguments.push_back(read_argument(i, parameters_[index], of.parameters[index]));
            } catch (const Unbindable& obstacle) {
                if (i >= instance.fewest) {
                    break;
                }
                if (questions_.has_new_questions()) {
                    continue; // So that one more parse answers for all the arguments.
                }
                throw Failure(
                    kernel_.place,
                    fmt::format("template argument {} of kernel '{}' {}", i + 1, kernel_.source_name, obstacle.reason),
                    {"export it with an alias"});
            }
            const Type& argument = instance.arguments.back();
            const bool stands_in =
                parameters_[index].kind != CXCursor_TemplateTypeParameter && argument.kind != Type::Kind::Value;
            spelled.push_back(stands_in ? written_[i] : device_spelling(argument, types_.declarations));
            instance.shows_in_parameters.push_back(is_mentioned(index, patterns));
            instance.deductions.push_back(deduction_of(index, i >= pack, patterns));
            if (std::optional<Deduction>& deduction = instance.deductions.back()) {
                deduction->parameter += i - index;
            }
        }
        instance.address = fmt::format("&{}<{}>", name_of(function_), join(spelled, ", "));
        return instance;
    }

private:
    /// A default may depend on the arguments before it, so the compiler is asked where each shorter list leads.
    std::size_t fewest_arguments() {
        std::size_t fewest = parameters_.size();
        for (std::size_t count = fewest; count > 0 && printed(parameters_[count - 1]).find(" = ") != std::string::npos;
             --count) {
            bool is_default = count > written_.size();
            if (!is_default) {
                const std::vector<std::string> shorter(written_.begin(),
                                                       written_.begin() + static_cast<std::ptrdiff_t>(count - 1));
                const std::optional<CXCursor> other =
                    function_at(fmt::format("static_cast<decltype({})>(&{}<{}>)", kernel_.address, name_of(function_),
                                            join(shorter, ", ")),
                                kernel_.address_scope, questions_);
                is_default = other && clang_equalCursors(clang_getCanonicalCursor(*other),
                                                         clang_getCanonicalCursor(function_)) != 0;
            }
            fewest -= is_default && fewest == count ? 1 : 0;
        }
        return fewest;
    }

    /// libclang shows neither a pack's elements nor the type of a value, so those come from the written arguments.
    Type read_argument(std::size_t i, CXCursor parameter, const TemplateParameter& described) {
        const auto place = static_cast<unsigned>(i);
        if (parameter.kind == CXCursor_TemplateTypeParameter) {
            const CXType type = described.is_pack ? clang_getTypedefDeclUnderlyingType(ask("using @ = {};", i))
                                                  : clang_Cursor_getTemplateArgumentType(function_, place);
            return types_.read(clang_getCanonicalType(type), {});
        }
        if (!described.is_value) {
            return stand_in(i);
        }
        CXType type = clang_getCanonicalType(clang_getCursorType(parameter));
        const bool is_known = type.kind == CXType_Enum || (type.kind >= CXType_Bool && type.kind <= CXType_Int128);
        std::optional<std::string> value;
        if (is_known && !described.is_pack && clang_Type_getSizeOf(type) <= 8) {
            const CXTypeKind base =
                type.kind == CXType_Enum
                    ? clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))).kind
                    : type.kind;
            value = base <= CXType_UInt128
                        ? std::to_string(clang_Cursor_getTemplateArgumentUnsignedValue(function_, place))
                        : std::to_string(clang_Cursor_getTemplateArgumentValue(function_, place));
        } else {
            const CXCursor variable = ask("constexpr auto @ = {};", i);
            value = constant_value(variable);
            type = is_known ? type : clang_getCanonicalType(clang_getCursorType(variable));
        }
        if (!value || value->find_first_of(".e") != std::string::npos || clang_Type_getSizeOf(type) > 8) {
            throw cannot_spell();
        }
        return {.kind = Type::Kind::Value, .name = *value, .parts = {unqualified(types_.read(type, {}))}};
    }

    /// The host has no device function, variable or template to give, so it gives an empty type of the same name.
    Type stand_in(std::size_t i) {
        std::string name(i < written_.size() ? trim(written_[i]) : "");
        name.erase(0, name.find_first_not_of("&: "));
        if (name.empty() || name.starts_with('(') || name == "nullptr" || name == "0") {
            throw cannot_spell();
        }
        const std::size_t brackets = std::min(name.find('<'), name.size());
        const std::vector<std::string_view> path = split(std::string_view(name).substr(0, brackets), "::");
        std::string host_name(path.back());
        const std::string words = identifier_from("_" + name.substr(brackets));
        for (const std::string_view word : split(words, "_")) {
            host_name += word.empty() ? "" : "_" + std::string(word);
        }
        const std::string key = "&" + name;
        types_.declarations.try_emplace(key, Declaration{.kind = Declaration::Kind::Incomplete,
                                                         .scope = {path.begin(), path.end() - 1},
                                                         .name = host_name});
        return {.kind = Type::Kind::Declared, .name = key};
    }

    CXCursor ask(std::string_view question, std::size_t i) {
        const std::optional<CXCursor> answer =
            i < written_.size()
                ? questions_.ask(fmt::format(fmt::runtime(question), written_[i]), kernel_.address_scope)
                : std::nullopt;
        if (!answer) {
            throw cannot_spell();
        }
        return *answer;
    }

    static Unbindable cannot_spell() { return {"is something that the host cannot name", ""}; }

    const Kernel& kernel_;
    CXCursor function_;
    const std::vector<std::string>& written_;
    TypeReader& types_;
    Questions& questions_;
    CXCursor pattern_;
    std::vector<CXCursor> parameters_;
};

} // namespace

Template read_template(CXCursor pattern) {
    Template result{.name = name_of(pattern), .origin = qualified_name_of(pattern), .symbol_name = name_of(pattern)};
    for (CXCursor outer = clang_getCursorSemanticParent(pattern); clang_isDeclaration(outer.kind) != 0;
         outer = clang_getCursorSemanticParent(outer)) {
        if (outer.kind == CXCursor_Namespace && clang_Cursor_isAnonymous(outer) == 0) {
            result.symbol_name.insert(0, name_of(outer) + "::");
        }
    }
    // Every declaration of one template has the same first one, and that has the same place on every architecture.
    const CXCursor first = clang_getCanonicalCursor(pattern);
    const Place place = place_of(first);
    result.key = fmt::format("{} {}:{}:{} {}", result.origin, real_path(file_of(first)), place.line, place.column,
                             join(parameter_patterns(first), ","));
    for (const CXCursor& parameter : template_parameters_of(pattern)) {
        result.parameters.push_back(read_template_parameter(parameter));
    }
    return result;
}

Instance read_instance(const Kernel& kernel, CXCursor function, const std::vector<std::string>& written,
                       TypeReader& types, Questions& questions) {
    return InstanceReader(kernel, function, written, types, questions).read();
}

} // namespace cubind::generator
