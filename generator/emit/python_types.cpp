#include "emit/python_types.hpp"

#include "emit/methods.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <array>

namespace cubind::generator {
namespace {

/// A type that has a dtype.
struct Scalar {
    /// "bool", "int", "uint", "float" or "bfloat"; or "bytes" if Python has no such number.
    std::string_view kind;
    std::size_t size;
    std::string_view dtype;
};

std::optional<Scalar> scalar_named(std::string_view name) {
    static const std::vector<std::pair<std::string_view, Scalar>> scalars{
        {"bool", {"bool", 1, "bool"}},
        {"char,signed char", {"int", 1, "int8"}},
        {"unsigned char,uchar,char8_t,byte", {"uint", 1, "uint8"}},
        {"short", {"int", 2, "int16"}},
        {"unsigned short,ushort,char16_t", {"uint", 2, "uint16"}},
        {"int,wchar_t", {"int", 4, "int32"}},
        {"unsigned,uint,char32_t", {"uint", 4, "uint32"}},
        {"long,long long,longlong", {"int", 8, "int64"}},
        {"unsigned long,unsigned long long,ulong,ulonglong,decltype(nullptr)", {"uint", 8, "uint64"}},
        {"__int128_t", {"int", 16, "int64"}},
        {"__uint128_t", {"uint", 16, "uint64"}},
        {"float", {"float", 4, "float32"}},
        {"double", {"float", 8, "float64"}},
        {"__half,c10::Half", {"float", 2, "float16"}},
        {"__nv_bfloat16,c10::BFloat16", {"bfloat", 2, "bfloat16"}},
        {"__nv_fp8_e4m3,c10::Float8_e4m3fn", {"bytes", 1, "float8_e4m3fn"}},
        {"__nv_fp8_e5m2,c10::Float8_e5m2", {"bytes", 1, "float8_e5m2"}},
        {"c10::Float8_e4m3fnuz", {"bytes", 1, "float8_e4m3fnuz"}},
        {"c10::Float8_e5m2fnuz", {"bytes", 1, "float8_e5m2fnuz"}},
        {"c10::Float8_e8m0fnu", {"bytes", 1, "float8_e8m0fnu"}}};
    for (const auto& [names, scalar] : scalars) {
        if (contains(split(names, ","), name)) {
            return scalar;
        }
    }
    return std::nullopt;
}

/// A library's type, of which only the name and the size were read.
bool is_from_library(const Declaration& declaration) {
    const bool is_borrowed =
        declaration.kind == Declaration::Kind::Included || declaration.kind == Declaration::Kind::Outlined;
    return is_borrowed && !is_from_host_headers(declaration) && declaration.record.fields.empty() &&
           declaration.enumerators.empty();
}

bool is_enum(const Declaration& declaration) {
    return declaration.kind == Declaration::Kind::Enum || declaration.keyword == "enum" ||
           !declaration.enumerators.empty();
}

struct OwnedField {
    const Field* field;
    std::size_t bit_offset;
    /// The struct itself, or one of its bases.
    const Declaration* owner;
};

/// The numbers of a field in a new `whole`: none if it starts as its type does, and null if they are not known.
nlohmann::ordered_json default_numbers(const Field& field, const Declaration& owner, const Declaration& whole) {
    if (owner.kind != Declaration::Kind::Struct || owner.construction.has_constructor ||
        whole.construction.has_constructor) {
        return nullptr;
    }
    for (const MemberDefault& member : owner.construction.defaults) {
        if (member.field == field.name) {
            return member.numbers ? nlohmann::ordered_json(*member.numbers) : nullptr;
        }
    }
    return nlohmann::ordered_json::array();
}

/// What Python needs to know of any type, without the types that it points to.
class TypeFacts {
public:
    explicit TypeFacts(const Declarations& declarations) : declarations_(declarations) {}

