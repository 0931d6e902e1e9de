#include "arrays.hpp"

#include "context/context_guard.hpp"
#include "context/context_state.hpp"
#include "core/text.hpp"
#include "driver/pointers.hpp"
#include "driver/stream_status.hpp"

#include <cubind/bounds.hpp>

#include <algorithm>
#include <map>
#include <utility>

namespace cubind::python {
namespace {

struct Producer {
    enum class Kind : std::uint8_t { NoArray, Array, Buffer, NeedsPython };

    Kind kind = Kind::NoArray;
    const dlpack::Exchange* exchange = nullptr;
};

[[gnu::cold]] Producer examine_type(nb::handle type) {
    if (type.is(nb::type<Buffer>())) {
        return {Producer::Kind::Buffer};
    }
    if (nb::cast<bool>(hooks().needs_python(type))) {
        return {Producer::Kind::NeedsPython};
    }
    const dlpack::Exchange* exchange = exchange_of(type);
    const bool is_array = exchange != nullptr || nb::hasattr(type, "__dlpack__");
    return {is_array ? Producer::Kind::Array : Producer::Kind::NoArray, exchange};
}

Producer producer_of(nb::handle object) {
    static std::vector<std::pair<PyObject*, Producer>> known;
    const nb::handle type = object.type();
    for (const auto& [known_type, producer] : known) {
        if (known_type == type.ptr()) {
            return producer;
        }
    }
    const Producer producer = examine_type(type);
    if (producer.kind != Producer::Kind::NoArray) {
        // The reference is for good, so that no other type gets this address.
        known.emplace_back(type.inc_ref().ptr(), producer);
    }
    return producer;
}

void read_buffer(Array& array) {
    const Buffer& buffer = *nb::inst_ptr<Buffer>(array.object);
    if (!buffer.refusal.empty()) {
        detail::fail(ErrorCode::Unsupported, buffer.refusal);
    }
    array.is_read_only = buffer.is_read_only;
    array.tensor = {.data = reinterpret_cast<void*>(buffer.address),
                    .device_type = dlpack::cuda_device,
                    .device_id = buffer.device,
                    .rank = static_cast<std::int32_t>(buffer.shape.size()),
                    .type = buffer.type,
                    .shape = buffer.shape.data(),
                    .strides = nullptr,
                    .byte_offset = 0};
}

/// 0 also for a tensor that is empty or malformed.
std::size_t contiguous_count_of(const dlpack::Tensor& tensor) {
    constexpr std::int64_t too_many = std::int64_t{1} << 48;
    if (tensor.rank < 0 || (tensor.rank > 0 && tensor.shape == nullptr) || tensor.data == nullptr) {
        return 0;
    }
    std::int64_t count = 1;
    for (int axis = tensor.rank; axis-- > 0;) {
        const std::int64_t extent = tensor.shape[axis];
        const bool has_gaps = extent != 1 && tensor.strides != nullptr && tensor.strides[axis] != count;
        if (extent <= 0 || has_gaps || __builtin_mul_overflow(count, extent, &count) || count >= too_many) {
            return 0;
        }
    }
    return static_cast<std::size_t>(count);
}

void read_capsule(Array& array) {
    PyObject* capsule = array.capsule.ptr();
    if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
        array.tensor = *static_cast<const dlpack::Tensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
        return;
    }
    const auto* owned =
        static_cast<const dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    if (owned == nullptr) {
        throw nb::python_error();
    }
    detail::check_tensor_version(owned->version.major, dlpack::major_version);
    array.tensor = owned->tensor;
    // What a kernel wrote to a copy would be lost.
    array.is_read_only = array.is_read_only || (owned->flags & (dlpack::read_only_flag | dlpack::is_copied_flag)) != 0;
}

int current_device() {
    return nb::cast<int>(hooks().current_device());
}

/// The handle of the per-thread stream means that of the current context, which need not be the arrays'.
detail::ContextGuard make_current(const Context& context) {
    return detail::ContextGuard(*detail::Access::state(context).device);
}

} // namespace

const Context& context_on(int device) {
    static auto* const contexts = new std::map<int, Context>;
    auto found = contexts->find(device);
    if (found == contexts->end()) {
        found = contexts->emplace(device, Context::create(device)).first;
    }
    return found->second;
}

Array* Arrays::borrow(nb::handle object) {
    for (Array& array : arrays_) {
        if (array.object.is(object)) {
            return &array;
        }
    }
    const Producer producer = producer_of(object);
    if (producer.kind == Producer::Kind::NoArray) {
        return nullptr;
    }
    if (producer.kind == Producer::Kind::NeedsPython) {
        throw NeedsPython();
    }
    Array& array = arrays_.emplace_back();
    array.object = nb::borrow(object);
    array.exchange = producer.exchange;
    array.owner = producer.kind == Producer::Kind::Buffer ? Array::Owner::Buffer : Array::Owner::Unknown;
    try {
        read(array);
    } catch (...) {
        arrays_.pop_back();
        throw;
    }
    if (!device && array.tensor.device_type == dlpack::cuda_device) {
        device = array.tensor.device_id;
    }
    return &array;
}

