#pragma once

#include <cubind/bindings/facts.hpp>
#include <cubind/detail/foreign_tensor.hpp>

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <vector>

namespace cubind::python {

namespace nb = nanobind;

struct Type;

/// A struct's field, or a kernel's parameter.
struct Member {
    std::string name;
    /// The name again, interned.
    nb::object key;
    const Type* type = nullptr;

    std::size_t bit_offset = 0;
    /// 0 unless it is a bit-field.
    std::size_t bit_width = 0;
    /// The value that it gets if it is left out. A member of a union needs none.
    nb::object default_value{};
    bool is_required = false;
    /// For a parameter: what the kernel does through it.
    bindings::MemoryAccess access = bindings::MemoryAccess::Unknown;
    /// If that is known: the 8-byte words of the parameter that the kernel may write through.
    std::optional<std::vector<std::size_t>> written_words{};
};

/// What follows the pointer of a view, which is a `PackedTensorAccessor` or an `mdspan`: the extents that its type does
/// not fix, and then the strides if it has any.
struct ViewLayout {
    enum class Order : std::uint8_t { Strided, RowMajor, ColumnMajor };

    const Type* index = nullptr;
    /// One for each axis, which is set if the type fixes it.
    std::vector<std::optional<std::int64_t>> extents{};
    Order order = Order::Strided;
};

/// One entry of the table of types in `kernels.json`.
struct Type {
    enum class Kind : std::uint8_t { Bool, Int, UInt, Float, Bfloat, Pointer, Span, Array, Struct, View, Bytes };

    Kind kind = Kind::Bytes;
    /// As C++ spells it.
    std::string name;
    std::size_t size = 0;
    /// The class of a struct, or of an integer that is an enum.
    nb::object python_class{};
    std::vector<Member> fields{};

    /// Of an array, or of a pointer or a span whose elements are pointers. For a view it is the view's pointer.
    const Type* element = nullptr;
    /// For an array.
    std::size_t count = 0;
    bool is_complex = false;
    ViewLayout view{};

    /// For a pointer or a span: the arrays that it takes, the best dtype first. No dtype at all stands for any.
    std::vector<DlpackType> dtypes{};
    std::size_t element_size = 1;
    std::size_t element_alignment = 1;
    /// Whether its elements are const.
    bool is_const = true;
};

[[nodiscard]] inline bool is_instance(nb::handle value, nb::handle python_class) {
    return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(python_class.ptr())) != 0;
}

/// The size of what is known to be a tuple. Unlike `PyTuple_Size`, it costs no call.
[[nodiscard]] inline std::size_t tuple_size(nb::handle tuple) {
    return static_cast<std::size_t>(reinterpret_cast<PyVarObject*>(tuple.ptr())->ob_size);
}

/// The index must be in range.
[[nodiscard]] inline nb::handle tuple_item(nb::handle tuple, std::size_t index) {
    return PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(index));
}

/// The place of the member that a Python string names, or the count of the members.
[[nodiscard]] inline std::size_t place_of(const std::vector<Member>& members, nb::handle key) {
    for (const bool by_text : {false, true}) {
        for (std::size_t i = 0; i < members.size(); ++i) {
            if (by_text ? members[i].key.equal(key) : members[i].key.is(key)) {
                return i;
            }
        }
    }
    return members.size();
}

/// The Python classes and functions that the extension uses. They are set once, on import.
struct Hooks {
    nb::object launch_config;
    nb::object address;
    nb::object plain_number;
    nb::object describe_framework;
    nb::object borrow;
    nb::object export_for;
    nb::object current_device;
    nb::object describe_stream;
    nb::object error_for;
    nb::object output;
    nb::object strided;
    nb::object needs_python;
    nb::object is_jax_tracing;
    nb::object call_indirectly;
    nb::object run_for_xla;
};

/// Never destroyed, since the interpreter is gone by then.
[[nodiscard]] inline Hooks& hooks() {
    static auto* const all = new Hooks;
    return *all;
}

} // namespace cubind::python
