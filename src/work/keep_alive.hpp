#pragma once

#include "work/allocation.hpp"

#include <span>
#include <vector>

namespace cubind::detail {

class Footprint;

/// What `CUBIND_DEBUG=races` knows of a piece of recorded work, and its last node if nothing else tells that.
struct PlacedFootprint {
    std::shared_ptr<const Footprint> footprint;
    CUgraphNode node = nullptr;
};

/// What recorded work needs kept alive, and which memory it uses. Adding an object again is nearly free, and
/// `clear` keeps the storage, so a set that is refilled at every step stops allocating.
class KeepAlive {
public:
    KeepAlive() = default;
    KeepAlive(const KeepAlive& other) { add(other); }
    KeepAlive(KeepAlive&& other) noexcept { swap(other); }
    KeepAlive& operator=(KeepAlive other) noexcept {
        swap(other);
        return *this;
    }
    ~KeepAlive() = default;

    void add(Object* object) {
        if (object != nullptr && object->note_added_to(id_)) [[unlikely]] {
            objects_.emplace_back(object);
        }
    }

    void add(const Use& use) {
        add_memory(use.owner);
        if ((use.owner == nullptr || use.owner->uses == nullptr) && use.extent != 0) {
            borrowed_.widen({use.start, use.start});
        }
        if (use.owner != nullptr && use.owner->kind == MemoryKind::Tracked) {
            tracked_.push_back(use);
        }
    }

    void add(Unseen unseen) noexcept { unseen_ = std::max(unseen_, unseen); }
    void add(const std::shared_ptr<const Footprint>& footprint);
    void add(const KeepAlive& other);
    /// Adds only the memory of `other`.
    void add_uses(const KeepAlive& other);

    /// Takes the objects of `other` but not its uses, and empties it. Those that `successor` has are dropped.
    void take_objects(KeepAlive& other, const KeepAlive& successor);

    void clear() noexcept;
    void swap(KeepAlive& other) noexcept;

    /// A quick test. It is false for an object that is here but was added to another set since.
    [[nodiscard]] bool surely_has(const Object& object) const noexcept { return object.was_last_added_to(id_); }

    /// A quick test that adding these uses would change nothing.
    [[nodiscard]] bool surely_covers(std::span<const Argument> uses) const noexcept {
        for (const Use& use : uses) { // NOLINT(readability-use-anyofallof): that is slower
            const Allocation* owner = use.owner;
            if (owner == nullptr
                    ? use.extent != 0
                    : !surely_has(*owner) || owner->uses == nullptr || owner->kind == MemoryKind::Tracked) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] bool empty() const noexcept { return objects_.empty(); }
    /// A range that has every bare address.
    [[nodiscard]] const AddressRange& borrowed() const noexcept { return borrowed_; }
    [[nodiscard]] Unseen unseen() const noexcept { return unseen_; }
    /// These two may name a buffer more than once.
    [[nodiscard]] std::span<Allocation* const> memory() const noexcept { return memory_; }
    [[nodiscard]] std::span<const Use> tracked() const noexcept { return tracked_; }

    [[nodiscard]] std::span<const PlacedFootprint> footprints() const noexcept { return footprints_; }
    [[nodiscard]] std::span<PlacedFootprint> footprints() noexcept { return footprints_; }

    /// Whether the two have the same memory, in the same order, and none of it is tracked.
    [[nodiscard]] bool has_plain_memory_of(const KeepAlive& other) const noexcept {
        return memory_ == other.memory_ && borrowed_ == other.borrowed_ && unseen_ == other.unseen_ && tracked_.empty();
    }

private:
    void add_memory(Allocation* owner) {
        if (owner != nullptr && owner->note_added_to(id_)) [[unlikely]] {
            objects_.emplace_back(owner);
            memory_.push_back(owner);
        }
    }
    void drop_repeats();

    std::uint64_t id_ = unique_id();
    std::vector<Ref<Object>> objects_;
    std::vector<Allocation*> memory_;
    AddressRange borrowed_;
    Unseen unseen_ = Unseen::Nothing;
    std::vector<Use> tracked_;
    std::vector<PlacedFootprint> footprints_;
};

} // namespace cubind::detail
