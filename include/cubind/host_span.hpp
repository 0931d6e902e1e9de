#pragma once

#include <cubind/detail/standard.hpp>

#include <cstddef>
#include <string_view> // The lightest header that has std::begin.
#include <utility>

namespace cubind {
namespace detail {

[[noreturn]] void throw_not_contiguous();

/// Const may be added, and anything is a `void`; unlike with pointers, a derived class is not its base.
template <class From, class To>
inline constexpr bool is_element_of =
    std::is_convertible_v<From*, To*> &&
    (std::is_void_v<To> || std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>);

template <class Range, class Iterator>
using IfHasData = If<std::is_same_v<decltype(std::declval<Range&>().data()),
                                    std::remove_reference_t<decltype(*std::declval<Iterator>())>*>>;

/// A contiguous host range has pointers for iterators, or has `data()` and iterators with random access.
template <class Range, class Iterator = decltype(std::begin(std::declval<Range&>())),
          class = decltype(std::end(std::declval<Range&>()) - std::declval<Iterator>()),
          If<std::is_pointer_v<Iterator> || compiles<IfHasData, Range, Iterator>> = 0>
Iterator host_iterator(Range& range);

template <class Range>
using HostElement = std::remove_reference_t<decltype(*detail::host_iterator(std::declval<Range&>()))>;

} // namespace detail

/// Borrowed host memory, in place of C++20's `std::span`. The two convert to each other.
template <class T>
class HostSpan {
public:
    HostSpan() = default;
    constexpr HostSpan(T* data, std::size_t size) noexcept : data_(data), size_(size) {}
    template <std::size_t size>
    constexpr HostSpan(T (&array)[size]) noexcept : data_(array), size_(size) {}

    /// Takes any contiguous host range. Throws `InvalidArgument` for one with gaps, such as a matrix's column.
    template <class Range, detail::If<detail::is_element_of<detail::HostElement<Range>, T>> = 0>
    constexpr HostSpan(Range&& range) { // NOLINT(bugprone-forwarding-reference-overload): constrained
        const auto first = std::begin(range);
        const auto count = std::end(range) - first;
        if (count > 0) {
            data_ = __builtin_addressof(*first);
            size_ = static_cast<std::size_t>(count);
            if (__builtin_addressof(*(first + (count - 1))) != data_ + (count - 1)) {
                detail::throw_not_contiguous();
            }
        }
    }

    /// As in `std::span`. No index is checked.
    [[nodiscard]] constexpr T* data() const noexcept { return data_; }
    [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
    [[nodiscard]] constexpr std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
    [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] constexpr T* begin() const noexcept { return data_; }
    [[nodiscard]] constexpr T* end() const noexcept { return data_ + size_; }
    [[nodiscard]] constexpr T& front() const noexcept { return data_[0]; }
    [[nodiscard]] constexpr T& back() const noexcept { return data_[size_ - 1]; }
    constexpr T& operator[](std::size_t index) const noexcept { return data_[index]; }
    [[nodiscard]] constexpr HostSpan subspan(std::size_t offset, std::size_t count) const noexcept {
        return {data_ + offset, count};
    }
    [[nodiscard]] constexpr HostSpan subspan(std::size_t offset) const noexcept {
        return subspan(offset, size_ - offset);
    }

private:
    T* data_ = nullptr;
    std::size_t size_ = 0;
};

} // namespace cubind

#if __cplusplus >= 202002L
#include <span>

/// Lets `std::span` and the range algorithms take a temporary one.
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<cubind::HostSpan<T>> = true;
#endif
