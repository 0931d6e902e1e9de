#include "kernels/kernel_reader.hpp"

#include "kernels/doc_comment.hpp"
#include "support/text.hpp"
#include "types/reach.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// Versions of libclang attach different comments to what a macro made, so such a kernel gets none.
bool is_written_out(CXCursor declaration) {
    CXFile file = nullptr;
    unsigned offset = 0;
    clang_getExpansionLocation(clang_getCursorLocation(declaration), &file, nullptr, nullptr, &offset);
    std::size_t size = 0;
    const char* text = clang_getFileContents(clang_Cursor_getTranslationUnit(declaration), file, &size);
    return text != nullptr && std::string_view(text, size).substr(offset).starts_with(name_of(declaration));
}

bool is_null_pointer(CXCursor expression) {
    if (expression.kind == CXCursor_CXXNullPtrLiteralExpr || expression.kind == CXCursor_GNUNullExpr) {
        return true;
    }
    if (expression.kind == CXCursor_IntegerLiteral) {
        return constant_value(expression) == "0";
    }
    const std::vector<CXCursor> inner = children_of(expression);
    return (expression.kind == CXCursor_UnexposedExpr || expression.kind == CXCursor_ParenExpr) && inner.size() == 1 &&
           is_null_pointer(inner[0]);
}

std::string default_value(CXCursor parameter, const Type& type) {
    const CXCursor value = clang_Cursor_getVarDeclInitializer(parameter);
    if (clang_Cursor_isNull(value) != 0) {
        return {};
    }
    if (underlying(type).kind == Type::Kind::Pointer) {
        return is_null_pointer(value) ? "nullptr" : "";
    }
    return clang_Type_getSizeOf(clang_getCursorType(parameter)) <= 8 ? constant_value(parameter).value_or("") : "";
}

/// 0 for a type that has none, such as `void`.
std::size_t known_size(CXType type) {
    const bool has_size = type.kind != CXType_Invalid && type.kind != CXType_FunctionProto;
    return has_size ? static_cast<std::size_t>(std::max(clang_Type_getSizeOf(type), 0LL)) : 0;
}

/// What a pointer, an array or a `DeviceSpan` has elements of, or else an invalid type.
CXType element_of(CXType type) {
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Record && name_of(clang_getTypeDeclaration(type)) == "DeviceSpan") {
        return clang_Type_getTemplateArgumentAsType(type, 0);
    }
    return type.kind == CXType_Pointer ? clang_getPointeeType(type) : clang_getArrayElementType(type);
}

Parameter read_parameter(CXCursor cursor, TypeReader& types, const Origins& origins, Questions& questions) {
    if (clang_isInvalidDeclaration(cursor) != 0) {
        throw Unbindable{"has a type that libclang could not read", "write it in standard C++"};
    }
    const CXType type = clang_getCursorType(cursor);
    Parameter parameter{.name = name_of(cursor),
                        .type = types.read_parameter(type),
                        .size = sizeof(void*),
                        .alignment = alignof(void*),
                        .element_size = known_size(element_of(type))};
    if (underlying(parameter.type).kind != Type::Kind::Pointer) {
        check_copyable(type, Copied::AsArgument, origins, questions);
        parameter.size = size_of(type);
        parameter.alignment = alignment_of(type);
        if (parameter.size == 0) {
            throw Unbindable{"has an incomplete type", "define the type in the source"};
        }
    }
    parameter.default_value = default_value(cursor, parameter.type);
    const bool is_span =
        parameter.type.kind == Type::Kind::Declared && is_device_span(types.declarations.at(parameter.type.name));
    parameter.reaches_further = reaches_further(type, is_span, questions);
    parameter.only_spans = is_span ? 0 : count_only_spans(type, questions).value_or(0);
    return parameter;
}

/// An instance has no default arguments until a call needs them, and a specialisation may leave out the names.
void complete_from_template(std::vector<Parameter>& parameters, CXCursor instance, CXCursor pattern) {
    std::vector<CXCursor> written = children_of(pattern);
    std::erase_if(written, [](const CXCursor& child) { return child.kind != CXCursor_ParmDecl; });
    for (std::size_t i = 0; i < parameters.size() && written.size() == parameters.size(); ++i) {
        const CXType type = clang_getCursorType(clang_Cursor_getArgument(instance, static_cast<unsigned>(i)));
        if (parameters[i].name.empty()) {
            parameters[i].name = name_of(written[i]);
        }
        if (clang_equalTypes(clang_getCanonicalType(type), clang_getCanonicalType(clang_getCursorType(written[i]))) !=
            0) {
            parameters[i].default_value = default_value(written[i], parameters[i].type);
        }
    }
}

} // namespace