void Arrays::read(Array& array) const {
    bool is_read = false;
    if (array.owner == Array::Owner::Buffer) {
        read_buffer(array);
        is_read = true;
    } else if (torch_ != nullptr && torch_->owns(array.object)) {
        array.owner = Array::Owner::Torch;
        torch_->check(array.object, may_have_tangents_);
        is_read = torch_->view(array.object, array.tensor);
    } else if (cupy_ != nullptr && cupy_->owns(array.object)) {
        array.owner = Array::Owner::CuPy;
        array.contiguous_count = array.exchange == nullptr ? cupy_->view(array.object, array.tensor) : 0;
        if (array.contiguous_count != 0) {
            return;
        }
    }
    if (!is_read && array.exchange == nullptr) {
        export_capsule(array);
        read_capsule(array);
    } else if (!is_read && array.exchange->view(array.object.ptr(), &array.tensor) != 0) {
        throw nb::python_error();
    }
    if (array.owner == Array::Owner::CuPy) {
        cupy_->learn_dtype(array.object, array.tensor.type);
    }
    array.contiguous_count = contiguous_count_of(array.tensor);
}

void Arrays::read_shape(Array& array) {
    if (array.owner == Array::Owner::CuPy && array.exchange == nullptr && !array.capsule) {
        export_capsule(array);
        read_capsule(array);
    }
}

bool Arrays::is_pinned(std::uintptr_t start, std::size_t bytes) const {
    // Not `context()`, which would fix the device before a later array has shown it.
    const detail::ContextGuard guard = make_current(context_on(device ? *device : current_device()));
    return detail::residence_of(start) == detail::Residence::PageLocked &&
           detail::residence_of(start + bytes - 1) == detail::Residence::PageLocked;
}

std::uintptr_t Arrays::add_table(std::span<const std::uintptr_t> pointers) {
    return is_rehearsal || pointers.empty() ? 0 : tables_.emplace_back(context(), pointers).address();
}

void Arrays::add_bounds(const detail::Use& range, std::size_t element_size, const std::string& name) {
    if (range.extent != 0) {
        // A `Bounds` would take the size of an element from a C++ type.
        bounds_.emplace_back(
            cubind_add_bounds(reinterpret_cast<void*>(range.start), range.extent, element_size, name.c_str()),
            cubind_remove_bounds);
    }
}

bool Arrays::may_be_for_jax() const {
    return std::ranges::all_of(arrays_, [](const Array& array) { return array.owner == Array::Owner::Jax; });
}

nb::object Arrays::keeper_of(const Array& array) const {
    if (array.owner == Array::Owner::Torch) {
        return torch_->storage_of(array.object);
    }
    return array.capsule ? nb::make_tuple(array.object, array.capsule) : array.object;
}

void Arrays::export_capsule(Array& array) const {
    if (array.owner == Array::Owner::Torch) {
        array.capsule = torch_->export_capsule(array.object);
    } else if (array.owner == Array::Owner::CuPy) {
        array.capsule = cupy_->export_capsule(array.object);
    } else {
        const nb::object answer = hooks().borrow(array.object);
        array.capsule = answer[0];
        array.owner = nb::cast<bool>(answer[1]) ? Array::Owner::Jax : Array::Owner::Unknown;
        array.is_read_only = nb::cast<bool>(answer[2]);
    }
}

const Context& Arrays::context() {
    if (context_ == nullptr) {
        device = device ? *device : current_device();
        context_ = &context_on(*device);
    }
    return *context_;
}

CUstream_st* Arrays::choose_stream() {
    const int ordinal = context().device().ordinal;
    const auto tensor = std::ranges::find(arrays_, Array::Owner::Torch, &Array::owner);
    const bool has_tensor = tensor != arrays_.end();
    CUstream_st* of_torch = nullptr;
    bool torch_has_stream = has_tensor;
    if (has_tensor && tensor->exchange != nullptr) {
        of_torch = current_stream_of(*tensor->exchange, ordinal);
    } else if (torch_ != nullptr) {
        const std::optional<CUstream_st*> current = torch_->current_stream(ordinal);
        of_torch = current.value_or(nullptr);
        torch_has_stream = current.has_value();
    }
    const bool cupy_matters = cupy_ != nullptr && (!torch_has_stream || cupy_->may_be_capturing() ||
                                                   std::ranges::count(arrays_, Array::Owner::CuPy, &Array::owner) != 0);
    CUstream_st* const of_cupy = cupy_matters ? cupy_->current_stream(ordinal) : nullptr;

    CUstream_st* usual = torch_has_stream ? of_torch : of_cupy;
    bool is_chosen = has_tensor;
    for (Array& array : arrays_) {
        if (array.owner == Array::Owner::Torch || array.owner == Array::Owner::CuPy) {
            array.stream = array.owner == Array::Owner::Torch ? of_torch : of_cupy;
        } else if (array.exchange != nullptr) {
            array.stream = current_stream_of(*array.exchange, ordinal);
        } else if (array.owner == Array::Owner::Buffer && named_stream) {
            array.stream = named_stream->handle;
        }
        if (array.stream && !std::exchange(is_chosen, true)) {
            usual = *array.stream;
        }
    }
    if (named_stream) {
        return named_stream->handle;
    }
    for (CUstream_st* const other : {of_torch, of_cupy}) {
        if (other != usual && captured_graph(other) != nullptr && captured_graph(usual) == nullptr) {
            return other;
        }
    }
    return usual;
}

