// The part of `Encoder` for types that take arrays: pointers, spans, tables of pointers and views.

#include "core/text.hpp"
#include "encoder.hpp"
#include "interop/foreign_tensor.hpp"

#include <algorithm>
#include <cstring>

namespace cubind::python {
namespace {

using detail::concat;
using Kind = Type::Kind;

const Type& pointer_of(const Type& type) {
    return type.kind == Kind::View ? *type.element : type; // NOLINT(bugprone-return-const-ref-from-parameter)
}

bool takes_dtype(const Type& pointer, DlpackType dtype) {
    return pointer.dtypes.empty() || std::ranges::find(pointer.dtypes, dtype) != pointer.dtypes.end();
}

bool is_strided(nb::handle value) {
    return value.type().is(hooks().strided);
}

std::span<const std::int64_t> shape_of(const dlpack::Tensor& tensor) {
    return {tensor.shape, static_cast<std::size_t>(tensor.rank)};
}

std::vector<std::int64_t> packed_strides(std::span<const std::int64_t> shape, bool is_column_major) {
    std::vector<std::int64_t> strides(shape.size());
    std::int64_t stride = 1;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        const std::size_t axis = is_column_major ? i : shape.size() - 1 - i;
        strides[axis] = stride;
        stride *= std::max<std::int64_t>(shape[axis], 1);
    }
    return strides;
}

std::vector<std::int64_t> strides_of(const dlpack::Tensor& tensor) {
    if (tensor.strides == nullptr) {
        return packed_strides(shape_of(tensor), false);
    }
    std::vector<std::int64_t> strides(tensor.strides, tensor.strides + tensor.rank);
    const std::int64_t size = std::max(tensor.type.bits * tensor.type.lanes / 8, 1);
    for (std::int64_t& stride : strides) {
        // CuPy divides a negative stride in bytes as if it had no sign. This undoes that, and changes no other.
        stride =
            static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * static_cast<std::uint64_t>(size)) / size;
    }
    return strides;
}

/// How many elements a tensor that is not empty reaches before its first one, and from that one on.
std::pair<std::size_t, std::size_t> elements_spanned(const dlpack::Tensor& tensor) {
    std::pair<std::size_t, std::size_t> spanned{0, 1};
    for (const std::int64_t* extent = tensor.shape; const std::int64_t stride : strides_of(tensor)) {
        (stride < 0 ? spanned.first : spanned.second) +=
            static_cast<std::size_t>(*extent++ - 1) * static_cast<std::size_t>(std::abs(stride));
    }
    return spanned;
}

std::string list_text(std::span<const std::int64_t> numbers) {
    std::vector<std::string> items;
    items.reserve(numbers.size());
    for (const std::int64_t number : numbers) {
        items.push_back(concat(number));
    }
    return concat("[", detail::join(items), "]");
}

/// What a view stores after its pointer. Throws `ArgumentMismatch`, with the reason alone.
std::vector<std::int64_t> view_numbers(const ViewLayout& view, const dlpack::Tensor& tensor) {
    const std::span<const std::int64_t> shape = shape_of(tensor);
    const std::vector<std::int64_t> strides = strides_of(tensor);
    const bool is_empty = std::ranges::count(shape, 0) != 0;
    const bool is_column_major = view.order == ViewLayout::Order::ColumnMajor;
    const std::vector<std::int64_t> needed =
        view.order == ViewLayout::Order::Strided || is_empty ? strides : packed_strides(shape, is_column_major);
    const auto refuse = [&](const auto&... reason) {
        detail::fail(ErrorCode::ArgumentMismatch, "shape ", list_text(shape), " with strides ", list_text(strides), " ",
                     reason...);
    };
    std::vector<std::int64_t> numbers;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::optional<std::int64_t> fixed = view.extents[axis];
        if (!fixed) {
            numbers.push_back(shape[axis]);
        } else if (*fixed != shape[axis]) {
            refuse("does not have ", *fixed, " elements along axis ", axis);
        }
        if (shape[axis] != 1 && strides[axis] != needed[axis]) {
            refuse("is not contiguous in ", is_column_major ? "column" : "row", "-major order");
        }
    }
    if (view.order == ViewLayout::Order::Strided) {
        numbers.insert(numbers.end(), strides.begin(), strides.end());
    }
    // The kernel computes offsets in the index type too.
    const bool is_signed = view.index->kind == Kind::Int;
    const std::size_t bits = std::min<std::size_t>(view.index->size * 8 - (is_signed ? 1 : 0), 63);
    const auto fits = [&](std::int64_t number) { return number >> bits == 0 || (is_signed && number >> bits == -1); };
    const auto [before, after] = is_empty ? std::pair<std::size_t, std::size_t>() : elements_spanned(tensor);
    if (!std::ranges::all_of(numbers, fits) || !fits(-static_cast<std::int64_t>(before)) ||
        !fits(static_cast<std::int64_t>(after))) {
        refuse("cannot be indexed with ", view.index->name);
    }
    return numbers;
}

} // namespace

