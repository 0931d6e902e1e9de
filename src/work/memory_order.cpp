#include "work/memory_order.hpp"

#include "driver/pointers.hpp"

namespace cubind::detail {
namespace {

/// Makes one stream wait for the work of others.
class Follower {
public:
    Follower(Device& device, CUstream stream) noexcept
        : device_(device), stream_(stream), own_(device.pending.timeline_of(stream)) {}
    Follower(const Follower&) = delete;
    Follower& operator=(const Follower&) = delete;
    /// Only now, since another thread may have found some work done meanwhile, which was then not waited for.
    ~Follower() { rely_on_incidental_waits(); }

    /// Whether one of the device's timelines, from this index on, has work that the stream does not follow yet.
    [[nodiscard]] bool is_behind(std::uint8_t first) const noexcept {
        return std::ranges::any_of(device_.pending.timelines().subspan(first), [&](const Timeline& timeline) {
            return timeline.last_work > followed(device_, timeline);
        });
    }

    void follow(Allocation& memory) const {
        follow(memory.device(), memory.uses, memory.range);
        if (memory.has_other_users()) [[unlikely]] {
            for (Allocation::User* user : memory.users()) {
                if (user->device.get() != &memory.device()) {
                    follow(*user->device, &user->uses, memory.range);
                }
            }
        }
    }

    /// A launch does not wait for foreign streams on foreign memory. Whoever owns both orders them, and a null stream
    /// is how a framework names its default one.
    void follow_borrowed(const AddressRange& range, bool is_launch) const {
        if (is_launch && !is_behind(foreign_timeline)) {
            return;
        }
        AddressRange rest = range;
        while (const Ref<Allocation> owner = allocation_in(rest)) {
            follow(*owner);
            rest.first = owner->range.last + 1;
        }
        if (rest == range && is_behind(is_launch ? foreign_timeline + 1 : foreign_timeline)) {
            // Earlier work may have been given a pointer to any part of the allocation.
            const auto [start, bytes] = allocation_around(range.first);
            AddressRange whole = range;
            whole.widen(bytes != 0 ? AddressRange{start, start + bytes - 1} : range);
            follow(device_, nullptr, whole, !is_launch);
        }
    }

    /// For a launch, which as above leaves foreign streams alone.
    void follow_unseen(Unseen unseen) const {
        if (unseen == Unseen::Nothing) {
            return;
        }
        for (Timeline& timeline : device_.pending.timelines().subspan(foreign_timeline + 1)) {
            // A copy is given a variable as a bare address.
            const Period last = unseen == Unseen::Anything
                                    ? timeline.last_work.load()
                                    : std::max<Period>({timeline.last_with_anything, timeline.last_with_variables,
                                                        timeline.last_borrowed});
            if (last > followed(device_, timeline)) {
                follow(device_, timeline, last);
            }
        }
    }

private:
    [[nodiscard]] Period followed(const Device& user, const Timeline& timeline) const noexcept {
        return &user == &device_ && stream_ == CU_STREAM_LEGACY ? timeline.before_default : timeline.finished;
    }

    void follow(Device& user, const LastUses* uses, const AddressRange& range, bool with_foreign = true) const {
        for (Timeline& timeline : user.pending.timelines()) {
            const Period done = followed(user, timeline);
            if (&timeline == &own_ || timeline.last_work <= done) {
                continue;
            }
            // Memory with no owner may be a variable.
            const Period last = std::max({timeline.last_use(uses, range), timeline.last_with_anything.load(),
                                          uses == nullptr ? timeline.last_with_variables.load() : 0});
            if (last > done && (with_foreign || timeline.index != foreign_timeline)) {
                follow(user, timeline, last);
            }
        }
    }

    void follow(Device& user, Timeline& timeline, Period period) const noexcept {
        std::shared_ptr<Checkpoint> end;
        if (const ContextGuard guard{user, std::nothrow}; guard && timeline.index == foreign_timeline) {
            user.pending.wait_for_foreign(period);
        } else if (guard) {
            end = user.pending.checkpoint_after(timeline, period);
        }
        if (end && !driver_in_use().stream_wait_event(stream_, end->event, 0).ok()) {
            driver_in_use().event_synchronize(end->event).ignore();
        } else if (end && &user == &device_ && stream_ == CU_STREAM_LEGACY) {
            raise_to(timeline.before_default, end->period);
        }
    }

