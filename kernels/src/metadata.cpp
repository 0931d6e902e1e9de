#include "src/checks.hpp"

namespace cubind::kernels {
namespace {

/// Takes a flat list apart from the front.
class MetadataReader {
public:
    MetadataReader(const char* operation, HostSpan<const std::size_t> metadata)
        : operation_(operation), metadata_(metadata) {}

    Axes axes(std::size_t count, const char* what) {
        if (count > metadata_.size() - read_) {
            detail::refuse(ErrorCode::InvalidArgument, {"the metadata of ", operation_, " has ", metadata_.size(),
                                                        " values, and is too short for its ", what});
        }
        read_ += count;
        return Axes(metadata_.subspan(read_ - count, count));
    }

    std::size_t value(const char* what) { return axes(1, what)[0]; }

    void finish() const {
        if (read_ != metadata_.size()) {
            detail::refuse(ErrorCode::InvalidArgument,
                           {"the metadata of ", operation_, " has ", metadata_.size(), " values, and needs ", read_});
        }
    }

    template <class Value>
    void agree(const char* what, const Value& stated, const Value& implied) const {
        if (stated != implied) {
            detail::refuse(ErrorCode::InvalidArgument, {"the metadata of ", operation_, " gives ", what, " as ", stated,
                                                        ", and its shapes give ", implied});
        }
    }

private:
    const char* operation_;
    HostSpan<const std::size_t> metadata_;
    std::size_t read_ = 0;
};

} // namespace

Layout Layout::from_metadata(HostSpan<const std::size_t> metadata) {
    MetadataReader reader("const_set", metadata);
    const std::size_t count = reader.value("count");
    const std::size_t rank = reader.value("rank");
    const Layout layout{reader.axes(rank, "shape"), reader.axes(rank, "strides"), reader.value("offset")};
    reader.finish();
    reader.agree("the count", count, layout.count());
    return layout;
}

ProductLayout ProductLayout::from_dot_metadata(HostSpan<const std::size_t> metadata) {
    MetadataReader reader("dot", metadata);
    const Axes sizes = reader.axes(3, "M, K and N");
    ProductLayout layout{{{sizes[0], sizes[1]}, reader.axes(2, "lhs strides")},
                         {{sizes[1], sizes[2]}, reader.axes(2, "rhs strides")}};
    layout.lhs.offset = reader.value("lhs offset");
    layout.rhs.offset = reader.value("rhs offset");
    reader.finish();
    return layout;
}

ProductLayout ProductLayout::from_matmul_metadata(HostSpan<const std::size_t> metadata) {
    MetadataReader reader("matmul", metadata);
    const std::size_t count = reader.value("count");
    const Axes ranks = reader.axes(3, "ranks");
    ProductLayout layout;
    layout.lhs.shape = reader.axes(ranks[0], "lhs shape");
    layout.rhs.shape = reader.axes(ranks[1], "rhs shape");
    const Axes batch = reader.axes(ranks[2], "batch shape");
    layout.lhs.strides = reader.axes(ranks[0], "lhs strides");
    layout.rhs.strides = reader.axes(ranks[1], "rhs strides");
    layout.lhs.offset = reader.value("lhs offset");
    layout.rhs.offset = reader.value("rhs offset");
    const Axes sizes = reader.axes(3, "M, K and N");
    reader.finish();

    const Layout result = layout.result();
    const std::size_t batch_rank = result.shape.size() - 2;
    reader.agree("the batch shape", batch, Axes(std::span(result.shape.begin(), batch_rank)));
    reader.agree("M, K and N", sizes,
                 Axes{result.shape[batch_rank], layout.lhs.shape[ranks[0] - 1], result.shape[batch_rank + 1]});
    reader.agree("the count", count, result.count());
    return layout;
}

} // namespace cubind::kernels
