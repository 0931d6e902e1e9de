#include "encoder.hpp"

#include "core/text.hpp"
#include "numbers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace cubind::python {
namespace {

using detail::concat;
using Kind = Type::Kind;

/// Null unless the value is of a class that the number or enum takes.
nb::object number_for(const Type& type, nb::handle value) {
    if (type.python_class) {
        return is_instance(value, type.python_class) ? nb::borrow(value) : nb::object();
    }
    nb::object number = as_number(value);
    return number && is_number_for(type, number) ? std::move(number) : nb::object();
}

/// As in C++, a whole number is an `int` before it is anything else, and any other a `double`.
unsigned number_distance(const Type& type, nb::handle number) {
    if (type.python_class || type.kind == Kind::Bool) {
        return 0;
    }
    const bool is_floating = type.kind == Kind::Float || type.kind == Kind::Bfloat;
    if (is_floating) {
        return (PyFloat_Check(number.ptr()) ? 0U : 6U) + (type.size == 8 ? 0U : (type.size == 4 ? 1U : 2U));
    }
    const unsigned by_size = type.size == 4 ? 0 : (type.size == 8 ? 2 : 4);
    return (PyLong_CheckExact(number.ptr()) ? 0U : 1U) + by_size + (type.kind == Kind::UInt ? 1U : 0U);
}

std::string shown(nb::handle number) {
    // Python refuses to print an integer of thousands of digits.
    const bool is_long = PyLong_Check(number.ptr()) && nb::cast<std::size_t>(number.attr("bit_length")()) > 256;
    return is_long ? "so large a number" : nb::repr(number).c_str();
}

} // namespace

std::string Path::text() const {
    const std::string start = outer != nullptr ? outer->text() : "";
    return name == nullptr ? concat(start, "[", index, "]") : concat(start, outer != nullptr ? "." : "", *name);
}

std::string describe(nb::handle value) {
    if (value.is_none()) {
        return "None";
    }
    if (nb::isinstance<Buffer>(value)) {
        return "an array";
    }
    const std::string type = nb::inst_name(value).c_str();
    const bool is_plain = PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr());
    return is_plain ? concat("the ", type, " ", shown(value)) : concat("a value of type ", type);
}

std::string names_of(const std::vector<Member>& members) {
    std::vector<std::string> names;
    names.reserve(members.size());
    for (const Member& member : members) {
        names.push_back(member.name);
    }
    return detail::join(names);
}

void Encoder::refuse(const Type& type, const Path& path, const std::string& rest) const {
    detail::fail(ErrorCode::ArgumentMismatch, "cannot ", action_, ": ", noun_, " '", path.text(), "' is ", type.name,
                 ", ", rest);
}

void Encoder::refuse_class(const Type& type, const Path& path, nb::handle value, std::string_view wanted) const {
    refuse(type, path, concat("and was given ", describe(value), "; pass ", wanted));
}

void Encoder::write(const Type& type, nb::handle value, std::byte* bytes, const Path& path) {
    switch (type.kind) {
    case Kind::Pointer:
    case Kind::Span: {
        detail::Use use;
        write_memory(type, value, bytes, path, use);
        break;
    }
    case Kind::Array:
        write_array(type, value, bytes, path);
        break;
    case Kind::Struct:
        write_struct(type, value, bytes, path);
        break;
    case Kind::View:
        write_view(type, value, bytes, path);
        break;
    case Kind::Bytes:
        write_bytes(type, value, bytes, path);
        // A tensor map, for one, holds an address.
        arrays_.has_raw_pointers = true;
        break;
    default:
        write_scalar(type, type.size * 8, value, bytes, path);
    }
}

void Encoder::write_parameter(const Member& parameter, std::size_t index, nb::handle value, std::byte* bytes,
                              detail::Use& use, std::pmr::vector<detail::FieldUse>& fields) {
    parameter_ = {&parameter, index, bytes, &fields};
    if (const Type& type = *parameter.type; type.kind == Kind::Pointer || type.kind == Kind::Span) {
        write_memory(type, value, bytes, {nullptr, &parameter.name}, use);
    } else {
        write(type, value, bytes, {nullptr, &parameter.name});
    }
}

void Encoder::write_scalar(const Type& type, std::size_t bits, nb::handle value, std::byte* bytes, const Path& path) {
    const nb::object number = number_for(type, value);
    const bool is_integer = type.kind == Kind::Int || type.kind == Kind::UInt;
    if (!number && type.python_class) {
        refuse_class(type, path, value, concat("a member of ", nb::type_name(type.python_class).c_str()));
    }
    if (!number) {
        refuse_class(type, path, value, is_integer ? "an int" : (type.kind == Kind::Bool ? "a bool" : "a number"));
    }
    if (!write_number(type, bits, number, bytes)) {
        refuse(type, path,
               concat("which cannot hold ", shown(number), bits < type.size * 8 ? concat(" in ", bits, " bits") : "",
                      !is_integer && PyLong_Check(number.ptr()) ? " exactly" : ""));
    }
}