    [[nodiscard]] std::optional<Scalar> scalar(const Type& type) const {
        if (type.kind != Type::Kind::Declared) {
            return type.kind == Type::Kind::Builtin ? scalar_named(type.name) : std::nullopt;
        }
        const Declaration& found = declarations_.at(type.name);
        if (found.kind == Declaration::Kind::Enum) {
            return scalar(underlying(found.enum_base));
        }
        if (is_enum(found)) {
            // The base of an enum that the host includes was not read. Only a negative value needs a sign.
            const bool is_signed =
                found.enumerators.empty() ||
                std::ranges::any_of(found.enumerators, [](const Enumerator& each) { return each.value[0] == '-'; });
            const std::map<std::size_t, std::string> names{{1, "char"}, {2, "short"}, {4, "int"}, {8, "long"}};
            const auto name = names.find(found.record.size);
            return name != names.end() ? scalar_named((is_signed ? "" : "u") + name->second) : std::nullopt;
        }
        if (is_from_c10(found)) {
            return scalar_named("c10::" + found.name);
        }
        const bool is_number = is_from_library(found) && (found.name.starts_with("__") || found.name == "byte");
        return is_number ? scalar_named(found.name) : std::nullopt;
    }

    /// An array itself, or the array that a library's type amounts to, as `float4` and `std::array<int, 2>` do.
    [[nodiscard]] std::optional<Type> as_array(const Type& type) const {
        if (type.kind != Type::Kind::Declared) {
            return type.kind == Type::Kind::Array ? std::optional(type) : std::nullopt;
        }
        const Declaration& found = declarations_.at(type.name);
        if (!is_from_library(found) && !is_from_c10(found)) {
            return std::nullopt;
        }
        const auto filled_with = [&](const Type& element) -> std::optional<Type> {
            const std::size_t each = size(underlying(element));
            if (each == 0) {
                return std::nullopt;
            }
            return Type{.kind = Type::Kind::Array, .parts = {element}, .extent = found.record.size / each};
        };
        if ((found.name == "array" || found.name == "complex") && found.template_arguments) {
            return filled_with(found.template_arguments->front());
        }
        // CUDA 13 also has such as `double4_32a`.
        std::string_view name = found.name == "dim3" ? std::string_view("uint3") : std::string_view(found.name);
        name.remove_suffix(name.ends_with("_16a") || name.ends_with("_32a") ? 4 : 0);
        if (name.empty() || name.back() < '1' || name.back() > '4') {
            return std::nullopt;
        }
        name.remove_suffix(1);
        return scalar_named(name) ? filled_with({.name = std::string(name)}) : std::nullopt;
    }

    /// Such as "complex64". It is empty unless the type is a library's complex number.
    [[nodiscard]] std::string complex_dtype(const Type& type) const {
        const bool is_complex = type.kind == Type::Kind::Declared && declarations_.at(type.name).name == "complex" &&
                                as_array(type) && dtype(type).starts_with("float");
        return is_complex ? fmt::format("complex{}", size(type) * 8) : "";
    }

    /// 0 if it is not known, as for `void`.
    [[nodiscard]] std::size_t size(const Type& type) const {
        switch (type.kind) {
        case Type::Kind::Declared:
            return declarations_.at(type.name).record.size;
        case Type::Kind::Pointer:
            return sizeof(void*);
        case Type::Kind::Array:
            return type.extent * size(underlying(type.parts[0]));
        default:
            return scalar(type).value_or(Scalar{}).size;
        }
    }

    [[nodiscard]] std::size_t alignment(const Type& type) const {
        if (type.kind == Type::Kind::Array) {
            return alignment(underlying(type.parts[0]));
        }
        return type.kind == Type::Kind::Declared ? source_alignment(declarations_.at(type.name))
                                                 : std::max<std::size_t>(size(type), 1);
    }

    /// With those that it inherits.
    [[nodiscard]] std::vector<OwnedField> fields(const Declaration& declaration) const {
        const Record& record = declaration.record;
        std::vector<OwnedField> all;
        for (std::size_t i = 0; i < record.bases.size(); ++i) {
            for (OwnedField inherited : fields(declarations_.at(record.bases[i].name))) {
                inherited.bit_offset += record.base_offsets.at(i).value_or(0) * 8;
                all.push_back(inherited);
            }
        }
        for (const auto& [field, bit_offset] : named_fields(record)) {
            all.push_back({field, bit_offset, &declaration});
        }
        return all;
    }

