#pragma once

#include <cubind/context.hpp>
#include <cubind/copy.hpp>
#include <cubind/detail/block.hpp>

namespace cubind {

/// A view of an image or a volume whose rows need not follow each other closely: in device memory, in a host range, or
/// in the array of a texture. Like a `MemoryRef` it keeps nothing alive, and knows its owner.
template <class T>
class Pitched {
public:
    using element_type = T;

    /// For cubind's own use. Make one with `cubind::pitched`.
    explicit Pitched(const detail::Block& block) noexcept : block_(block) {}
    [[nodiscard]] const detail::Block& block() const noexcept { return block_; }

    /// Adds const.
    template <class U, class = typename detail::IfConstOf<T, U>::Type>
    operator Pitched<U>() const noexcept {
        return Pitched<U>(block_);
    }

    [[nodiscard]] Extent extent() const noexcept { return block_.extent; }

    /// The part of size `extent` that begins at `origin`. Throws `OutOfBounds`.
    [[nodiscard]] Pitched window(const Origin& origin, const Extent& extent) const {
        return Pitched(block_.window(origin, extent));
    }

private:
    detail::Block block_;
};

/// Views device memory or a contiguous host range as rows. `pitch` counts the elements from one row to the next, and
/// `slice_rows` the rows from one slice to the next; 0 means no padding. Throws `InvalidArgument` if rows or slices
/// would overlap, and `OutOfBounds` if they do not fit.
template <class Memory>
[[nodiscard]] Pitched<detail::Element<Memory>> pitched(Memory&& memory, const Extent& extent, std::size_t pitch = 0,
                                                       std::size_t slice_rows = 0) {
    return Pitched<detail::Element<Memory>>(detail::Block::in(detail::region(memory), extent, pitch, slice_rows));
}

namespace detail {

[[nodiscard]] std::size_t aligned_pitch(const Context& context, std::size_t width, std::size_t element_size);

/// Blocks if `queue` is null.
GraphNode copy(const Block& destination, const Block& source, const Queue* queue);
void download(void* destination, const Block& source, const StreamRef* stream);

template <class T>
Pitched<T> rows_of(const Pitched<T>& view) noexcept {
    return view;
}
template <class Owner>
auto rows_of(Owner& owner) -> decltype(owner.texels()) {
    return owner.texels();
}

/// Compiles for a `Pitched`, a `Texture` or a `Surface`.
template <class Given>
using RowsOf = decltype(detail::rows_of(std::declval<Given&>()));

template <class Given>
inline constexpr bool has_rows = compiles<RowsOf, Given>;

template <class Given>
typename Bare<RowsOf<Given>>::element_type* cell_pointer(Given& given);
template <class Given, If<!has_rows<Given>> = 0>
Element<Given>* cell_pointer(Given& given);

/// The element type of anything that a pitched copy takes.
template <class Given>
using Cell = std::remove_pointer_t<decltype(detail::cell_pointer(std::declval<Given&>()))>;

template <class From, class To>
using IfCellsFit = If<std::is_same_v<std::remove_cv_t<Cell<From>>, Cell<To>>>;

/// Compilers show this name in their messages.
template <class From, class To>
inline constexpr bool has_rows_copyable_to = compiles<IfCellsFit, From, To> && (has_rows<From> || has_rows<To>);

template <class From, class To>
using IfRowsCopyable = If<has_rows_copyable_to<From, To>>;

/// An end that has no rows of its own takes those of the other.
template <class Given, class Other>
Block block_of(Given& given, Other& other) {
    if constexpr (has_rows<Given>) {
        return detail::rows_of(given).block();
    } else {
        return Block::packed(region(given), detail::rows_of(other).extent());
    }
}

template <class T>
std::vector<T> to_vector(const Block& source, const StreamRef* stream) {
    std::vector<T> host(source.extent.count());
    download(host.data(), source, stream);
    return host;
}

} // namespace detail

/// The least pitch for rows of `width` elements at which each row is aligned for fast access and for a `Texture`.
template <class T>
[[nodiscard]] std::size_t aligned_pitch(const Context& context, std::size_t width) {
    return detail::aligned_pitch(context, width, sizeof(T));
}

/// Copies to or from a `Pitched`, a `Texture` or a `Surface`. The other end is one of those of the same extent, or
/// memory or a host range that holds the rows with no padding. Otherwise as the plain `copy`.
/// Two windows of one image may be copied to each other unless they share an element.
template <class Destination, class Source, detail::IfRowsCopyable<Source, Destination> = 0>
void copy(Destination&& destination, Source&& source) {
    detail::copy(detail::block_of(destination, source), detail::block_of(source, destination), nullptr);
}

/// Queues the copy. The driver cannot update its node, so giving `{exec, node}` another throws `GraphUpdateFailed`.
template <class Destination, class Source, detail::IfRowsCopyable<Source, Destination> = 0>
GraphNode copy(Destination&& destination, Source&& source, const Queue& queue) {
    return detail::copy(detail::block_of(destination, source), detail::block_of(source, destination), &queue);
}

/// Downloads the rows with no padding. Otherwise as the plain `to_vector`.
template <class Source, detail::If<detail::has_rows<Source>> = 0>
[[nodiscard]] auto to_vector(const Source& source) {
    return detail::to_vector<std::remove_cv_t<detail::Cell<Source>>>(detail::rows_of(source).block(), nullptr);
}
template <class Source, detail::If<detail::has_rows<Source>> = 0>
[[nodiscard]] auto to_vector(const Source& source, StreamRef stream) {
    return detail::to_vector<std::remove_cv_t<detail::Cell<Source>>>(detail::rows_of(source).block(), &stream);
}

} // namespace cubind