StreamRef Arrays::prepare_stream(bool has_new_arrays) {
    stream_ = choose_stream();
    for (const Array& array : arrays_) {
        // If the caller gave a stream, ordering it with a framework's current one is up to them.
        const bool needs_order = array.stream ? *array.stream != stream_ && (!named_stream || has_new_arrays)
                                              : stream_ != nullptr && !array.is_on_host();
        // A capture cannot wait for work outside it.
        if (!needs_order || is_captured()) {
            continue;
        }
        if (array.stream) {
            const detail::ContextGuard guard = make_current(context());
            ref_of(stream_).wait(ref_of(*array.stream).record_event());
        } else {
            // It was exported for the legacy stream, and only its framework knows what work it waits for.
            hooks().export_for(array.object, reinterpret_cast<std::uintptr_t>(stream_));
        }
    }
    for (const PointerTable& table : tables_) {
        const detail::ContextGuard guard = make_current(context());
        table.upload(stream_);
    }
    return ref_of(stream_);
}

bool Arrays::is_at_risk(const Array& array) const {
    return array.stream != stream_ || array.is_on_host();
}

void Arrays::finish_launch(bool wait) {
    bool has_risk = !tables_.empty();
    for (const Array& array : arrays_) {
        if (array.owner == Array::Owner::Torch && array.is_written) {
            torch_->note_write(array.object);
        }
        if (is_at_risk(array)) {
            has_risk = true;
            // JAX could not be given a kept array to reuse, as `donate_argnums` does.
            wait = wait || !named_stream || array.owner == Array::Owner::Jax;
        }
    }
    CUgraph graph = wait || has_risk ? captured_graph(stream_) : nullptr;
    if (graph != nullptr || (has_risk && !wait)) {
        keep_alive(graph);
        return;
    }
    release_some_finished_arrays();
    if (wait) {
        const detail::ContextGuard guard = make_current(context());
        const nb::gil_scoped_release release;
        // A wait that only CUBIND_DEBUG causes must not hide a race. A checked launch always waits, so that orders
        // work.
        const detail::IncidentalWaits incidental(!has_risk && !is_checked);
        ref_of(stream_).synchronize();
    }
}

void Arrays::keep_alive(CUgraph_st* graph) {
    std::pmr::vector<std::uintptr_t> addresses(arrays_.get_allocator());
    addresses.reserve(arrays_.size());
    for (const Array& array : arrays_) {
        if (is_at_risk(array)) {
            addresses.push_back(array.address());
        }
    }
    const NamedStream unnamed{stream_};
    const NamedStream& stream = named_stream ? *named_stream : unnamed;
    if (graph == nullptr && tables_.empty() && keep_again(addresses, context(), stream)) {
        return;
    }
    std::pmr::vector<nb::object> keepers(arrays_.get_allocator());
    std::size_t bytes = 0;
    for (const Array& array : arrays_) {
        if (is_at_risk(array)) {
            keepers.push_back(keeper_of(array));
            bytes += array.extent;
        }
    }
    std::ranges::transform(tables_, std::back_inserter(keepers), &PointerTable::keeper);
    if (graph == nullptr) {
        keep_arrays(keepers, addresses, bytes, context(), stream);
    } else {
        const detail::ContextGuard guard = make_current(context());
        keep_arrays(keepers, graph);
    }
}

void Arrays::add_keepers(std::vector<nb::object>& keepers) const {
    for (const Array& array : arrays_) {
        keepers.push_back(keeper_of(array));
    }
    for (const PointerTable& table : tables_) {
        keepers.push_back(table.keeper());
    }
}

StreamRef Arrays::ref_of(CUstream_st* stream) {
    return stream != nullptr ? StreamRef(stream) : context().default_stream();
}

CUgraph_st* Arrays::captured_graph(CUstream_st* stream) {
    if (stream == CU_STREAM_PER_THREAD) {
        const detail::ContextGuard guard = make_current(context());
        return detail::capture_info(stream).graph;
    }
    return stream != nullptr ? detail::capture_info(stream).graph : nullptr;
}

} // namespace cubind::python
