#include "instrument/parameter_names.hpp"

#include "libclang/clang.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view question_prefix = "cubind_kernel_";

/// What g++ 13 has built in, and Clang lacks. The headers were preprocessed for the former.
constexpr std::string_view gnu_built_ins = R"(
#define _Float32 float
#define _Float32x double
#define _Float64 double
#define _Float64x long double
#define _Float128 long double
template <class T> struct cubind_referee { using type = T; };
template <class T> struct cubind_referee<T&> { using type = T; };
template <class T> struct cubind_referee<T&&> { using type = T; };
#define __remove_reference(...) typename ::cubind_referee<__VA_ARGS__>::type
)";

std::size_t bytes_of(CXType type) {
    return static_cast<std::size_t>(std::max(clang_Type_getSizeOf(type), 0LL));
}

std::size_t element_bytes(CXType type) {
    const CXType element = clang_getPointeeType(type);
    return is_declared(element) || is_array(element) || element.kind == CXType_Pointer ||
                   (element.kind > CXType_Void && element.kind <= CXType_LastBuiltin)
               ? bytes_of(element)
               : 0;
}

bool is_whole_number(CXType type) {
    return (type.kind >= CXType_Bool && type.kind <= CXType_Int128) || type.kind == CXType_Enum;
}

/// As `detail::type_name` would spell it.
std::string runtime_name_of(CXType type) {
    if (type.kind > CXType_Bool && type.kind <= CXType_Int128 && type.kind != CXType_Char_S) {
        const bool is_signed = type.kind > CXType_Char_S;
        return bytes_of(type) == 4 ? (is_signed ? "int" : "unsigned")
                                   : fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * bytes_of(type));
    }
    const std::string spelling = take_string(clang_getTypeSpelling(type));
    return spelling.starts_with("const ") ? spelling.substr(6) : spelling;
}

/// Lists the pointers and integers in a value.
void list_fields(CXType type, const std::string& path, std::size_t offset, std::vector<FieldNotes>& fields) {
    constexpr std::size_t most_fields = 256;
    constexpr long long most_items = 64;
    if (fields.size() >= most_fields) {
        return;
    }
    if (type.kind == CXType_Pointer || is_whole_number(type)) {
        // An element size of 0 would mean an integer.
        fields.push_back(
            {path, offset, type.kind == CXType_Pointer ? std::max<std::size_t>(element_bytes(type), 1) : 0});
    } else if (type.kind == CXType_ConstantArray) {
        const CXType item = clang_getCanonicalType(clang_getArrayElementType(type));
        for (long long i = 0; !is_whole_number(item) && i < std::min(clang_getArraySize(type), most_items); ++i) {
            list_fields(item, fmt::format("{}[{}]", path, i), offset + static_cast<std::size_t>(i) * bytes_of(item),
                        fields);
        }
    } else if (type.kind == CXType_Record) {
        for (const CXCursor& field : fields_of(type)) {
            const std::string name = name_of(field);
            if (const long long bits = clang_Cursor_getOffsetOfField(field);
                bits >= 0 && clang_Cursor_isBitField(field) == 0) {
                list_fields(clang_getCanonicalType(clang_getCursorType(field)),
                            is_identifier(name) ? fmt::format("{}.{}", path, name) : path,
                            offset + static_cast<std::size_t>(bits) / 8, fields);
            }
        }
    }
}

std::vector<ParameterNotes> parameters_of(CXCursor function) {
    std::vector<ParameterNotes> parameters;
    std::map<std::string, std::vector<std::size_t>> by_name;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); ++i) {
        const auto index = static_cast<unsigned>(i);
        const CXType type = clang_getArgType(clang_getCanonicalType(clang_getCursorType(function)), index);
        const bool is_pointer = type.kind == CXType_Pointer;
        const CXType named = is_pointer ? clang_getPointeeType(type) : type;
        ParameterNotes& parameter = parameters.emplace_back();
        parameter = {bytes_of(type),
                     name_of(clang_Cursor_getArgument(function, index)),
                     named.kind == CXType_Record && !is_pointer ? "" : runtime_name_of(named),
                     is_pointer,
                     is_pointer && clang_isConstQualifiedType(named) != 0,
                     element_bytes(type)};
        if (type.kind == CXType_Record) {
            list_fields(type, "", 0, parameter.fields);
        }
        by_name[parameter.name].push_back(index);
    }
    // The members of a pack share its name.
    for (const auto& [name, indices] : by_name) {
        for (std::size_t i = 0; indices.size() > 1 && !name.empty() && i < indices.size(); ++i) {
            parameters[indices[i]].name = fmt::format("{}#{}", name, i);
        }
    }
    return parameters;
}

