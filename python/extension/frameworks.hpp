#pragma once

// The frameworks that have a current stream. The extension imports neither, and uses them once the program has.

#include "dlpack.hpp"
#include "types.hpp"

#include <cubind/stream.hpp>

namespace cubind::python {

/// A stream's handle, with null for the legacy stream, which is also spelled 1.
[[nodiscard]] CUstream_st* plain_stream(void* handle);
/// The same from a Python integer.
[[nodiscard]] CUstream_st* stream_from(nb::handle number);

/// The exchange table of a type of arrays, or null.
[[nodiscard]] const dlpack::Exchange* exchange_of(nb::handle type);
[[nodiscard]] CUstream_st* current_stream_of(const dlpack::Exchange& exchange, int device);

/// Calls a method that takes no arguments.
[[nodiscard]] nb::object call_method(nb::handle name, nb::handle object);

/// `name` is interned.
[[nodiscard]] bool is_imported(nb::handle name);

/// Whether a transformation of JAX's, such as `jax.jit`, is tracing this thread.
[[nodiscard]] bool is_jax_tracing();

/// A string that Python looks up by its address.
[[nodiscard]] inline nb::object interned(const char* text) {
    return nb::steal(PyUnicode_InternFromString(text));
}

/// Null until the program has imported the framework. It is never destroyed, since the interpreter is gone by then.
template <class Known>
inline Known* known_framework = nullptr;

template <class Known>
[[nodiscard]] Known* imported() {
    if (known_framework<Known> == nullptr) {
        static PyObject* const name = interned(Known::module_name).release().ptr();
        if (is_imported(name)) {
            const nb::object described = hooks().describe_framework(nb::handle(name));
            known_framework<Known> = described.is_none() ? nullptr : new Known(described);
        }
    }
    return known_framework<Known>;
}

class Framework {
public:
    /// Takes what `describe_framework` in `_frameworks.py` gives.
    explicit Framework(nb::handle described)
        : array_class_(described.attr("array_class")), current_stream_(described.attr("current_stream")) {}

    [[nodiscard]] bool owns(nb::handle object) const { return is_instance(object, array_class_); }
    [[nodiscard]] bool is_own_class(nb::handle object) const { return object.type().is(array_class_); }

protected:
    [[nodiscard]] nb::object ask_for_stream(int device) const { return current_stream_(device); }

private:
    nb::object array_class_;
    nb::object current_stream_;
};

class CuPy : public Framework {
public:
    static constexpr const char* module_name = "cupy";
    explicit CuPy(nb::handle described) : Framework(described), has_captured_(described.attr("has_captured")) {}

    /// False if CuPy is certainly not capturing a graph.
    [[nodiscard]] bool may_be_capturing() const { return PySet_Size(has_captured_.ptr()) != 0; }
    [[nodiscard]] CUstream_st* current_stream(int device) const;
    /// It orders no stream.
    [[nodiscard]] nb::object export_capsule(nb::handle array) const;

    /// Reads all but the shape of a contiguous array from its attributes, which costs a quarter of what a capsule does.
    /// Returns the number of its elements, or 0 if the capsule is needed.
    [[nodiscard]] std::size_t view(nb::handle array, dlpack::Tensor& elements) const;
    /// Lets `view` read later arrays of the same dtype.
    void learn_dtype(nb::handle array, DlpackType type);

private:
    nb::object has_captured_;
    std::vector<std::pair<nb::object, DlpackType>> dtypes_;
    nb::object dtype_ = interned("dtype");
    nb::object is_contiguous_ = interned("_c_contiguous");
    nb::object size_ = interned("size");
    nb::object data_ = interned("data");
    nb::object device_id_ = interned("device_id");
    nb::object ptr_ = interned("ptr");
    nb::object dlpack_ = interned("__dlpack__");
    nb::object keywords_ = nb::make_tuple(interned("stream"));
    nb::object no_stream_ = nb::int_(-1);
};

} // namespace cubind::python
