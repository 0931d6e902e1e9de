#include "record/foreign_cache.hpp"

#include "graph/apart_graph.hpp"

#include <bit>
#include <map>

namespace cubind::detail {
namespace {

/// Whether a key is checked in this one of its runs, counting from 1. Most false keys show early.
bool is_checking_run(std::uint64_t run) noexcept {
    constexpr std::uint64_t longest_gap = 64;
    return std::has_single_bit(run) || run % longest_gap == 0;
}

} // namespace

void ForeignCache::begin_run() {
    // Past twice this many keys, only this many recent ones are kept, and those of the last run.
    constexpr std::size_t kept_keys = 2048;
    if (known_.size() > 2 * kept_keys) {
        const std::uint64_t old = std::min(clock_ - kept_keys, run_start_);
        std::erase_if(known_, [&](const auto& each) { return each.second.last_use <= old; });
    }
    ++run_;
    if (std::exchange(has_new_holder_, false)) {
        forget_idle_holders();
    }
    run_start_ = clock_;
}

// A step that makes a new buffer for its foreign work has a new key each time, and each key would keep its buffer.
void ForeignCache::forget_idle_holders() {
    constexpr std::uint64_t recent_runs = 4;
    constexpr std::size_t most_idle_bytes = std::size_t{64} << 20U;
    const auto is_idle = [&](const auto& each) {
        return each.second.last_run_as_holder != 0 && each.second.last_run_as_holder + recent_runs < run_;
    };
    std::map<const Allocation*, bool> is_only_idle;
    for (const auto& each : known_) {
        for (const Allocation* memory : each.second.captured.graph->kept.memory()) {
            is_only_idle.try_emplace(memory, true).first->second &= is_idle(each);
        }
    }
    std::size_t bytes = 0;
    for (const auto& [memory, counts] : is_only_idle) {
        bytes += counts ? memory->range.last - memory->range.first + 1 : 0;
    }
    if (bytes > most_idle_bytes) {
        std::erase_if(known_, is_idle);
    }
}

auto ForeignCache::find(const ForeignOperation& operation, std::uint64_t series)
    -> std::unordered_map<std::string, Known>::iterator {
    const auto add_to_key = [&](std::uint64_t word) { key_.append(reinterpret_cast<const char*>(&word), sizeof word); };
    key_ = operation.key;
    add_to_key(series);
    const auto first = known_.find(key_);
    if (first == known_.end() || operation.key_kind != ForeignOperation::Key::CallSite) {
        return first;
    }
    if (first->second.last_use <= run_start_) {
        first->second.repeats = 0;
        return first;
    }
    add_to_key(++first->second.repeats);
    return known_.find(key_);
}

const CapturedForeign& ForeignCache::capture_of(const Work& work, const StreamRef& stream, std::uint64_t series,
                                                bool is_in_body, bool may_run_apart) {
    using Key = ForeignOperation::Key;
    const auto& operation = static_cast<const ForeignOperation&>(work.operation);
    const auto capture = [&] {
        ++captures;
        return capture_foreign(work, stream, series);
    };
    auto found = find(operation, series);
    const bool is_new = found == known_.end();
    if (is_new) {
        found = known_.emplace(key_, Known{capture()}).first;
        if (operation.key_kind != Key::CallSite) {
            ++new_keys;
            with_new_key = found->second.captured.graph->action;
        }
    }
    Known& known = found->second;
    known.runs += known.last_use <= run_start_ ? 1 : 0;
    known.last_use = ++clock_;

    // Work that is neither a child graph nor runs apart makes the run a recapture, which calls it anyway.
    const bool was_in_body = std::exchange(known.was_in_body, is_in_body);
    const bool is_current =
        is_new || (!is_in_body && !was_in_body && !known.captured.can_be_child() && !known.captured.exec);
    if (!is_current && operation.key_kind == Key::CallSite && !known.captured.exec) {
        known.content.reset();
        known.captured = capture();
    } else if (!is_current && operation.key_kind != Key::Complete &&
               (operation.key_kind == Key::CallSite || known.is_doubted || is_checking_run(known.runs))) {
        compare(known, capture(), operation.key_kind == Key::Claimed);
    }
    if (operation.key_kind != Key::Complete && !known.captured.graph->kept.memory().empty()) {
        known.last_run_as_holder = run_;
        has_new_holder_ = has_new_holder_ || is_new;
    }
    if (may_run_apart && !known.captured.can_be_child() && !known.captured.exec) {
        const ContextGuard guard(work.device);
        try {
            if (known.captured.frees_its_memory()) {
                make_executable(known.captured);
            }
        } catch (...) {
            known_.erase(found);
            throw;
        }
    }
    return known.captured;
}

void ForeignCache::compare(Known& known, CapturedForeign fresh, bool has_key) {
    const ContextGuard guard(fresh.graph->device());
    const CapturedContent& earlier =
        known.content ? *known.content : known.content.emplace(known.captured.graph->native->handle);
    CapturedContent now(fresh.graph->native->handle, &earlier);
    if (now.is_surely_same(earlier)) {
        return;
    }
    if (has_key) {
        known.is_doubted = true;
        if (const std::string difference = now.sure_difference_from(earlier); !difference.empty()) {
            fail(ErrorCode::CaptureViolation, "cannot ", fresh.graph->action,
                 ": its key leaves out something that the work depends on. With the same key ", difference,
                 ". Runs since the last check may have done the old work. Add what changed to the key, or give no key");
        }
        with_unconfirmed_key = fresh.graph->action;
    } else if (!fresh.can_be_child() && fresh.frees_its_memory()) {
        // With no key, the earlier capture is not in this run.
        make_executable(fresh, &known.captured);
    }
    known.captured = std::move(fresh);
    known.content = std::move(now);
}

} // namespace cubind::detail
