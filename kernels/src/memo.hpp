#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace cubind::kernels::detail {

/// Remembers up to `Most` values by the numbers that decide them. When it is full it starts afresh, so it follows a
/// program from one phase to the next. Any thread may use it.
template <class Value, std::size_t Most>
class Memo {
public:
    /// Calls `make` if the value is not known. Nothing is remembered if that throws.
    template <class Make>
    [[nodiscard]] Value find(std::span<const std::size_t> numbers, Make make) {
        const std::string_view key(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
        std::unique_lock lock(mutex_);
        if (const auto found = values_.find(key); found != values_.end()) {
            return found->second;
        }
        lock.unlock();
        Value value = make();
        lock.lock();
        if (values_.size() == Most) {
            values_.clear();
        }
        values_.emplace(key, value);
        return value;
    }

private:
    /// Lets a key be looked up without a copy of it.
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void; // NOLINT(readability-identifier-naming): the standard's name
    };

    std::mutex mutex_;
    std::unordered_map<std::string, Value, Hash, std::equal_to<>> values_;
};

} // namespace cubind::kernels::detail
