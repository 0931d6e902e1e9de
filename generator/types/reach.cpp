#include "types/reach.hpp"

#include "support/text.hpp"
#include "types/records.hpp"

#include <array>
#include <set>

namespace cubind::generator {
namespace {

/// Looks through one typedef or qualified name at a time, since only a typedef tells a handle from an integer.
CXType without_sugar(CXType type) {
    constexpr std::array handles{"cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject", "CUsurfObject",
                                 "CUdeviceptr",         "uintptr_t",           "intptr_t"};
    while (type.kind == CXType_Elaborated || type.kind == CXType_Typedef) {
        const CXCursor declaration = clang_getTypeDeclaration(type);
        if (contains(handles, name_of(declaration))) {
            return {};
        }
        type = type.kind == CXType_Typedef ? clang_getTypedefDeclUnderlyingType(declaration)
                                           : clang_Type_getNamedType(type);
    }
    const CXType canonical = clang_getCanonicalType(type);
    if (type.kind == canonical.kind) {
        return type;
    }
    // A template argument has lost its typedef, so this one may have been a handle.
    return canonical.kind == CXType_ULongLong ? CXType{} : canonical;
}

class AddressFinder {
public:
    explicit AddressFinder(Questions& questions) : questions_(questions) {}

    bool may_hold_address(CXType written) {
        const CXType type = without_sugar(written);
        if (is_array(type)) {
            return may_hold_address(clang_getArrayElementType(type));
        }
        if (type.kind != CXType_Record) {
            return type.kind != CXType_Enum && (type.kind < CXType_Bool || type.kind > CXType_NullPtr);
        }
        if (!seen_.insert(clang_getCanonicalType(type).data[0]).second) {
            return false;
        }
        return clang_Type_getSizeOf(type) < 0 || name_of(clang_getTypeDeclaration(type)) == "CUtensorMap_st" ||
               std::ranges::any_of(
                   fields_of(type), [&](CXCursor field) { return may_hold_address(clang_getCursorType(field)); }) ||
               std::ranges::any_of(
                   bases_of(type, questions_), [&](const Base& base) { return may_hold_address(base.type); });
    }

private:
    Questions& questions_;
    std::set<const void*> seen_;
};

} // namespace

bool may_hold_address(CXType type, Questions& questions) {
    return AddressFinder(questions).may_hold_address(type);
}

bool reaches_further(CXType parameter, bool is_device_span, Questions& questions) {
    const CXType type = without_sugar(
        is_device_span ? clang_getCursorType(fields_of(clang_getCanonicalType(parameter)).at(0)) : parameter);
    return may_hold_address(type.kind == CXType_Pointer ? clang_getPointeeType(type) : type, questions);
}

std::optional<std::size_t> count_only_spans(CXType type, Questions& questions) {
    if (!may_hold_address(type, questions)) {
        return 0;
    }
    const CXType plain = without_sugar(type);
    if (plain.kind == CXType_ConstantArray) {
        const std::optional<std::size_t> each = count_only_spans(clang_getArrayElementType(plain), questions);
        return each ? std::optional(*each * static_cast<std::size_t>(clang_getArraySize(plain))) : std::nullopt;
    }
    if (plain.kind != CXType_Record || clang_Type_getSizeOf(plain) < 0) {
        return std::nullopt;
    }
    if (const CXCursor record = clang_getTypeDeclaration(plain);
        name_of(record) == "DeviceSpan" && name_of(clang_getCursorSemanticParent(record)) == "cubind") {
        return reaches_further(plain, true, questions) ? std::nullopt : std::optional<std::size_t>(1);
    }
    std::vector<CXType> parts;
    std::ranges::transform(fields_of(plain), std::back_inserter(parts), clang_getCursorType);
    std::ranges::transform(bases_of(plain, questions), std::back_inserter(parts), &Base::type);
    std::size_t count = 0;
    for (const CXType part : parts) {
        const std::optional<std::size_t> more = count_only_spans(part, questions);
        if (!more) {
            return std::nullopt;
        }
        count += *more;
    }
    // With none, the record itself is the handle.
    return count != 0 ? std::optional(count) : std::nullopt;
}

} // namespace cubind::generator