void read_kernel(Kernel& kernel, const std::vector<CXCursor>& declarations, TypeReader& types, const Origins& origins,
                 Questions& questions) {
    const CXCursor last = declarations.back();
    kernel.place = kernel.written_at = place_of(last);
    const std::string leave_out = fmt::format(", or leave it out with the export '!{}'", name_of(last));
    for (int i = 0; i < clang_Cursor_getNumArguments(last); ++i) {
        const CXCursor cursor = clang_Cursor_getArgument(last, static_cast<unsigned>(i));
        try {
            kernel.parameters.push_back(read_parameter(cursor, types, origins, questions));
        } catch (const Unbindable& obstacle) {
            const std::string which = name_of(cursor).empty() ? std::to_string(i + 1) : "'" + name_of(cursor) + "'";
            const std::string message =
                fmt::format("parameter {} of kernel '{}' {}", which, kernel.source_name, obstacle.reason);
            if (obstacle.is_past_limit) {
                throw LimitExceeded(place_of(cursor), message, {obstacle.cure + leave_out});
            }
            throw Failure(place_of(cursor), message, {obstacle.cure + leave_out});
        }
        for (const CXCursor& earlier : declarations) {
            if (kernel.parameters.back().name.empty()) {
                kernel.parameters.back().name = name_of(clang_Cursor_getArgument(earlier, static_cast<unsigned>(i)));
            }
        }
    }
    if (clang_isInvalidDeclaration(last) != 0) {
        throw Failure(kernel.place,
                      fmt::format("libclang could not read the declaration of kernel '{}'", kernel.source_name),
                      {"write it in standard C++" + leave_out});
    }

    const CXCursor pattern = clang_getSpecializedCursorTemplate(last);
    const bool is_instance = clang_Cursor_isNull(pattern) == 0;
    if (is_instance) {
        complete_from_template(kernel.parameters, last, pattern);
    }
    const CXCursor commented = is_instance ? pattern : last;
    if (std::string comment = take_string(clang_Cursor_getRawCommentText(commented));
        !comment.empty() && is_written_out(commented)) {
        kernel.doc = doc_lines(std::move(comment));
    }
    // Clang's mangling is only asked whether there is any. It mangles some kernels differently from nvcc.
    if (!is_instance && clang_getCursorLinkage(last) == CXLinkage_External && anonymous_scope_of(last).empty() &&
        take_string(clang_Cursor_getMangling(last)) == name_of(last)) {
        kernel.plain_symbol = name_of(last);
    }
}

Global read_global(const Variable& variable, TypeReader& types, const Origins& origins, Questions& questions) {
    const std::string name = name_of(variable.cursor);
    if (clang_isInvalidDeclaration(variable.cursor) != 0) {
        throw unreadable(variable.cursor);
    }
    if (variable.is_managed &&
        (variable.qualified != name || clang_getCursorLinkage(variable.cursor) != CXLinkage_External)) {
        throw Unbindable{"is __managed__ and static or in a namespace, so its symbol is not known",
                         "move it to global scope"};
    }
    const CXType type = clang_getCursorType(variable.cursor);
    check_copyable(type, Copied::AsVariable, origins, questions);
    Type element = types.read(type, {fmt::format("decltype((::{}))", variable.qualified), name});
    CXType stored = type;
    while (element.kind == Type::Kind::Array) {
        stored = element_of(stored);
        element = Type(element.parts[0]);
    }
    return {.name = name,
            .source_name = variable.qualified,
            .anonymous_scope = anonymous_scope_of(variable.cursor),
            .type = std::move(element),
            .element_size = known_size(stored),
            .reaches_further = may_hold_address(stored, questions),
            .plain_symbol = variable.is_managed ? name : "",
            .place = place_of(variable.cursor),
            .is_static = clang_getCursorLinkage(variable.cursor) != CXLinkage_External};
}

} // namespace cubind::generator