void Encoder::write_array(const Type& type, nb::handle value, std::byte* bytes, const Path& path) {
    if (type.is_complex && PyComplex_Check(value.ptr())) {
        write_array(type, nb::make_tuple(value.attr("real"), value.attr("imag")), bytes, path);
        return;
    }
    if (!is_list_or_tuple(value)) {
        refuse_class(type, path, value,
                     concat(type.is_complex ? "a complex, or " : "", "a list or tuple of ", type.count));
    }
    const nb::tuple items(value);
    if (items.size() != type.count) {
        refuse(type, path, concat("which has ", type.count, " elements, and was given ", items.size()));
    }
    for (std::size_t i = 0; i < type.count; ++i) {
        write(*type.element, items[i], bytes + i * type.element->size, {&path, nullptr, i});
    }
}

void Encoder::write_struct(const Type& type, nb::handle value, std::byte* bytes, const Path& path) {
    if (PyTuple_Check(value.ptr())) {
        if (nb::len(value) != type.fields.size()) {
            refuse(type, path, concat("whose fields are ", names_of(type.fields), ", and was given ", nb::len(value)));
        }
        for (std::size_t i = 0; i < type.fields.size(); ++i) {
            write_field(type.fields[i], value[i], bytes, path);
        }
        return;
    }
    const bool is_own = is_instance(value, type.python_class);
    if (!is_own && !PyDict_Check(value.ptr())) {
        refuse_class(type, path, value, concat("a ", nb::type_name(type.python_class).c_str(), ", a dict or a tuple"));
    }
    const auto fields = is_own ? nb::borrow<nb::dict>(value.attr("__dict__")) : nb::borrow<nb::dict>(value);
    // Defaults go first, since they may share a union with what was given.
    for (std::size_t i = 0; i < type.fields.size() && fields.size() < type.fields.size(); ++i) {
        const Member& field = type.fields[i];
        if (field.is_required && !fields.contains(field.key)) {
            refuse(*field.type, {&path, &field.name}, "whose default value is not known, and was given none");
        }
        if (field.default_value && !fields.contains(field.key)) {
            write_field(field, field.default_value, bytes, path);
        }
    }
    for (const auto& [key, item] : fields) {
        const std::size_t place = place_of(type.fields, key);
        if (place == type.fields.size()) {
            refuse(type, path,
                   concat("which has no field ", nb::repr(key).c_str(), "; it has ", names_of(type.fields)));
        }
        write_field(type.fields[place], item, bytes, path);
    }
}

void Encoder::write_field(const Member& field, nb::handle value, std::byte* bytes, const Path& outer) {
    const Path path{&outer, &field.name};
    if (field.bit_width == 0) {
        write(*field.type, value, bytes + field.bit_offset / 8, path);
        return;
    }
    std::array<std::byte, sizeof(__int128_t)> whole{};
    const std::size_t width = std::min(field.bit_width, field.type->size * 8);
    write_scalar(*field.type, width, value, whole.data(), path);
    for (std::size_t from = 0, to = field.bit_offset; from < width; ++from, ++to) {
        const std::byte bit = whole.at(from / 8) >> (from % 8) & std::byte{1};
        bytes[to / 8] = (bytes[to / 8] & ~(std::byte{1} << (to % 8))) | bit << (to % 8);
    }
}

void Encoder::write_bytes(const Type& type, nb::handle value, std::byte* bytes, const Path& path) {
    if (PyObject_CheckBuffer(value.ptr()) == 0) {
        refuse_class(type, path, value, concat("its ", type.size, " bytes"));
    }
    const nb::bytes given(value);
    if (given.size() != type.size) {
        refuse(type, path, concat("which has ", type.size, " bytes, and was given ", given.size()));
    }
    std::memcpy(bytes, given.c_str(), type.size);
}

std::optional<unsigned> Encoder::distance(const Member& parameter, nb::handle value) {
    const Type& type = *parameter.type;
    const Path path{nullptr, &parameter.name};
    parameter_.member = &parameter;
    const auto only_if = [](bool fits, unsigned distance) { return fits ? std::optional(distance) : std::nullopt; };
    switch (type.kind) {
    case Kind::Pointer:
    case Kind::Span:
    case Kind::View:
        return memory_distance(type, value, path);
    case Kind::Array:
        if (type.is_complex && PyComplex_Check(value.ptr())) {
            return type.element->size == sizeof(double) ? 0 : 1;
        }
        return only_if(is_list_or_tuple(value) && nb::len(value) == type.count, 0);
    case Kind::Struct:
        if (PyTuple_Check(value.ptr())) {
            return only_if(nb::len(value) == type.fields.size(), 1);
        }
        return only_if(is_instance(value, type.python_class) || PyDict_Check(value.ptr()), 0);
    case Kind::Bytes:
        return only_if(is_bytes(value), 0);
    default: {
        const nb::object number = number_for(type, value);
        __int128_t unused = 0;
        const bool fits = number && write_number(type, type.size * 8, number, &unused);
        return fits ? std::optional(number_distance(type, number)) : std::nullopt;
    }
    }
}

} // namespace cubind::python
