#include "interface/numbers.hpp"
#include "interface/tensor_types.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "types/construction.hpp"
#include "types/type_reader.hpp"

#include <fmt/core.h>

#include <array>

namespace cubind::generator {
std::size_t typedef_alignment_of(CXCursor cursor, const std::string& name) {
    const CXType type = clang_getCursorType(cursor);
    for (const CXCursor& sibling : children_of(clang_getCursorLexicalParent(cursor))) {
        if (sibling.kind == CXCursor_TypedefDecl && clang_Cursor_hasAttrs(sibling) != 0 && name_of(sibling) == name) {
            const auto alignment = static_cast<std::size_t>(clang_Type_getAlignOf(clang_getCursorType(sibling)));
            return alignment != alignment_of(type) ? alignment : 0;
        }
    }
    return 0;
}

Type TypeReader::read_declared(CXType type, const NamedThrough& through) {
    const CXCursor cursor = clang_getTypeDeclaration(type);
    type = clang_getCanonicalType(clang_getCursorType(cursor));
    if (const auto known = keys_.find(type.data[0]); known != keys_.end()) {
        return {.kind = Type::Kind::Declared, .name = known->second};
    }
    if (clang_isInvalidDeclaration(cursor) != 0) {
        throw unreadable(cursor);
    }
    Declaration declaration;
    const std::string key = identify(cursor, through, declaration);
    // Reading its template arguments may have led back here. From now on its own fields may too.
    if (keys_.emplace(type.data[0], key).second) {
        reading_order_.push_back(type.data[0]);
        declarations[key] = declaration;
        read_body(type, key, declaration);
        declarations[key] = std::move(declaration);
    }
    return {.kind = Type::Kind::Declared, .name = key};
}

std::string TypeReader::identify(CXCursor cursor, const NamedThrough& through, Declaration& declaration) {
    const CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    declaration.scope = namespaces_of(cursor);
    std::string outer_path = declaration.scope.empty() ? "" : "::" + join(declaration.scope, "::");
    bool host_can_name = true;

    CXCursor outer = clang_getCursorSemanticParent(cursor);
    while (is_record(outer) && clang_Cursor_isAnonymousRecordDecl(outer) != 0) {
        outer = clang_getCursorSemanticParent(outer);
    }
    if (is_record(outer)) {
        Declaration parent;
        const auto known = keys_.find(clang_getCanonicalType(clang_getCursorType(outer)).data[0]);
        outer_path = declaration.parent = known != keys_.end() ? known->second : identify(outer, {}, parent);
        if (known != keys_.end()) {
            parent = declarations.at(known->second);
        }
        declaration.scope = parent.scope;
        declaration.scope.push_back(parent.name);
        host_can_name = !parent.template_arguments && !parent.header.empty();
        if (clang_getCXXAccessSpecifier(cursor) > CX_CXXPublic) {
            throw Unbindable{fmt::format("needs the private type '{}'", printed_name(type)), "make that type public",
                             true};
        }
    }

    if (clang_Cursor_isAnonymous(cursor) != 0) {
        if (through.type.empty()) {
            throw Unbindable{"has a type with no name", "name the type", true};
        }
        declaration.name = through.name + "_type";
        return fmt::format("cubind_bare<{}>", through.type);
    }
    const std::optional<std::string> typedef_name = typedef_name_of(cursor);
    declaration.name = typedef_name.value_or(name_of(cursor));
    std::string key = outer_path + "::" + declaration.name;
    if (clang_Type_getNumTemplateArguments(type) >= 0) {
        declaration.template_arguments = read_template_arguments(type, key);
        if (!declaration.template_arguments) {
            return questions_.spell(type, &declaration.aliases); // It is mirrored as a plain struct.
        }
        std::vector<std::string> arguments;
        for (const Type& argument : *declaration.template_arguments) {
            arguments.push_back(device_spelling(argument, declarations));
        }
        key += fmt::format("<{}>", join(arguments, ", "));
    } else if (typedef_name) {
        declaration.typedef_alignment = typedef_alignment_of(cursor, *typedef_name);
    } else {
        declaration.keyword =
            cursor.kind == CXCursor_EnumDecl ? "enum" : (cursor.kind == CXCursor_UnionDecl ? "union" : "struct");
    }
    const CXCursor pattern = clang_getSpecializedCursorTemplate(cursor);
    declaration.header =
        host_can_name ? origins_.host_header(clang_Cursor_isNull(pattern) != 0 ? cursor : pattern) : "";
    if (!declaration.header.empty() && !origins_.is_users(cursor)) {
        if (const std::optional<std::string> argument = stripped_argument(type, false)) {
            declaration.header.clear();
            declaration.note = fmt::format("it needs members of '{}' that a mirror lacks", *argument);
        }
    }
    return key;
}

const Declaration* TypeReader::find(CXType type) const {
    const auto key = keys_.find(clang_getCanonicalType(clang_getCursorType(clang_getTypeDeclaration(type))).data[0]);
    return key != keys_.end() ? &declarations.at(key->second) : nullptr;
}

/// The name of a mirrored template argument whose functions or member types the library's template needs, if any.
/// A container only stores its arguments, so it needs none.
std::optional<std::string> TypeReader::stripped_argument(CXType type, bool inspects_arguments) {
    constexpr std::array containers{"DeviceSpan",     "allocator",  "array",
                                    "atomic",         "atomic_ref", "default_accessor",
                                    "default_delete", "device_ptr", "device_reference",
                                    "optional",       "pair",       "shared_ptr",
                                    "span",           "tuple",      "unique_ptr",
                                    "variant",        "vector"};
    const std::string name = name_of(clang_getTypeDeclaration(type));
    inspects_arguments = inspects_arguments || !contains(containers, name);
    std::vector<CXType> arguments = parts_of(type);
    if (name == "mdspan" && !arguments.empty()) {
        arguments.erase(arguments.begin()); // Its element.
    }
    for (const CXType& argument : inspects_arguments ? arguments : std::vector<CXType>()) {
        const Declaration* found = argument.kind == CXType_Record ? find(argument) : nullptr;
        if (found == nullptr) {
            continue;
        }
        // `zip_iterator` looks into its tuple.
        if (!origins_.is_users(clang_getTypeDeclaration(argument))) {
            if (std::optional<std::string> inner = stripped_argument(argument, found->name == "tuple")) {
                return inner;
            }
        }
        if (found->header.empty() && has_behaviour(argument, questions_)) {
            return found->name;
        }
    }
    return std::nullopt;
}

std::optional<std::vector<Type>> TypeReader::read_template_arguments(CXType type, const std::string& template_path) {
    const auto count = static_cast<unsigned>(clang_Type_getNumTemplateArguments(type));
    std::vector<std::string> parameters;
    std::vector<std::string> names;
    for (unsigned i = 0; i < count; ++i) {
        names.push_back(fmt::format("@_{}", i));
        parameters.push_back(
            (clang_Type_getTemplateArgumentAsType(type, i).kind != CXType_Invalid ? "class " : "auto ") + names.back());
    }
    std::vector<Type> arguments;
    try {
        for (unsigned i = 0; i < count; ++i) {
            if (const CXType argument = clang_Type_getTemplateArgumentAsType(type, i);
                argument.kind != CXType_Invalid) {
                arguments.push_back(read(argument, {}));
                continue;
            }
            // libclang 14 gives no value for a class template's argument, so a partial specialisation deduces it.
            const std::optional<CXCursor> answer = questions_.ask(fmt::format(
                "template <class> struct @_of; template <{}> struct @_of<{}<{}>> {{ static constexpr auto "
                "@_value = {}; }}; constexpr auto @ = @_of<{}>::@_value;",
                join(parameters, ", "), template_path, join(names, ", "), names[i], questions_.spell(type)));
            const std::optional<std::string> value = answer ? constant_value(*answer) : std::nullopt;
            if (answer && value && value->find_first_of(".e") == std::string::npos) {
                const Type of = unqualified(read(clang_getCanonicalType(clang_getCursorType(*answer)), {}));
                // By way of its bits, so that a `char` reads the same whichever sign this machine gives it.
                arguments.push_back({.kind = Type::Kind::Value,
                                     .name = number_from_bits(std::stoull(*value), of, declarations).value_or(*value),
                                     .parts = {of}});
            }
        }
    } catch (const Unbindable&) {
        return std::nullopt;
    }
    return arguments.size() == count ? std::optional(std::move(arguments)) : std::nullopt;
}

void TypeReader::instantiate(CXType type) {
    const CXCursor pattern = clang_getSpecializedCursorTemplate(clang_getTypeDeclaration(type));
    // Each instance may point to a new one without end, so only the first few parses ask.
    if (size_of(type) == 0 && clang_Cursor_isNull(pattern) == 0 && questions_.round() <= limits::pointed_instances) {
        static_cast<void>(questions_.value_of(fmt::format("sizeof({})", questions_.spell(type))));
    }
}

void TypeReader::read_body(CXType type, const std::string& key, Declaration& declaration) {
    const CXCursor cursor = clang_getTypeDeclaration(type);
    instantiate(type);
    declaration.record = {
        .is_union = cursor.kind == CXCursor_UnionDecl, .size = size_of(type), .alignment = mirror_alignment(type)};
    if (type.kind == CXType_Enum) {
        declaration.enum_base = read(clang_getEnumDeclIntegerType(cursor), {});
    } else if (declaration.header.empty() && declaration.note.empty()) {
        declaration.construction = read_construction(type);
        // PyTorch's numbers start as constants, which spares a second compilation to learn their values.
        declaration.construction.may_run_code = declaration.construction.may_run_code && !is_from_c10(declaration);
    }
    // Of the template arguments that are types, these two come last in every release of PyTorch.
    if (const std::vector<CXType> parts = is_tensor_accessor(declaration) ? parts_of(type) : std::vector<CXType>();
        parts.size() >= 2) {
        declaration.accessor_types = {{.kind = Type::Kind::Pointer, .parts = {read(parts[parts.size() - 2], {})}},
                                      read(parts.back(), {})};
    }
    if (!declaration.header.empty()) {
        declaration.kind = Declaration::Kind::Included;
        if (origins_.is_users(cursor)) {
            read_shared(type, declaration);
        }
    } else if (type.kind == CXType_Enum) {
        read_enum(cursor, declaration);
    } else if (declaration.record.size == 0) {
        declaration.kind = Declaration::Kind::Incomplete;
    } else if (!declaration.note.empty()) {
        declaration.kind = Declaration::Kind::Opaque;
    } else {
        read_mirror(type, key, declaration);
    }
}

void TypeReader::read_enum(CXCursor cursor, Declaration& declaration) {
    declaration.kind = Declaration::Kind::Enum;
    declaration.is_scoped = clang_EnumDecl_isScoped(cursor) != 0;
    declaration.enumerators = enumerators_of(cursor);
}

} // namespace cubind::generator