Array* Encoder::borrow(const Type& type, nb::handle value, const Path& path) {
    try {
        return is_strided(value) ? arrays_.borrow(nb::getattr(value, "array")) : arrays_.borrow(value);
    } catch (const Error& error) {
        refuse(type, path, concat("and cannot take this array: ", error.what()));
    } catch (nb::python_error& error) {
        if (!error.matches(PyExc_Exception)) {
            throw;
        }
        // PyTorch puts a C++ stack trace after the first line.
        const std::string message = nb::str(error.value()).c_str();
        refuse(type, path, concat("and its array could not be borrowed: ", message.substr(0, message.find('\n'))));
    }
}

bool Encoder::writes_through(const Type& pointer, const std::byte* bytes, const Path& path) const {
    using enum bindings::MemoryAccess;
    // The facts do not follow a pointer that the kernel reads from a table or a variable.
    if (is_in_table_ || parameter_.member == nullptr) {
        return !pointer.is_const;
    }
    const bindings::MemoryAccess access = parameter_.member->access;
    if (path.outer == nullptr || access < Write) {
        return access == Unknown ? !pointer.is_const : access == Write;
    }
    const std::optional<std::vector<std::size_t>>& words = parameter_.member->written_words;
    const auto start = static_cast<std::size_t>(bytes - parameter_.bytes);
    const auto overlaps = [&](std::size_t word) { return word * 8 < start + sizeof(void*) && start < word * 8 + 8; };
    return !pointer.is_const && (!words || std::ranges::any_of(*words, overlaps));
}

void Encoder::add_field(const std::byte* bytes, const detail::Use& use) {
    if (parameter_.fields != nullptr) {
        // An entry of a table is at no place in the parameter.
        const auto offset = is_in_table_ ? ~std::size_t{0} : static_cast<std::size_t>(bytes - parameter_.bytes);
        parameter_.fields->push_back({parameter_.index, offset, use});
    }
}

void Encoder::write_memory(const Type& type, nb::handle value, std::byte* bytes, const Path& path, detail::Use& use) {
    use.writes = writes_through(type, bytes, path);
    const bool is_address =
        type.kind == Kind::Pointer && !arrays_.is_tensor(value) && is_instance(value, hooks().address);
    if (is_address) {
        use.start = nb::cast<std::uintptr_t>(value.attr("value"));
        use.extent = use.start != 0 ? detail::Use::unbounded : 0;
        arrays_.has_raw_pointers = true;
    } else if (type.element != nullptr && parameter_.fields != nullptr && is_list_or_tuple(value)) {
        use_table(type, value, path, use);
    } else if (!value.is_none()) {
        Array* array = borrow(type, value, path);
        if (array == nullptr) {
            const bool takes_list = type.element != nullptr && parameter_.fields != nullptr;
            refuse_class(type, path, value,
                         concat(takes_list ? "a list of arrays, " : "", "a device array",
                                type.kind == Kind::Span ? "" : ", None or a cubind.Address"));
        }
        use_array(type, *array, is_strided(value), path, use);
        arrays_.has_raw_pointers = arrays_.has_raw_pointers || type.element != nullptr;
    }
    if (is_in_table_ && arrays_.is_checked && use.extent != detail::Use::unbounded) {
        arrays_.add_bounds(use, type.element_size, path.text());
    }
    // An empty array may have a null address, and would pass for `None`.
    if ((path.outer != nullptr || use.start == 0) && !is_address && !value.is_none()) {
        add_field(bytes, use);
    }
    std::memcpy(bytes, &use.start, sizeof use.start);
    if (type.kind == Kind::Span) {
        if (use.extent == detail::Use::unbounded) {
            refuse(type, path, "which cannot reach before its first element, and this array has a negative stride");
        }
        const std::size_t count = use.extent / type.element_size;
        std::memcpy(bytes + sizeof use.start, &count, sizeof count);
    }
}

