#include "allowed_races.hpp"

#include "arrays.hpp"
#include "core/text.hpp"
#include "encoder.hpp"

#include <cubind/allow_races.hpp>

namespace cubind::python {
namespace {

/// Allows races on all that an array spans, until `end`.
class ArrayAllowance {
public:
    explicit ArrayAllowance(nb::handle object) {
        Arrays arrays(*std::pmr::get_default_resource());
        Array* array = arrays.borrow(object);
        if (array == nullptr) {
            detail::fail(ErrorCode::ArgumentMismatch, "allow_races takes arrays, and was given ", describe(object));
        }
        arrays.read_shape(*array);
        const dlpack::Tensor& tensor = array->tensor;
        // In elements, from the first one.
        std::int64_t lowest = 0;
        std::int64_t highest = 0;
        std::int64_t count = 1;
        for (int axis = tensor.rank - 1; axis >= 0; --axis) {
            const std::int64_t reach =
                (tensor.shape[axis] - 1) * (tensor.strides != nullptr ? tensor.strides[axis] : count);
            (reach < 0 ? lowest : highest) += reach;
            count *= tensor.shape[axis];
        }
        const auto size = static_cast<std::int64_t>(array->element_bits() / 8);
        allowed_ = AllowRaces(reinterpret_cast<const char*>(array->address()) + lowest * size,
                              static_cast<std::size_t>(count != 0 ? (highest - lowest + 1) * size : 0));
    }

    void end() noexcept { allowed_ = {}; }

private:
    AllowRaces allowed_;
};

} // namespace

void define_allowed_races(nb::module_& core) {
    nb::class_<ArrayAllowance>(core, "AllowRaces")
        .def(nb::init<nb::handle>(), nb::arg().none())
        .def("end", &ArrayAllowance::end);
}

} // namespace cubind::python
