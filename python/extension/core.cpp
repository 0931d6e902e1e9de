// The module `cubind._core`, which `_core.pyi` describes.

#include "allowed_races.hpp"
#include "driver/driver.hpp"
#include "kept_arrays.hpp"
#include "kernel_resources.hpp"
#include "launcher.hpp"
#include "tuning.hpp"
#include "xla.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>

#include <array>

namespace cubind::python {
namespace {

void set_python_error(const Error& error) {
    static const std::map<ErrorCode, const char*> kinds{{ErrorCode::ArgumentMismatch, "argument"},
                                                        {ErrorCode::InvalidLaunch, "launch"},
                                                        {ErrorCode::OutOfBounds, "bounds"},
                                                        {ErrorCode::Race, "race"},
                                                        {ErrorCode::NotFinite, "not finite"}};
    const auto kind = kinds.find(error.code());
    const nb::object python_class = hooks().error_for(kind != kinds.end() ? kind->second : "");
    // A path in a message need not be UTF-8.
    const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
    PyErr_SetObject(python_class.ptr(), message.ptr());
}

/// A slot, since a method would pack the arguments a second time.
PyObject* call_launcher(PyObject* self, PyObject* arguments, PyObject* keywords) noexcept {
    try {
        if (!nb::inst_ready(self)) {
            throw std::logic_error("this kernel was not made by cubind");
        }
        return nb::inst_ptr<Launcher>(self)->call(self, arguments, keywords).release().ptr();
    } catch (const Error& error) {
        set_python_error(error);
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
}

/// Whether any code in this process has initialised the driver. Asking does not initialise it.
bool has_driver_started() {
    if (detail::process().driver.load() != nullptr) {
        return true;
    }
    const std::unique_ptr<void, int (*)(void*)> library(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), dlclose);
    const auto count_devices =
        reinterpret_cast<PFN_cuDeviceGetCount_v2000>(library ? dlsym(library.get(), "cuDeviceGetCount") : nullptr);
    int count = 0;
    return count_devices != nullptr && count_devices(&count) == CUDA_SUCCESS;
}

/// Asks the driver, since a context would cost memory on each device.
std::vector<int> capabilities() {
    std::vector<int> found;
    for (int ordinal = 0; ordinal < Context::device_count(); ++ordinal) {
        const auto attribute = [&](CUdevice_attribute which) {
            CUdevice device = 0;
            int value = 0;
            detail::check(detail::driver().device_get(&device, ordinal), "find device ", ordinal);
            detail::check(detail::driver().device_get_attribute(&value, which, device), "describe device ", ordinal);
            return value;
        };
        found.push_back(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    }
    return found;
}

/// Null for `None`.
nb::handle dict_or_null(nb::handle keywords) {
    return keywords.is_none() ? nb::handle() : nb::handle(nb::cast<nb::dict>(keywords));
}

void define_calls(nb::module_& core) {
    static std::array<PyType_Slot, 2> slots{{{Py_tp_call, reinterpret_cast<void*>(call_launcher)}, {0, nullptr}}};
    nb::class_<Launcher>(core, "Launcher", nb::type_slots(slots.data()))
        .def(nb::init<Module&, std::string, const std::vector<std::size_t>&>())
        .def(
            "_launch",
            [](const Launcher& self, const nb::tuple& arguments, nb::handle keywords, bool has_new_arrays) {
                return self.launch(arguments, dict_or_null(keywords), has_new_arrays);
            },
            nb::arg(), nb::arg().none(), nb::arg())
        .def("_rehearse", [](const Launcher& self, const nb::tuple& arguments,
                             const nb::dict& keywords) { return self.rehearse(arguments, keywords); })
        .def("_only", &Launcher::only);

    nb::class_<Buffer>(core, "Buffer")
        .def(nb::init<std::uint8_t, std::uint8_t, std::vector<std::int64_t>, std::uintptr_t, int>())
        .def_rw("refusal", &Buffer::refusal)
        .def_rw("is_read_only", &Buffer::is_read_only)
        .def_ro("is_written", &Buffer::is_written);

    core.def("show_call", [](const nb::type_object& kernel_class, nb::handle function) {
        // Assigning it would also replace the class's slot, and every launch would then go through Python.
        PyObject* const members = PyObject_GenericGetDict(kernel_class.ptr(), nullptr);
        if (members == nullptr) {
            throw nb::python_error();
        }
        nb::steal(members)["__call__"] = function;
        PyType_Modified(reinterpret_cast<PyTypeObject*>(kernel_class.ptr()));
    });
    core.def("may_torch_be_traced", [] {
        const Torch* torch = imported<Torch>();
        return torch == nullptr || torch->may_be_traced();
    });
    core.def("xla_handler", [] { return nb::capsule(xla_handler()); });
}

void define_core(nb::module_& core) {
    // Modules, and the classes that they hold, are kept for good.
    nb::set_leak_warnings(false);
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Error& error) {
            set_python_error(error);
        }
    });

    core.attr("version") = CUBIND_VERSION;
    core.def("forget_frameworks", [] {
        delete std::exchange(known_framework<Torch>, nullptr);
        delete std::exchange(known_framework<CuPy>, nullptr);
    });
    core.def("has_driver_started", has_driver_started);
    core.def("capabilities", capabilities);
    core.def("set_hooks", [](const nb::kwargs& given) {
        hooks() = {
            given["launch_config"],  given["address"],         given["plain_number"],   given["describe_framework"],
            given["borrow"],         given["export"],          given["current_device"], given["describe_stream"],
            given["error_for"],      given["output"],          given["strided"],        given["needs_python"],
            given["is_jax_tracing"], given["call_indirectly"], given["run_for_xla"]};
    });
    core.def("synchronize", [](int device) {
        const Context& context = context_on(device);
        {
            const nb::gil_scoped_release release;
            context.synchronize();
        }
        release_all_finished_arrays();
    });

    define_kernel_resources(core);
    define_tuning(core);

    nb::class_<Module>(core, "Module")
        .def_static(
            "create", [](const nb::dict& description) { return new Module(description); }, nb::rv_policy::reference)
        .def("read", &Module::read, nb::arg(), nb::arg().none())
        .def("write", &Module::write, nb::arg(), nb::arg().none(), nb::arg().none());

    define_allowed_races(core);
    define_calls(core);
}

} // namespace
} // namespace cubind::python

NB_MODULE(_core, core) {
    cubind::python::define_core(core);
}
