#pragma once

// PyTorch's rules are in `_torch.py`. Applying them there would add a third to the cost of a launch, so this first asks
// PyTorch's C++ library whether a rule could apply. With a release that lacks one of the functions, launches are slower
// and just as safe.

#include "dlpack.hpp"
#include "frameworks.hpp"

#include <algorithm>
#include <optional>

namespace cubind::python {

class Torch : public Framework {
public:
    static constexpr const char* module_name = "torch";
    explicit Torch(nb::handle described);

    /// False if this thread certainly has no tracer and no dispatch mode.
    [[nodiscard]] bool may_be_traced() const {
        return !functions_ || std::ranges::any_of(tracing_keys_, functions_->is_key_included);
    }
    /// The name of what traces this thread. It is empty if nothing does.
    [[nodiscard]] std::string tracer() const;

    /// Whether forward-mode differentiation is under way.
    [[nodiscard]] bool may_have_tangents() const;

    /// Throws `Unsupported`, with the reason alone, if a kernel cannot be given this tensor.
    void check(nb::handle tensor, bool may_have_tangent);

    /// What the exchange table's `view` does, without the copy of the tensor that is most of its cost. Returns false if
    /// the table has to do it.
    [[nodiscard]] bool view(nb::handle tensor, dlpack::Tensor& elements);

    /// Raises the tensor's version.
    void note_write(nb::handle tensor);

    /// Nothing until PyTorch has used a GPU.
    [[nodiscard]] std::optional<CUstream_st*> current_stream(int device);
    /// What keeps the tensor's memory from being reused, without keeping its autograd history.
    [[nodiscard]] nb::object storage_of(nb::handle tensor) const { return call_method(storage_name_, tensor); }
    /// It orders no stream.
    [[nodiscard]] nb::object export_capsule(nb::handle tensor) const;

private:
    /// The layout of `at::Tensor`.
    struct NativeTensor {
        const void* impl;
    };

    /// They are found by their mangled names, which spell out their parameters.
    struct Functions {
        bool (*is_key_included)(std::uint16_t key);
        bool (*is_grad_enabled)();
        bool (*requires_grad)(const void* impl);
        bool (*is_conj)(const NativeTensor&);
        bool (*is_neg)(const NativeTensor&);
        bool (*is_inference)(const NativeTensor&);
        void (*bump_version)(const NativeTensor&);
        /// Null before PyTorch 2.10.
        void (*view)(const NativeTensor&, dlpack::Tensor*);
    };

    [[nodiscard]] static std::optional<Functions> find_functions(const char* library);
    /// Null if the functions cannot be used.
    [[nodiscard]] const NativeTensor* native(nb::handle tensor) {
        if (native_offset_ == 0 && functions_) [[unlikely]] {
            find_native_offset(tensor);
        }
        return native_offset_ != 0 ? native_at(tensor, native_offset_) : nullptr;
    }
    void find_native_offset(nb::handle tensor);
    [[nodiscard]] static const NativeTensor* native_at(nb::handle tensor, std::size_t offset) {
        return reinterpret_cast<const NativeTensor*>(reinterpret_cast<const std::byte*>(tensor.ptr()) + offset);
    }

    nb::object rules_;
    std::optional<Functions> functions_;
    std::vector<std::uint16_t> tracing_keys_;
    nb::object forward_ad_variables_;
    nb::object level_name_ = interned("_current_level");
    nb::object no_level_ = nb::int_(-1);
    nb::object storage_name_ = interned("untyped_storage");
    /// Null before PyTorch 2.10.
    const dlpack::Exchange* exchange_;
    bool has_used_gpu_ = false;
    /// Where a Python tensor has its `at::Tensor`; 0 until the first tensor has shown that.
    std::size_t native_offset_ = 0;
};

} // namespace cubind::python
