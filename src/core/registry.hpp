#pragma once

#include "core/object.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace cubind::detail {

/// Finds living objects without owning them. Each must `remove` itself in its destructor.
template <class T>
class Registry {
public:
    /// The object that `matches`, or else a new one from `make`.
    template <class Matches, class Make>
    Ref<T> find_or_add(const Matches& matches, const Make& make) {
        const std::lock_guard lock(mutex_);
        for (T* object : objects_) {
            if (matches(*object) && object->try_retain()) {
                Ref<T> found(object);
                release(object);
                return found;
            }
        }
        // Nothing may throw once the object exists, since its destructor takes this lock.
        objects_.reserve(objects_.size() + 1);
        Ref<T> made = make();
        objects_.push_back(made.get());
        return made;
    }

    template <class Matches>
    [[nodiscard]] bool has_any(const Matches& matches) {
        const std::lock_guard lock(mutex_);
        return std::any_of(objects_.begin(), objects_.end(), [&](const T* object) { return matches(*object); });
    }

    /// `visit` may be given an object whose destructor has begun.
    template <class Visit>
    void for_each(const Visit& visit) {
        const std::lock_guard lock(mutex_);
        std::for_each(objects_.begin(), objects_.end(), [&](T* object) { visit(*object); });
    }

    void remove(T* object) noexcept {
        const std::lock_guard lock(mutex_);
        std::erase(objects_, object);
    }

private:
    std::mutex mutex_;
    std::vector<T*> objects_;
};

} // namespace cubind::detail
