#include "torch.hpp"

#include "core/text.hpp"

#include <nanobind/stl/vector.h>

#include <dlfcn.h>

namespace cubind::python {

Torch::Torch(nb::handle described)
    : Framework(described), rules_(nb::borrow(described)),
      functions_(find_functions(nb::bytes(nb::object(described.attr("library"))).c_str())),
      tracing_keys_(nb::cast<std::vector<std::uint16_t>>(described.attr("tracing_keys"))),
      forward_ad_variables_(described.attr("forward_ad").attr("__dict__")),
      exchange_(exchange_of(described.attr("array_class"))) {}

std::optional<Torch::Functions> Torch::find_functions(const char* library) {
    void* const loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    const auto find = [&]<class Function>(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(dlsym(loaded, name));
        return function != nullptr;
    };
    Functions found{};
    const bool has_all = loaded != nullptr &&
                         find(found.is_key_included, "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE") &&
                         find(found.is_grad_enabled, "_ZN3c108GradMode10is_enabledEv") &&
                         find(found.requires_grad, "_ZNK3c1010TensorImpl13requires_gradEv") &&
                         find(found.is_conj, "_ZN2at6native7is_conjERKNS_6TensorE") &&
                         find(found.is_neg, "_ZN2at6native6is_negERKNS_6TensorE") &&
                         find(found.is_inference, "_ZN2at6native12is_inferenceERKNS_6TensorE") &&
                         find(found.bump_version, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
    if (!has_all) {
        return std::nullopt;
    }
    find(found.view, "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor");
    return found;
}

void Torch::find_native_offset(nb::handle tensor) {
    // It follows the object's header, after a flag in releases before 2.10. `_cdata` tells what it must hold.
    const auto impl = nb::cast<std::uintptr_t>(tensor.attr("_cdata"));
    for (const std::size_t offset : {sizeof(PyObject), sizeof(PyObject) + sizeof(void*)}) {
        if (reinterpret_cast<std::uintptr_t>(native_at(tensor, offset)->impl) == impl) {
            native_offset_ = offset;
            return;
        }
    }
    functions_.reset();
}

bool Torch::may_have_tangents() const {
    return PyDict_GetItemWithError(forward_ad_variables_.ptr(), level_name_.ptr()) != no_level_.ptr();
}

std::string Torch::tracer() const {
    return may_be_traced() ? nb::str(rules_.attr("tracer")()).c_str() : "";
}

void Torch::check(nb::handle tensor, bool may_have_tangent) {
    const NativeTensor* own = native(tensor);
    if (own != nullptr && functions_ && !functions_->is_conj(*own) && !functions_->is_neg(*own) &&
        !(functions_->requires_grad(own->impl) && functions_->is_grad_enabled()) && !may_have_tangent) {
        return;
    }
    if (const nb::object reason = rules_.attr("refusal")(tensor); !reason.is_none()) {
        detail::fail(ErrorCode::Unsupported, nb::str(reason).c_str());
    }
}

bool Torch::view(nb::handle tensor, dlpack::Tensor& elements) {
    const NativeTensor* own = native(tensor);
    if (own == nullptr || !functions_ || functions_->view == nullptr) {
        return false;
    }
    try {
        functions_->view(*own, &elements);
        return true;
    } catch (const std::exception&) {
        // The table fails in the same way, and makes a Python error of it.
        return false;
    }
}

void Torch::note_write(nb::handle tensor) {
    const NativeTensor* own = native(tensor);
    if (own == nullptr || !functions_) {
        rules_.attr("note_write")(tensor);
    } else if (!functions_->is_inference(*own)) {
        functions_->bump_version(*own);
    }
}

std::optional<CUstream_st*> Torch::current_stream(int device) {
    if (has_used_gpu_ && exchange_ != nullptr) {
        return current_stream_of(*exchange_, device);
    }
    const nb::object handle = ask_for_stream(device);
    has_used_gpu_ = !handle.is_none();
    return has_used_gpu_ ? std::optional(stream_from(handle)) : std::nullopt;
}

nb::object Torch::export_capsule(nb::handle tensor) const {
    return rules_.attr("export")(tensor);
}

} // namespace cubind::python