    /// The dtype of every number in the type, if they have the same one.
    [[nodiscard]] std::string_view dtype(const Type& type) const {
        if (const std::optional<Scalar> number = scalar(type)) {
            return number->dtype;
        }
        if (const std::optional<Type> array = as_array(type)) {
            return dtype(underlying(array->parts[0]));
        }
        if (type.kind != Type::Kind::Declared) {
            return type.kind == Type::Kind::Pointer ? "uint64" : "";
        }
        std::set<std::string_view> dtypes;
        for (const OwnedField& each : fields(declarations_.at(type.name))) {
            dtypes.insert(dtype(underlying(type_of(*each.field))));
        }
        return dtypes.size() == 1 ? *dtypes.begin() : "";
    }

    [[nodiscard]] static const Type& type_of(const Field& field) {
        return field.outline != Type{} ? field.outline : field.type;
    }

private:
    const Declarations& declarations_;
};

bool is_constant(const Type& type) {
    const bool looks_inside = type.kind == Type::Kind::Alias || type.kind == Type::Kind::Array;
    return type.is_const || (looks_inside && is_constant(type.parts[0]));
}

std::string shown_name(const Type& type) {
    return replace_all(replace_all(replace_all(readable(type), "outlined ", ""), "<::", "<"), " ::", " ");
}

/// "Tile_half_4" for `Tile<__half, 4>`.
std::string words_for(const Type& type, const Declarations& declarations) {
    if (type.kind != Type::Kind::Declared) {
        return shown_name(type);
    }
    const Declaration& found = declarations.at(type.name);
    std::string words(split(found.name, "::").back());
    for (const Type& argument : found.template_arguments.value_or(std::vector<Type>())) {
        const std::string more = words_for(argument, declarations);
        words += "_" + more.substr(std::min(more.find_first_not_of('_'), more.size()));
    }
    return words;
}

} // namespace

std::string claim_python_name(const std::string& name, std::set<std::string>& taken) {
    static const std::vector<std::string_view> reserved =
        split("False None True and as assert async await break class continue def del elif else except finally for "
              "from global if import in is lambda mro nonlocal not or pass raise return try while with yield",
              " ");
    std::string free = identifier_from(name);
    // Python keeps `__this__` and `_this_` for itself, and hides `__this` inside a class.
    if (free.starts_with("__") || (free.starts_with('_') && free.ends_with('_'))) {
        free.insert(0, "x");
    }
    while (contains(reserved, free) || !taken.insert(free).second) {
        free += '_';
    }
    return free;
}

std::size_t PythonTypes::add(const Type& type) {
    const Type plain = unqualified(type);
    const std::string key = readable(plain);
    if (const auto known = places_.find(key); known != places_.end()) {
        return known->second;
    }
    // A typedef of a struct is the same class.
    if (plain.kind == Type::Kind::Alias && underlying(plain).kind == Type::Kind::Declared) {
        return add(underlying(plain));
    }
    Json described{{"name", shown_name(plain)}};
    described.update(describe(underlying(plain)));
    table_.push_back(std::move(described));
    return places_[key] = table_.size() - 1;
}

std::vector<std::string> PythonTypes::names_of(const Type& type) {
    const Type& plain = underlying(type);
    std::set<std::string> names{shown_name(type), shown_name(plain)};
    const TypeFacts facts(declarations_);
    if (facts.size(plain) != 0 && plain == unqualified(plain)) {
        const std::size_t place = add(type);
        if (table_[place].contains("class")) {
            names.insert(table_[place]["class"].get<std::string>());
        } else if (const std::optional<Scalar> number = facts.scalar(plain); number && number->size <= 8) {
            names.emplace(number->dtype);
        } else if (std::string complex = facts.complex_dtype(plain); !complex.empty()) {
            names.insert(std::move(complex));
        }
    }
    return {names.begin(), names.end()};
}

PythonTypes::Json PythonTypes::describe(const Type& type) {
    const TypeFacts facts(declarations_);
    const std::size_t size = facts.size(type);
    if (const Type* element = memory_element(type, declarations_)) {
        return describe_memory(type.kind == Type::Kind::Pointer ? "pointer" : "span", size, *element);
    }
    if (const std::optional<Type> array = facts.as_array(type)) {
        Json described{{"kind", "array"}, {"size", size}, {"element", add(array->parts[0])}, {"count", array->extent}};
        if (!facts.complex_dtype(type).empty()) {
            described["is_complex"] = true;
        }
        return described;
    }
    if (type.kind == Type::Kind::Declared) {
        return describe_declared(type);
    }
    // What is left with no scalar is the address of a function.
    return {{"kind", facts.scalar(type).value_or(Scalar{"uint", size, ""}).kind}, {"size", size}};
}

PythonTypes::Json PythonTypes::describe_declared(const Type& type) {
    const TypeFacts facts(declarations_);
    const Declaration& found = declarations_.at(type.name);
    const std::optional<Scalar> number = facts.scalar(type);
    Json described{{"kind", number ? number->kind : "bytes"}, {"size", found.record.size}};
    std::set<std::string> members;
    if (const std::optional<ArrayView> view = as_array_view(found, declarations_)) {
        described["view"] = describe_view(*view);
        return described;
    }
    if (number && is_enum(found) && !is_from_library(found)) {
        described["kind"] = number->kind == "int" ? "int" : "uint";
        described["class"] = class_name(type);
        described["enumerators"] = Json::object();
        for (const auto& [name, value] : found.enumerators) {
            described["enumerators"][claim_python_name(name, members)] = value;
        }
    }
    const std::vector<OwnedField> fields = facts.fields(found);
    if (!number && (found.kind == Declaration::Kind::Struct || !fields.empty())) {
        described["kind"] = "struct";
        described["class"] = class_name(type);
        described["fields"] = Json::array();
        for (const auto& [field, bit_offset, owner] : fields) {
            const Type& field_type = TypeFacts::type_of(*field);
            if (field_type != Type{} && field->size != 0) {
                described["fields"].push_back({{"name", claim_python_name(field->name, members)},
                                               {"type", add(field_type)},
                                               {"bit_offset", bit_offset},
                                               {"bit_width", field->bit_width.value_or(0)},
                                               {"default", default_numbers(*field, *owner, found)}});
            }
        }
    }
    return described;
}

PythonTypes::Json PythonTypes::describe_view(const ArrayView& view) {
    constexpr std::array orders{"strided", "row_major", "column_major"};
    Json extents = Json::array();
    for (const std::optional<std::size_t>& extent : view.extents) {
        extents.push_back(extent ? Json(*extent) : Json());
    }
    const std::size_t pointer = add(view.pointer);
    const std::size_t index = add(view.index);
    return {{"pointer", pointer},
            {"index", index},
            {"extents", std::move(extents)},
            {"order", orders.at(static_cast<std::size_t>(view.order))}};
}

PythonTypes::Json PythonTypes::describe_memory(const char* kind, std::size_t size, const Type& element) {
    const TypeFacts facts(declarations_);
    const Type& plain = underlying(element);
    const std::size_t element_size = facts.size(plain);
    const std::string_view dtype = facts.dtype(plain);
    const bool is_number = facts.scalar(plain).has_value();

    // No dtype at all stands for any.
    std::vector<std::string> dtypes;
    const std::string complex = facts.complex_dtype(plain);
    if (!complex.empty()) {
        dtypes.push_back(complex);
    }
    if (!dtype.empty()) {
        dtypes.emplace_back(dtype);
    }
    if (plain.kind == Type::Kind::Pointer) {
        dtypes.emplace_back("int64");
    } else if (!is_number && complex.empty() && (dtype == "float32" || dtype == "float64")) {
        dtypes.emplace_back(dtype == "float32" ? "complex64" : "complex128");
    }
    const bool takes_bytes = is_number ? plain.name == "char" : element_size != 0;
    if (takes_bytes && dtype != "uint8") {
        dtypes.emplace_back("uint8");
    }
    Json described{{"kind", kind},
                   {"size", size},
                   {"writes", !is_constant(element)},
                   {"dtypes", dtypes},
                   {"element_size", std::max<std::size_t>(element_size, 1)},
                   {"element_alignment", facts.alignment(plain)}};
    if (plain.kind == Type::Kind::Pointer && memory_element(plain, declarations_) != nullptr) {
        described["table_of"] = add(plain);
    }
    return described;
}

std::string PythonTypes::class_name(const Type& type) {
    const Declaration& found = declarations_.at(type.name);
    std::string name = words_for(type, declarations_);
    if (taken_.contains(name) && !found.scope.empty()) {
        name = found.scope.back() + "_" + name;
    }
    return claim_python_name(name, taken_);
}

} // namespace cubind::generator
