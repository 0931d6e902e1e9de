#pragma once

#include <cubind/bindings/parameters.hpp>
#include <cubind/detail/count.hpp>
#include <cubind/detail/ref.hpp>
#include <cubind/detail/region.hpp>
#include <cubind/dtype.hpp>

#include <initializer_list>

struct CUtensorMap_st;

namespace cubind {

/// One number for each axis of a tensor, the outermost first: a braced list, or any range of integers.
class TensorAxes {
public:
    /// A longer list is refused by the call that it is given to.
    static constexpr std::size_t max_rank = 5;

    TensorAxes() = default;
    TensorAxes(std::initializer_list<detail::Count> numbers) { assign(numbers); }

    template <class Range, class = decltype(detail::Count(*std::declval<const Range&>().begin()))>
    TensorAxes(const Range& numbers) {
        assign(numbers);
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t operator[](std::size_t axis) const noexcept { return numbers_[axis]; }

private:
    template <class Range>
    void assign(const Range& numbers) {
        for (const detail::Count number : numbers) {
            if (size_++ < max_rank) {
                numbers_[size_ - 1] = number.value;
            }
        }
    }

    std::size_t numbers_[max_rank]{};
    std::size_t size_ = 0;
};

/// The span within which a box's 16-byte pieces are shuffled in shared memory, against bank conflicts.
enum class Swizzle { None, Bytes32, Bytes64, Bytes128 };

/// How much the L2 cache fetches at once.
enum class L2Promotion { None, Bytes64, Bytes128, Bytes256 };

/// The last argument of `TensorMap::tiled`.
struct TensorMapOptions {
    /// In elements, and 1 for the last axis. The default is a packed row-major tensor.
    TensorAxes strides{};
    /// Takes every nth element of the box along each axis: 1 to 8, and 1 for the last axis.
    TensorAxes steps{};
    Swizzle swizzle = Swizzle::None;
    L2Promotion l2_promotion = L2Promotion::None;
    /// Loads NaN and not zero from outside the tensor. For floating types of 16 bits or more.
    bool fill_with_nan = false;
    /// Rounds `float` elements to TF32 as they are loaded.
    bool round_to_tf32 = false;
};

/// Describes a tensor to the tensor memory accelerator of sm_90 and later. Give it for a `CUtensorMap` parameter.
/// It is a value, and it keeps owned memory alive, as does a graph that it is used in.
class TensorMap {
public:
    static constexpr bindings::HandleKind handle_kind = bindings::HandleKind::TensorMap;

    /// A tensor of `shape` that kernels copy one `box` at a time. Both list the outermost axis first, while a kernel's
    /// coordinates begin with the innermost. A map of const memory counts as only read.
    /// Throws `InvalidArgument` with the rule that is broken, `OutOfBounds` if the tensor does not fit the memory, and
    /// `Unsupported` on a device before sm_90.
    ///
    /// - The shape has 1 to 5 axes of 1 to 2^32 elements, and the memory begins at a multiple of 16 bytes.
    /// - Strides other than the last are multiples of 16 bytes, under 2^40.
    /// - The box has 1 to 256 elements on each axis, and fits shared memory. Its rows are a multiple of 16 bytes,
    /// within the swizzle's span.
    ///
    /// On Blackwell, drivers up to CUDA 13.1 misconfigure some maps that reach less than 128 KiB. cubind corrects
    /// those.
    template <class Memory, detail::If<HasDType<std::remove_cv_t<detail::DeviceElement<Memory>>>> = 0>
    [[nodiscard]] static TensorMap tiled(Memory&& memory, const TensorAxes& shape, const TensorAxes& box,
                                         const TensorMapOptions& options = {}) {
        return tiled(memory, dtype_of<std::remove_cv_t<detail::Element<Memory>>>, shape, box, options);
    }

    /// The same for memory of any type, whose bytes are taken as elements of `dtype`.
    template <class Memory, detail::IfOnDevice<Memory> = 0>
    [[nodiscard]] static TensorMap tiled(Memory&& memory, DType dtype, const TensorAxes& shape, const TensorAxes& box,
                                         const TensorMapOptions& options = {}) {
        return {detail::region(memory), !std::is_const_v<detail::Element<Memory>>, dtype, shape, box, options};
    }

    /// What one box takes in shared memory, which is the count that a kernel's barrier expects.
    [[nodiscard]] std::size_t box_bytes() const noexcept { return box_bytes_; }

    /// For a struct, or a method of `Module`. It keeps nothing alive. Throws `TrackedPointer` for tracked memory.
    [[nodiscard]] const CUtensorMap_st& native_handle() const CUBIND_LIFETIME_BOUND {
        detail::check_untracked(use_.owner);
        return *reinterpret_cast<const CUtensorMap_st*>(bytes_);
    }

    /// How a launch takes it.
    [[nodiscard]] detail::Argument argument() const noexcept { return {bytes_, sizeof bytes_, use_}; }

    // Declared so that there is no move, which would leave a map that names memory it does not keep.
    TensorMap(const TensorMap&) = default;
    TensorMap& operator=(const TensorMap&) = default;
    ~TensorMap() = default;

private:
    TensorMap(const detail::Region& memory, bool writes, DType dtype, const TensorAxes& shape, const TensorAxes& box,
              const TensorMapOptions& options);

    alignas(128) unsigned char bytes_[128]{};
    detail::Ref<detail::Allocation> owner_;
    detail::Use use_;
    std::size_t box_bytes_ = 0;
};

} // namespace cubind