void Encoder::use_table(const Type& type, nb::handle list, const Path& path, detail::Use& use) {
    const nb::tuple items(list);
    std::vector<std::uintptr_t> pointers(items.size());
    const bool was_in_table = std::exchange(is_in_table_, true);
    for (std::size_t i = 0; i < pointers.size(); ++i) {
        write(*type.element, items[i], reinterpret_cast<std::byte*>(&pointers[i]), {&path, nullptr, i});
    }
    is_in_table_ = was_in_table;
    use.start = arrays_.add_table(pointers);
    use.extent = pointers.size() * sizeof(std::uintptr_t);
}

void Encoder::write_view(const Type& type, nb::handle value, std::byte* bytes, const Path& path) {
    if (is_bytes(value)) {
        write_bytes(type, value, bytes, path);
        arrays_.has_raw_pointers = true;
        return;
    }
    Array* array = borrow(type, value, path);
    if (array == nullptr) {
        refuse_class(type, path, value, "a device array");
    }
    arrays_.read_shape(*array);
    const ViewLayout& view = type.view;
    detail::Use use{.writes = writes_through(*type.element, bytes, path)};
    use_array(type, *array, true, path, use);
    if (array->element_bits() != type.element->element_size * 8) {
        refuse(type, path,
               concat("whose elements have ", type.element->element_size, " bytes, and those of this array have ",
                      array->element_bits() / 8));
    }
    if (std::cmp_not_equal(array->tensor.rank, view.extents.size())) {
        refuse(type, path, concat("which has ", view.extents.size(), " axes, and this array has ", array->tensor.rank));
    }
    if (arrays_.is_rehearsal) {
        return;
    }
    add_field(bytes, use);
    std::memcpy(bytes, &use.start, sizeof use.start);
    try {
        for (std::byte* next = bytes + sizeof use.start;
             const std::int64_t number : view_numbers(view, array->tensor)) {
            std::memcpy(std::exchange(next, next + view.index->size), &number, view.index->size);
        }
    } catch (const Error& error) {
        refuse(type, path, concat("and ", error.what()));
    }
}

void Encoder::use_array(const Type& type, Array& array, bool any_strides, const Path& path, detail::Use& use) {
    const Type& pointer = pointer_of(type);
    const dlpack::Tensor& tensor = array.tensor;
    if (array.contiguous_count != 0 && array.element_bits() == pointer.element_size * 8 &&
        takes_dtype(pointer, tensor.type) && tensor.device_type == dlpack::cuda_device &&
        tensor.device_id == arrays_.device && (array.address() & (pointer.element_alignment - 1)) == 0) [[likely]] {
        use.start = array.address();
        use.extent = array.contiguous_count * pointer.element_size;
    } else {
        try {
            use_unusual_array(pointer, array, any_strides, use);
        } catch (const Error& error) {
            // Asking whether a host array is pinned can be the first use of the driver.
            if (error.code() == ErrorCode::LibraryUnavailable || error.code() == ErrorCode::NoDevice) {
                throw;
            }
            refuse(type, path, concat("and ", error.what()));
        }
    }
    if (use.writes && array.is_read_only) {
        const bool is_of_jax = array.owner == Array::Owner::Jax || array.owner == Array::Owner::Buffer;
        refuse(type, path,
               concat("which the kernel may write, and this array is read-only",
                      is_of_jax ? "; pass a cubind.output, with fill=array if the kernel needs its values" : ""));
    }
    array.is_written = array.is_written || use.writes;
    array.extent = use.extent != detail::Use::unbounded ? use.extent : array.extent;
    if (array.owner == Array::Owner::Buffer) {
        nb::inst_ptr<Buffer>(array.object)->is_written = array.is_written;
    }
}