    Device& device_;
    CUstream stream_;
    const Timeline& own_;
};

} // namespace

void WorkNote::add(Device& device, CUstream stream, const Use& use) const {
    Allocation* owner = use.owner;
    if (owner != nullptr && &owner->device() != &device) [[unlikely]] {
        raise_to((*owner->uses_on(device))[index_], now_);
        return;
    }
    add(use);
    if (index_ == foreign_timeline && owner != nullptr && owner->freeing_stream != stream) {
        raise_to(owner->last_stray_use, now_);
    }
}

void WorkNote::add(const AddressRange& borrowed) const noexcept {
    if (!borrowed.empty()) {
        timeline_.borrowed.add(borrowed);
        raise_to(timeline_.last_borrowed, now_);
    }
}

void WorkNote::add(Object* resource) const noexcept {
    if (index_ == foreign_timeline && resource != nullptr) {
        raise_to(resource->last_foreign_use, now_);
    }
}

[[gnu::flatten]] void note_queued(CUstream stream, const Work& work) {
    const WorkNote note(work.device.pending.timeline_of(stream));
    note.add(work.resource);
    note.add(work.operation.unseen);
    for (const Argument& argument : work.arguments.first(work.has_memory() ? work.arguments.size() : 0)) {
        note.add(work.device, stream, argument);
    }
}

[[gnu::flatten]] void note_queued(Device& device, CUstream stream, const KeepAlive& graph) {
    const WorkNote note(device.pending.timeline_of(stream));
    note.add(graph.borrowed());
    note.add(graph.unseen());
    for (Allocation* owner : graph.memory()) {
        note.add(device, stream, {.owner = owner});
    }
}

void note_queued(Device& device, CUstream stream, const Use& use) {
    WorkNote(device.pending.timeline_of(stream)).add(device, stream, use);
}

void follow_earlier_work(const Work& work) {
    const Follower follower(work.device, CU_STREAM_LEGACY);
    follower.follow_unseen(work.operation.unseen);
    for (const Argument& argument : work.arguments.first(work.has_memory() ? work.arguments.size() : 0)) {
        if (argument.owner == nullptr || argument.owner->uses == nullptr) {
            if (argument.extent != 0) {
                follower.follow_borrowed({argument.start, argument.start},
                                         !work.is(Operation::Kind::Copy) && !work.is(Operation::Kind::Fill));
            }
        } else if (!is_tracked(argument)) {
            follower.follow(*argument.owner);
        }
    }
}

void follow_earlier_work(Device& device, const KeepAlive& graph) {
    const Follower follower(device, CU_STREAM_LEGACY);
    follower.follow_unseen(graph.unseen());
    if (!graph.borrowed().empty()) {
        follower.follow_borrowed(graph.borrowed(), true);
    }
    for (Allocation* owner : graph.memory()) {
        if (!owner->is_tracked()) {
            follower.follow(*owner);
        }
    }
}

void follow_earlier_work(Allocation& memory) noexcept {
    // A foreign stream shares its timeline with the other foreign ones, which the follower therefore leaves out.
    memory.device().pending.wait_for_foreign(memory.last_stray_use);
    Follower(memory.device(), memory.freeing_stream).follow(memory);
}

void wait_until_unused(Allocation& memory) noexcept {
    // All of cubind's streams are waited for, since a struct or a table of pointers may have led there unseen.
    const auto wait = [&](Device& user, const LastUses* uses) {
        user.pending.wait();
        user.pending.wait_for_foreign(user.pending.timeline(foreign_timeline).last_use(uses, memory.range));
    };
    for (Allocation::User* user : memory.users()) {
        if (user->device.get() == &memory.device()) {
            wait(memory.device(), memory.uses);
        } else if (const ContextGuard guard{*user->device, std::nothrow}) {
            wait(*user->device, &user->uses);
        }
    }
    rely_on_incidental_waits();
}

void wait_until_unused(Device& device, const Object& resource) noexcept {
    device.pending.wait();
    device.pending.wait_for_foreign(resource.last_foreign_use);
    rely_on_incidental_waits();
}

void forget_addresses(const Allocation& memory) noexcept {
    for (Timeline& timeline : memory.device().pending.timelines()) {
        if (timeline.last_borrowed != 0) {
            timeline.borrowed.remove(memory.range);
        }
    }
}

void wait_until_idle(Device& device) noexcept {
    const auto has_work = [](const Timeline& timeline) { return timeline.last_work > timeline.finished; };
    if (std::ranges::any_of(device.pending.timelines(), has_work)) {
        if (const ContextGuard guard{device, std::nothrow}) {
            device.pending.wait();
            device.pending.wait_for_foreign(device.pending.timeline(foreign_timeline).last_work);
        }
    }
    rely_on_incidental_waits();
}

} // namespace cubind::detail
