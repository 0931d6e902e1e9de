#include "src/checks.hpp"

#include <algorithm>

namespace cubind::kernels {
namespace {

using detail::refuse;

void check_matrices(const char* name, const Layout& layout) {
    detail::check_rank(name, layout);
    if (layout.shape.size() < 2) {
        refuse(ErrorCode::InvalidArgument, {name, " has shape ", layout.shape, ", and needs at least two axes"});
    }
}

} // namespace

Axes::Axes(HostSpan<const std::size_t> values) : size_(values.size()) {
    if (size_ > max_rank) {
        refuse(ErrorCode::Unsupported, {"a layout has ", size_, " axes, and the limit is ", max_rank});
    }
    std::copy(values.begin(), values.end(), values_.begin());
}

void Axes::push_back(std::size_t value) {
    if (size_ == max_rank) {
        refuse(ErrorCode::Unsupported, {"cannot add an axis to ", *this, ": the limit is ", max_rank});
    }
    values_[size_++] = value;
}

Layout Layout::contiguous(const Axes& shape, std::size_t offset) {
    Layout layout{shape, shape, offset};
    // A stride can wrap only if the count overflows, which is refused, or is 0, when no stride is used.
    static_cast<void>(layout.count());
    std::size_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        layout.strides[axis] = stride;
        stride *= shape[axis];
    }
    return layout;
}

Layout Layout::transposed() const {
    check_matrices("a layout to transpose", *this);
    Layout result = *this;
    const std::size_t last = shape.size() - 1;
    std::swap(result.shape[last - 1], result.shape[last]);
    std::swap(result.strides[last - 1], result.strides[last]);
    return result;
}

std::size_t Layout::count() const {
    if (std::find(shape.begin(), shape.end(), 0) != shape.end()) {
        return 0;
    }
    std::size_t total = 1;
    for (const std::size_t extent : shape) {
        if (__builtin_mul_overflow(total, extent, &total)) {
            refuse(ErrorCode::DimensionOverflow, {"shape ", shape, " has more elements than 64 bits can count"});
        }
    }
    return total;
}

Layout ProductLayout::result() const {
    check_matrices("a product's lhs", lhs);
    check_matrices("a product's rhs", rhs);
    const auto extent = [](const Layout& layout, std::size_t from_end) {
        return from_end <= layout.shape.size() ? layout.shape[layout.shape.size() - from_end] : 1;
    };
    const auto refuse_extents = [&](const char* what, std::size_t left, std::size_t right, const char* rule) {
        refuse(ErrorCode::InvalidArgument,
               {"cannot multiply shapes ", lhs.shape, " and ", rhs.shape, ": ", what, left, " and ", right, rule});
    };
    if (extent(lhs, 1) != extent(rhs, 2)) {
        refuse_extents("the inner extents ", extent(lhs, 1), extent(rhs, 2), " must be equal");
    }
    Axes shape;
    for (std::size_t from_end = std::max(lhs.shape.size(), rhs.shape.size()); from_end > 2; --from_end) {
        const std::size_t left = extent(lhs, from_end);
        const std::size_t right = extent(rhs, from_end);
        if (left != right && left != 1 && right != 1) {
            refuse_extents("the batch extents ", left, right, " must be equal, or one of them 1");
        }
        shape.push_back(left == 1 ? right : left);
    }
    shape.push_back(extent(lhs, 2));
    shape.push_back(extent(rhs, 1));
    return Layout::contiguous(shape);
}

} // namespace cubind::kernels
