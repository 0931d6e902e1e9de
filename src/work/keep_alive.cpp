#include "work/keep_alive.hpp"

#include <algorithm>

namespace cubind::detail {

[[gnu::noinline]] void KeepAlive::add(const std::shared_ptr<const Footprint>& footprint) {
    footprints_.push_back({footprint});
}

void KeepAlive::add(const KeepAlive& other) {
    add_uses(other);
    for (const Ref<Object>& object : other.objects_) {
        add(object.get());
    }
}

void KeepAlive::add_uses(const KeepAlive& other) {
    for (Allocation* owner : other.memory_) {
        add_memory(owner);
    }
    borrowed_.widen(other.borrowed_);
    add(other.unseen_);
    tracked_.insert(tracked_.end(), other.tracked_.begin(), other.tracked_.end());
    for (const PlacedFootprint& each : other.footprints_) {
        add(each.footprint);
    }
}

void KeepAlive::take_objects(KeepAlive& other, const KeepAlive& successor) {
    for (const Ref<Object>& object : other.objects_) {
        if (!successor.surely_has(*object)) {
            if (objects_.size() == objects_.capacity()) {
                drop_repeats();
            }
            add(object.get());
        }
    }
    other.clear();
}

/// Buffers that take turns in a graph come back again and again while the device lags, and must not make this grow.
void KeepAlive::drop_repeats() {
    const auto address = [](const Ref<Object>& object) { return reinterpret_cast<std::uintptr_t>(object.get()); };
    std::sort(objects_.begin(), objects_.end(),
              [&](const auto& left, const auto& right) { return address(left) < address(right); });
    const auto same = [](const auto& left, const auto& right) { return left.get() == right.get(); };
    objects_.erase(std::unique(objects_.begin(), objects_.end(), same), objects_.end());
    objects_.reserve(2 * objects_.size());
}

void KeepAlive::clear() noexcept {
    id_ = unique_id();
    objects_.clear();
    memory_.clear();
    borrowed_ = {};
    unseen_ = Unseen::Nothing;
    tracked_.clear();
    footprints_.clear();
}

void KeepAlive::swap(KeepAlive& other) noexcept {
    std::swap(id_, other.id_);
    objects_.swap(other.objects_);
    memory_.swap(other.memory_);
    std::swap(borrowed_, other.borrowed_);
    std::swap(unseen_, other.unseen_);
    tracked_.swap(other.tracked_);
    footprints_.swap(other.footprints_);
}

} // namespace cubind::detail
