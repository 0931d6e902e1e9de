#pragma once

#include <cubind/memory_ref.hpp>

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace cubind {

/// All that some foreign work depends on: a plain value or pointer, a string or vector of those, a buffer (its address
/// and size), or a tuple of keys. It is copied, and the default is no key.
class ForeignKey {
public:
    ForeignKey() = default;

    /// Several parts may also stand in braces: `{rows, alpha}`.
    template <class First, class... Others, detail::If<!std::is_same_v<First, ForeignKey>> = 0>
    ForeignKey(const First& first, const Others&... others) {
        static char types = 0; // Keys of different types are never equal.
        add(static_cast<const void*>(&types));
        add(first);
        (add(others), ...);
    }

    /// For cubind itself, which compares keys by these. Empty for no key.
    [[nodiscard]] std::string_view bytes() const noexcept {
        return many_.empty() ? std::string_view(few_.data(), size_) : many_;
    }

private:
    // Each of these compiles for one kind of key.
    template <class Key>
    using LikeVector = decltype(std::declval<const Key&>().begin() + std::declval<const Key&>().size());
    template <class Key>
    using LikeStdSpan = decltype(Key::extent);
    template <class Key>
    using LikeTuple = decltype(std::tuple_size<Key>::value);

    template <class Key, std::size_t... index>
    void add_parts(const Key& key, std::index_sequence<index...>) {
        using std::get;
        (add(get<index>(key)), ...);
    }

    template <class Key>
    void add(const Key& key) {
        if constexpr (detail::is_on_device<const Key>) {
            const MemoryRef<const void> memory(key);
            add(memory.address());
            add(memory.size());
        } else if constexpr (detail::compiles<detail::PinnedOwnerOf, const Key>) {
            add(static_cast<const void*>(key.data()));
            add(key.size());
        } else if constexpr (detail::compiles<LikeVector, Key>) {
            static_assert(!detail::compiles<LikeStdSpan, Key>,
                          "as a key, a std::span could mean its address or its elements; "
                          "give its data() and size(), or a vector");
            add(key.size());
            for (const auto& part : key) {
                add(part);
            }
        } else if constexpr (detail::compiles<LikeTuple, Key>) {
            add_parts(key, std::make_index_sequence<std::tuple_size<Key>::value>());
        } else {
            static_assert(!std::is_same_v<Key, const char*>,
                          "as a key, give text as a std::string_view, and an address as a const void*");
            static_assert(std::is_trivially_copyable_v<Key>, "the key of foreign work must be made of plain values");
            add_bytes(__builtin_addressof(key), sizeof(Key)); // NOLINT(bugprone-sizeof-expression)
        }
    }

    void add_bytes(const void* bytes, std::size_t count);

    /// A short key is in `few_`, so that it needs no allocation.
    std::array<char, 128> few_{};
    std::size_t size_ = 0;
    std::string many_;
};

namespace detail {

/// Where a program gives foreign work. Two places never share a capture.
struct CallSite {
    /// As a default argument, this is the caller's place.
    static CallSite here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) noexcept {
        return {file, line};
    }

    /// Callbacks of different types, and different functions, count as different places.
    template <class QueueWork>
    [[nodiscard]] CallSite with(QueueWork& queue_work) const noexcept {
        static char type = 0;
        if constexpr (std::is_pointer_v<std::decay_t<QueueWork>>) {
            return {file, line, reinterpret_cast<std::uintptr_t>(std::decay_t<QueueWork>(queue_work))};
        } else {
            return {file, line, reinterpret_cast<std::uintptr_t>(&type)};
        }
    }

    const char* file;
    int line;
    std::uintptr_t callback = 0;
};

} // namespace detail
} // namespace cubind