void Encoder::use_unusual_array(const Type& pointer, Array& array, bool any_strides, detail::Use& use) {
    arrays_.read_shape(array);
    const dlpack::Tensor& tensor = array.tensor;
    const DlpackType dtype = takes_dtype(pointer, tensor.type) ? tensor.type : pointer.dtypes.front();
    detail::check_tensor_type(tensor.type, dtype);
    if (array.element_bits() % 8 != 0 || array.element_bits() == 0) {
        detail::fail(ErrorCode::Unsupported,
                     "the elements of this array are not whole bytes; pass a view of it as uint8");
    }
    if (arrays_.is_rehearsal) {
        return;
    }
    // Every device can reach pinned memory, as it can managed memory.
    const detail::ForeignTensor described{tensor.data,
                                          tensor.byte_offset,
                                          array.is_on_host() ? dlpack::cuda_managed_device : tensor.device_type,
                                          tensor.device_id,
                                          tensor.type,
                                          tensor.rank,
                                          tensor.shape,
                                          any_strides ? nullptr : tensor.strides};
    detail::TensorElements elements{};
    try {
        const int ordinal = array.is_on_host() ? 0 : arrays_.context().device().ordinal;
        elements = detail::checked_elements(ordinal, described, dtype, 1);
    } catch (const Error& error) {
        const bool has_gaps = error.code() == ErrorCode::Unsupported;
        detail::fail(error.code(), error.what(),
                     has_gaps ? ", or cubind.strided(array) if the kernel is given its strides" : "");
    }
    if (elements.count == 0) {
        return;
    }
    const std::size_t size = array.element_bits() / 8;
    const auto [before, after] = elements_spanned(tensor);
    use.start = array.address();
    if (array.is_on_host() && !arrays_.is_pinned(use.start - before * size, (before + after) * size)) {
        detail::fail(ErrorCode::ContextMismatch, "it is in host memory that is not pinned; move it to the GPU");
    }
    detail::check_elements(use.start, any_strides ? 0 : after * size, pointer.element_size, pointer.element_alignment);
    // A range starts at its pointer, so one that reaches back from there is given as a raw pointer is.
    use.extent = before == 0 ? after * size : detail::Use::unbounded;
}

std::optional<unsigned> Encoder::memory_distance(const Type& type, nb::handle value, const Path& path) {
    const auto only_if = [](bool fits, unsigned distance) { return fits ? std::optional(distance) : std::nullopt; };
    const bool is_view = type.kind == Kind::View;
    if (is_view && is_bytes(value)) {
        return 0;
    }
    if (value.is_none() || is_instance(value, hooks().address)) {
        return only_if(type.kind == Kind::Pointer || (value.is_none() && !is_view), type.kind == Kind::Span ? 1 : 0);
    }
    if (!is_view && type.element != nullptr && is_list_or_tuple(value)) {
        // The first entry that is not null shows the dtype.
        for (const nb::handle entry : value) {
            if (!entry.is_none()) {
                const bool was_in_table = std::exchange(is_in_table_, true);
                const std::optional<unsigned> distance = memory_distance(*type.element, entry, {&path, nullptr, 0});
                is_in_table_ = was_in_table;
                return distance;
            }
        }
        return 0;
    }
    const Type& pointer = pointer_of(type);
    Array* array = borrow(type, value, path);
    if (array == nullptr || (array->is_read_only && writes_through(pointer, nullptr, path))) {
        return std::nullopt;
    }
    if (is_view) {
        arrays_.read_shape(*array);
    }
    const bool fits = takes_dtype(pointer, array->tensor.type) &&
                      (!is_view || std::cmp_equal(array->tensor.rank, type.view.extents.size()));
    // A `float*` comes before a `float4*`, and both before a `void*`.
    const unsigned by_element =
        pointer.dtypes.empty() ? 8 : (pointer.element_size * 8 == array->element_bits() ? 0 : 4);
    return only_if(fits, by_element + (type.kind == Kind::Pointer ? 0 : 2) +
                             (pointer.is_const != array->is_read_only ? 1 : 0));
}

} // namespace cubind::python
