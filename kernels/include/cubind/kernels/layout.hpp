#pragma once

#include <cubind/host_span.hpp>

#include <array>
#include <cstddef>
#include <initializer_list>

namespace cubind::kernels {

inline constexpr std::size_t max_rank = 16;

/// A number for each axis, outermost first, held without allocating. More than `max_rank` throw `Unsupported`.
class Axes {
public:
    Axes() = default;
    Axes(std::initializer_list<std::size_t> values)
        : Axes(HostSpan<const std::size_t>(values.begin(), values.size())) {}
    explicit Axes(HostSpan<const std::size_t> values);

    void push_back(std::size_t value);

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] const std::size_t* begin() const noexcept { return values_.data(); }
    [[nodiscard]] const std::size_t* end() const noexcept { return values_.data() + size_; }
    std::size_t& operator[](std::size_t axis) noexcept { return values_[axis]; }
    std::size_t operator[](std::size_t axis) const noexcept { return values_[axis]; }

    friend bool operator==(const Axes& a, const Axes& b) noexcept {
        return a.size_ == b.size_ && a.values_ == b.values_;
    }
    friend bool operator!=(const Axes& a, const Axes& b) noexcept { return !(a == b); }

private:
    std::array<std::size_t, max_rank> values_{};
    std::size_t size_ = 0;
};

/// Where a tensor's elements are in a buffer, counted in elements. With no axes it is the one element at `offset`.
/// A stride of 0 repeats an element.
struct Layout {
    Axes shape{};
    Axes strides{};
    std::size_t offset = 0;

    /// Packed and row-major.
    [[nodiscard]] static Layout contiguous(const Axes& shape, std::size_t offset = 0);

    /// Reads `count, rank, shape..., strides..., offset`. Throws `InvalidArgument` if the list contradicts itself.
    [[nodiscard]] static Layout from_metadata(HostSpan<const std::size_t> metadata);

    /// The same elements with the last two axes swapped. Throws `InvalidArgument` if it has fewer.
    [[nodiscard]] Layout transposed() const;

    /// Throws `DimensionOverflow` if a `size_t` cannot hold it.
    [[nodiscard]] std::size_t count() const;

    friend bool operator==(const Layout& a, const Layout& b) noexcept {
        return a.shape == b.shape && a.strides == b.strides && a.offset == b.offset;
    }
    friend bool operator!=(const Layout& a, const Layout& b) noexcept { return !(a == b); }
};

/// The operands of a product: `[batch..., M, K]` and `[batch..., K, N]`. Batch axes align from the right, and an extent
/// of 1 broadcasts. All of these throw `InvalidArgument` for shapes or lists that contradict themselves.
struct ProductLayout {
    Layout lhs{};
    Layout rhs{};

    /// Reads `M, K, N, lhs row stride, lhs column stride, rhs row stride, rhs column stride, lhs offset, rhs offset`.
    [[nodiscard]] static ProductLayout from_dot_metadata(HostSpan<const std::size_t> metadata);

    /// Reads `count, lhs rank, rhs rank, batch rank, lhs shape..., rhs shape..., batch shape..., lhs strides...,
    /// rhs strides..., lhs offset, rhs offset, M, K, N`.
    [[nodiscard]] static ProductLayout from_matmul_metadata(HostSpan<const std::size_t> metadata);

    /// The result's layout: `[batch..., M, N]`, packed and row-major from the start of its buffer.
    [[nodiscard]] Layout result() const;

    friend bool operator==(const ProductLayout& a, const ProductLayout& b) noexcept {
        return a.lhs == b.lhs && a.rhs == b.rhs;
    }
    friend bool operator!=(const ProductLayout& a, const ProductLayout& b) noexcept { return !(a == b); }
};

} // namespace cubind::kernels
