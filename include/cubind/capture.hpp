#pragma once

#include <cubind/detail/callable_ref.hpp>
#include <cubind/memory_ref.hpp>

namespace cubind {

/// Which of the calls that the driver cannot capture (`cudaMalloc`, say) it refuses while the capture lasts: those of
/// every thread, those of the capturing thread, or none. cubind's own allocations spoil none.
enum class CaptureMode { Global, ThreadLocal, Relaxed };

/// Borrows anything that can be called with a `CaptureScope&`. Its result is ignored.
using CaptureCallback = detail::CallableRef<CaptureScope&>;

/// The `Queue` of a capture or of a `Replay`, and what `_record` methods write to. It lives only as long as the
/// callback that receives it.
class CaptureScope {
public:
    CaptureScope(const CaptureScope&) = delete;
    CaptureScope& operator=(const CaptureScope&) = delete;
    ~CaptureScope() = default;

    /// Records what other code queues, such as NCCL, Thrust or `<<<>>>`: `queue_work` is called with a capturing
    /// `StreamRef`, at each run of a `Replay`. It must not use this scope.
    template <class QueueWork, detail::If<std::is_invocable_v<QueueWork&, const StreamRef&>> = 0>
    void foreign(QueueWork&& queue_work, int line = __builtin_LINE()) {
        begin_key_at<void>(queue_work, line);
        record_foreign(queue_work, false);
    }

    /// The same, but a `Replay` reuses the capture while `key` stays the same, so the key must hold all that the work
    /// depends on. It calls `queue_work` again in the second run and now and then after, and throws `CaptureViolation`
    /// if the work has changed. A key is a plain value or pointer, a string or vector of those, a buffer (its address
    /// and size), or a tuple of keys.
    template <class Key, class QueueWork, detail::If<std::is_invocable_v<QueueWork&, const StreamRef&>> = 0>
    void foreign(const Key& key, QueueWork&& queue_work, int line = __builtin_LINE()) {
        begin_key_at<Key>(queue_work, line);
        add_to_key(key);
        record_foreign(queue_work, true);
    }

    /// Records `body` as a loop that the device runs for as long as `flag` is not 0. The flag is one `int`, and is read
    /// before each round. `body` is called once, now. It may hold launches, copies, fills, library calls, foreign
    /// kernels and further conditions; other work throws `Unsupported`.
    void repeat_while(MemoryRef<const int> flag, CaptureCallback body);

    /// As `repeat_while`, but the device runs `body` once if `flag` is not 0.
    void when(MemoryRef<const int> flag, CaptureCallback body);

    /// A capturing stream, for work that takes no `Queue`. Under `Replay`, asking for it makes the run a recapture,
    /// which `foreign` avoids.
    [[nodiscard]] StreamRef stream();

private:
    friend detail::Access;
    explicit CaptureScope(detail::Recorder& recorder) noexcept : state_(&recorder) {}

    /// Keys or callbacks of different types, different functions, and calls on different lines never share a capture.
    template <class Key, class QueueWork>
    static void begin_key_at(QueueWork& queue_work, int line) {
        static char type = 0;
        begin_key(&type);
        add_to_key(line);
        if constexpr (std::is_pointer_v<std::decay_t<QueueWork>>) {
            add_to_key(std::decay_t<QueueWork>(queue_work));
        }
    }

    // Each of these compiles for one kind of key.
    template <class Key>
    using LikeVector = decltype(std::declval<const Key&>().begin() + std::declval<const Key&>().size());
    template <class Key>
    using LikeStdSpan = decltype(Key::extent);
    template <class Key>
    using LikeTuple = decltype(std::tuple_size<Key>::value);

    template <class Key, std::size_t... index>
    static void add_parts_to_key(const Key& key, std::index_sequence<index...>) {
        using std::get;
        (add_to_key(get<index>(key)), ...);
    }

    template <class Key>
    static void add_to_key(const Key& key) {
        if constexpr (detail::is_on_device<const Key>) {
            const MemoryRef<const void> memory(key);
            add_to_key(memory.address());
            add_to_key(memory.size());
        } else if constexpr (detail::compiles<detail::PinnedOwnerOf, const Key>) {
            add_to_key(static_cast<const void*>(key.data()));
            add_to_key(key.size());
        } else if constexpr (detail::compiles<LikeVector, Key>) {
            static_assert(!detail::compiles<LikeStdSpan, Key>,
                          "as a key, a std::span could mean its address or its elements; "
                          "give its data() and size(), or a vector");
            add_to_key(key.size());
            for (const auto& part : key) {
                add_to_key(part);
            }
        } else if constexpr (detail::compiles<LikeTuple, Key>) {
            add_parts_to_key(key, std::make_index_sequence<std::tuple_size<Key>::value>());
        } else {
            static_assert(!std::is_same_v<Key, const char*>,
                          "as a key, give text as a std::string_view, and an address as a const void*");
            static_assert(std::is_trivially_copyable_v<Key>, "the key of foreign work must be made of plain values");
            add_key_bytes(__builtin_addressof(key), sizeof(Key)); // NOLINT(bugprone-sizeof-expression)
        }
    }

    static void begin_key(const void* place);
    static void add_key_bytes(const void* bytes, std::size_t count);
    void record_foreign(detail::CallableRef<const StreamRef&> queue_work, bool has_key);

    detail::Recorder* state_;
};

} // namespace cubind