/// The function that an expression names.
std::optional<CXCursor> function_in(CXCursor expression) {
    if (const CXCursor named = clang_getCursorReferenced(expression);
        expression.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_FunctionDecl) {
        return named;
    }
    const std::vector<CXCursor> children = children_of(expression);
    return children.empty() ? std::nullopt : function_in(children.back());
}

/// A variable for each `__cudaRegisterEntry(handle, function, symbol, (limit))` of the stub, which names the function.
std::string questions_for(std::string_view stub) {
    const std::vector<std::string_view> entries = split(stub, "__cudaRegisterEntry(");
    std::string questions;
    for (std::size_t i = 1; i < entries.size(); ++i) {
        std::string_view entry = entries[i].substr(0, entries[i].find(';'));
        entry = entry.substr(0, entry.rfind(','));
        if (const std::size_t first = entry.find(','), last = entry.rfind(','); first != last) {
            questions += fmt::format("auto {}{} = {};\n", question_prefix, trim(entry.substr(last + 1)),
                                     entry.substr(first + 1, last - first - 1));
        }
    }
    return questions;
}

/// The host's C++, with questions in place of its stub. Empty if it is not there.
std::string host_text_beside(const fs::path& embedded) {
    // nvcc names these files "<run>-<number>_<source>.<kind>", or "<source>.<kind>" if it keeps them.
    const std::string name = embedded.filename();
    const std::string run =
        name.starts_with("tmpxft_") ? name.substr(0, name.find('-')) : embedded.stem().stem().string();
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(fs::absolute(embedded).parent_path(), ignored)) {
        if (!file.filename().string().starts_with(run) || !file.string().ends_with(".cudafe1.cpp")) {
            continue;
        }
        const fs::path stub_file = fs::path(file).replace_extension("stub.c");
        const std::string stub = common::read_file(stub_file, ignored).value_or("");
        if (stub.find(fmt::format("#include \"{}\"", name)) != std::string::npos) {
            const std::string text = common::read_file(file, ignored).value_or("");
            return text.substr(0, text.find(fmt::format("#include \"{}\"", stub_file.filename().string()))) +
                   questions_for(stub);
        }
    }
    return "";
}

} // namespace

void add_parameter_names(std::vector<ImageNotes>& images, const fs::path& embedded,
                         const std::vector<fs::path>& toolkit_includes) {
    std::vector<std::string> flags{"-std=gnu++20", "-fno-access-control", "-nostdinc"};
    for (const fs::path& folder : toolkit_includes) {
        flags.push_back("-I" + folder.string());
    }
    const TranslationUnit unit("host.cpp", concat(gnu_built_ins, host_text_beside(embedded)), flags);
    std::map<std::string, std::vector<ParameterNotes>> found;
    for (const CXCursor& cursor : children_of(unit.root())) {
        if (const std::string name = name_of(cursor); name.starts_with(question_prefix)) {
            if (const std::optional<CXCursor> function = function_in(cursor)) {
                found[name.substr(question_prefix.size())] = parameters_of(*function);
            }
        }
    }
    for (ImageNotes& image : images) {
        for (KernelNotes& kernel : image.kernels) {
            const std::vector<ParameterNotes>& named = found[kernel.symbol];
            for (std::size_t i = 0; i < named.size() && named.size() == kernel.parameters.size(); ++i) {
                ParameterNotes& own = kernel.parameters[i];
                own = named[i].size == own.size ? named[i] : ParameterNotes{own.size, named[i].name};
            }
        }
    }
}

} // namespace cubind::generator
