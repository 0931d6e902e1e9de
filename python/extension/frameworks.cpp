#include "frameworks.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>

namespace cubind::python {

CUstream_st* plain_stream(void* handle) {
    return handle == CU_STREAM_LEGACY ? nullptr : static_cast<CUstream_st*>(handle);
}

CUstream_st* stream_from(nb::handle number) {
    return plain_stream(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(number)));
}

const dlpack::Exchange* exchange_of(nb::handle type) {
    constexpr const char* capsule_name = "dlpack_exchange_api";
    const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
    const dlpack::Exchange* exchange = nullptr;
    if (PyCapsule_IsValid(capsule.ptr(), capsule_name) != 0) {
        exchange = static_cast<const dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
    }
    while (exchange != nullptr && exchange->version.major != dlpack::major_version) {
        exchange = exchange->earlier;
    }
    return exchange != nullptr && exchange->view != nullptr ? exchange : nullptr;
}

CUstream_st* current_stream_of(const dlpack::Exchange& exchange, int device) {
    void* stream = nullptr;
    if (exchange.current_stream(dlpack::cuda_device, device, &stream) != 0) {
        throw nb::python_error();
    }
    return plain_stream(stream);
}

nb::object call_method(nb::handle name, nb::handle object) {
    PyObject* result = PyObject_CallMethodObjArgs(object.ptr(), name.ptr(), nullptr);
    if (result == nullptr) {
        throw nb::python_error();
    }
    return nb::steal(result);
}

bool is_imported(nb::handle name) {
    static PyObject* const modules = nb::borrow(PyImport_GetModuleDict()).release().ptr();
    return PyDict_GetItemWithError(modules, name.ptr()) != nullptr;
}

bool is_jax_tracing() {
    static PyObject* const name = interned("jax").release().ptr();
    return is_imported(name) && nb::cast<bool>(hooks().is_jax_tracing());
}

CUstream_st* CuPy::current_stream(int device) const {
    return stream_from(nb::getattr(ask_for_stream(device), ptr_));
}

nb::object CuPy::export_capsule(nb::handle array) const {
    const std::array arguments{array.ptr(), no_stream_.ptr()};
    PyObject* capsule = PyObject_VectorcallMethod(dlpack_.ptr(), arguments.data(), 1, keywords_.ptr());
    if (capsule == nullptr) {
        throw nb::python_error();
    }
    return nb::steal(capsule);
}

std::size_t CuPy::view(nb::handle array, dlpack::Tensor& elements) const {
    if (dtypes_.empty()) {
        return 0;
    }
    const nb::object dtype = nb::getattr(array, dtype_);
    const auto known = std::ranges::find_if(dtypes_, [&](const auto& each) { return each.first.is(dtype); });
    if (known == dtypes_.end() || !nb::getattr(array, is_contiguous_).is(Py_True)) {
        return 0;
    }
    const nb::object data = nb::getattr(array, data_);
    elements.data = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(nb::getattr(data, ptr_)));
    elements.device_type = dlpack::cuda_device;
    elements.device_id = nb::cast<int>(nb::getattr(data, device_id_));
    elements.type = known->second;
    return nb::cast<std::size_t>(nb::getattr(array, size_));
}

void CuPy::learn_dtype(nb::handle array, DlpackType type) {
    // Each of NumPy's own dtypes is one object. The limit is for a program that keeps making others.
    constexpr std::size_t most = 32;
    if (dtypes_.size() < most && nb::hasattr(array, is_contiguous_)) {
        nb::object dtype = nb::getattr(array, dtype_);
        if (std::ranges::none_of(dtypes_, [&](const auto& each) { return each.first.is(dtype); })) {
            dtypes_.emplace_back(std::move(dtype), type);
        }
    }
}

} // namespace cubind::python
