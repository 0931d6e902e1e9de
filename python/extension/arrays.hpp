#pragma once

// How a launch finds its device and its stream, and what it does about arrays that belong to another stream.
//
// The device is that of the first array. The stream is the one that the config names; or else a framework's current
// one that is being captured; or else PyTorch's current one, if there is a tensor; or else CuPy's.
//
// A framework that works on another stream could read or reuse an array while the kernel runs, and so could the host
// with pinned memory. So the kernel waits for that stream, and the call waits for the kernel. If the caller named the
// stream, or it is being captured, nothing waits and the array is kept alive instead.

#include "dlpack.hpp"
#include "kept_arrays.hpp"
#include "pointer_table.hpp"
#include "torch.hpp"

#include <cubind/context.hpp>
#include <cubind/detail/argument.hpp>
#include <cubind/stream.hpp>

#include <memory>
#include <memory_resource>
#include <optional>

namespace cubind::python {

/// The context of a device, which lasts as long as the process.
[[nodiscard]] const Context& context_on(int device);

/// Thrown for a call that `_calls.py` has to handle: one with a `cubind.output`, or one that a framework is tracing.
struct NeedsPython : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "an output or a traced array cannot go here"; }
};

/// A contiguous array that no framework's object stands for: a buffer of XLA's, or a traced array with no memory.
struct Buffer {
    Buffer(std::uint8_t code, std::uint8_t bits, std::vector<std::int64_t> its_shape, std::uintptr_t its_address,
           int its_device)
        : type{code, bits}, shape(std::move(its_shape)), address(its_address), device(its_device) {}

    DlpackType type;
    std::vector<std::int64_t> shape;
    std::uintptr_t address;
    int device;
    /// Why no kernel can be given it, or empty.
    std::string refusal{};
    bool is_read_only = false;
    /// A rehearsal sets it.
    bool is_written = false;
};

/// A Python object's elements, for the length of one call.
struct Array {
    enum class Owner : std::uint8_t { Unknown, Torch, CuPy, Jax, Buffer };

    [[nodiscard]] bool is_on_host() const noexcept {
        return tensor.device_type == dlpack::cpu_device || tensor.device_type == dlpack::cuda_host_device;
    }
    [[nodiscard]] std::uintptr_t address() const noexcept {
        return reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset;
    }
    [[nodiscard]] std::size_t element_bits() const noexcept {
        return std::size_t{tensor.type.bits} * tensor.type.lanes;
    }

    nb::object object;
    Owner owner = Owner::Unknown;
    bool is_read_only = false;
    /// Whether the kernel writes it.
    bool is_written = false;
    /// Until `Arrays::read_shape`, that of a CuPy array may lack its shape.
    dlpack::Tensor tensor{};
    /// How many elements it has if it is contiguous in row-major order, and otherwise 0.
    std::size_t contiguous_count = 0;
    /// The bytes that the kernel was given.
    std::size_t extent = 0;
    /// Null if the array's type has no exchange table.
    const dlpack::Exchange* exchange = nullptr;
    nb::object capsule{};
    /// Its framework's current stream, if that has such a thing. `prepare_stream` sets it.
    std::optional<CUstream_st*> stream{};
};

/// The arrays of one call.
class Arrays {
public:
    explicit Arrays(std::pmr::memory_resource& memory) : arrays_(&memory), tables_(&memory) { arrays_.reserve(8); }

    /// Null if the object is no array. The result is valid until the next call of this. Throws `NeedsPython`.
    [[nodiscard]] Array* borrow(nb::handle object);
    void read_shape(Array& array);
    /// The quickest question about an argument. It is false for a subclass.
    [[nodiscard]] bool is_tensor(nb::handle object) const { return torch_ != nullptr && torch_->is_own_class(object); }

    /// Whether an array on the host is page-locked, so that every device can reach it.
    [[nodiscard]] bool is_pinned(std::uintptr_t start, std::size_t bytes) const;

    /// Gives the device address at which the kernel will find these pointers.
    [[nodiscard]] std::uintptr_t add_table(std::span<const std::uintptr_t> pointers);

    /// Until the call ends, a checked kernel holds a pointer that it reads from memory to this range, if it is inside.
    void add_bounds(const detail::Use& range, std::size_t element_size, const std::string& name);

    /// False if an array shows that the call belongs to another framework, or comes from XLA itself.
    [[nodiscard]] bool may_be_for_jax() const;

    /// The device of the first array that was on one, unless the config chose. Without either, the current one.
    [[nodiscard]] const Context& context();

    /// Chooses the stream, and makes every array and table ready for it. With `has_new_arrays`, even a named stream
    /// waits for the frameworks' current ones, since the caller had no chance to order it after the allocation.
    [[nodiscard]] StreamRef prepare_stream(bool has_new_arrays = false);

    /// Whether the chosen stream is being captured.
    [[nodiscard]] bool is_captured() { return captured_graph(stream_) != nullptr; }

    /// Once the kernel is queued: tells PyTorch what it writes, and protects the arrays of other streams. With `wait`
    /// it waits for the kernel even if no array needs that, unless the kernel was only captured.
    void finish_launch(bool wait);

    /// Adds what keeps the memory of every array and table from being reused.
    void add_keepers(std::vector<nb::object>& keepers) const;

    std::optional<int> device{};
    std::optional<NamedStream> named_stream{};
    /// The arrays have no memory, and nothing will be launched.
    bool is_rehearsal = false;
    /// The call has an `Address`, or an array of addresses.
    bool has_raw_pointers = false;
    /// The kernel is checked, so each array in a table needs `add_bounds`.
    bool is_checked = false;

private:
    void read(Array& array) const;
    void export_capsule(Array& array) const;
    [[nodiscard]] nb::object keeper_of(const Array& array) const;
    /// Whether something that does not follow the chosen stream could reuse it.
    [[nodiscard]] bool is_at_risk(const Array& array) const;
    /// Keeps those arrays and the tables for the graph, or if that is null, until the stream's work so far is done.
    void keep_alive(CUgraph_st* graph);
    [[nodiscard]] CUstream_st* choose_stream();
    [[nodiscard]] StreamRef ref_of(CUstream_st* stream);
    /// Null unless the stream is being captured.
    [[nodiscard]] CUgraph_st* captured_graph(CUstream_st* stream);

    Torch* torch_ = imported<Torch>();
    CuPy* cupy_ = imported<CuPy>();
    bool may_have_tangents_ = torch_ != nullptr && torch_->may_have_tangents();
    std::pmr::vector<Array> arrays_;
    std::pmr::vector<PointerTable> tables_;
    std::vector<std::unique_ptr<void, void (*)(void*)>> bounds_;
    const Context* context_ = nullptr;
    CUstream_st* stream_ = nullptr;
};

} // namespace cubind::python
