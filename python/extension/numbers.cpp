#include "numbers.hpp"

#include <cubind/bindings/number.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>

namespace cubind::python {
namespace {

bool write_integer(const Type& type, std::size_t bits, nb::handle number, void* bytes) {
    const bool is_signed = type.kind == Type::Kind::Int;
    int overflow = 0;
    const __int128_t small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    auto value = static_cast<__uint128_t>(small);
    if (overflow == 0) {
        const __int128_t beyond = small >> (std::min<std::size_t>(bits, 127) - (is_signed ? 1 : 0));
        if (beyond != 0 && !(is_signed && beyond == -1)) {
            return false;
        }
    } else {
        const nb::object beyond = number >> nb::int_(bits - (is_signed ? 1 : 0));
        if (!beyond.equal(nb::int_(0)) && !(is_signed && beyond.equal(nb::int_(-1)))) {
            return false;
        }
        value = static_cast<__uint128_t>(PyLong_AsUnsignedLongLongMask((number >> nb::int_(64)).ptr())) << 64U |
                PyLong_AsUnsignedLongLongMask(number.ptr());
    }
    std::memcpy(bytes, &value, type.size);
    return true;
}

template <class T>
bool write_floating(nb::handle number, void* bytes) {
    const bool is_integer = PyLong_Check(number.ptr());
    const double value = is_integer ? PyLong_AsDouble(number.ptr()) : PyFloat_AsDouble(number.ptr());
    if (value == -1 && PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        return false;
    }
    if (!detail::fits<T>(value)) {
        return false;
    }
    const auto held = static_cast<T>(value);
    using Wide = std::conditional_t<detail::is_half_type<T>, float, T>;
    // Python compares an integer with a floating number exactly, however large they are.
    if (is_integer && !number.equal(nb::float_(static_cast<double>(static_cast<Wide>(held))))) {
        return false;
    }
    std::memcpy(bytes, &held, sizeof held);
    return true;
}

} // namespace

nb::object as_number(nb::handle object) {
    if (PyFloat_CheckExact(object.ptr()) || PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr())) {
        return nb::borrow(object);
    }
    nb::object number = hooks().plain_number(object);
    return number.is_none() ? nb::object() : std::move(number);
}

bool is_number_for(const Type& type, nb::handle number) {
    if (type.kind == Type::Kind::Bool) {
        return PyBool_Check(number.ptr());
    }
    return PyLong_Check(number.ptr()) || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bfloat;
}

bool write_number(const Type& type, std::size_t bits, nb::handle number, void* bytes) {
    switch (type.kind) {
    case Type::Kind::Bfloat:
        return write_floating<__nv_bfloat16>(number, bytes);
    case Type::Kind::Float:
        if (type.size == sizeof(float)) {
            return write_floating<float>(number, bytes);
        }
        return type.size == sizeof(double) ? write_floating<double>(number, bytes)
                                           : write_floating<__half>(number, bytes);
    default:
        return write_integer(type, bits, number, bytes);
    }
}

} // namespace cubind::python
