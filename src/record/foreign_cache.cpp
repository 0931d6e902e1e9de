#include "record/foreign_cache.hpp"

#include "record/captured_content.hpp"

#include <bit>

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
    run_start_ = clock_;
}

const CapturedForeign& ForeignCache::capture_of(const Work& work, const StreamRef& stream, std::uint64_t series,
                                                bool is_in_body) {
    using Key = ForeignOperation::Key;
    const auto& operation = static_cast<const ForeignOperation&>(work.operation);
    key_.assign(operation.key).append(reinterpret_cast<const char*>(&series), sizeof series);
    auto found = known_.find(key_);
    const bool is_new = found == known_.end();
    if (is_new) {
        found = known_.emplace(key_, Known{capture_foreign(work, stream, series)}).first;
        if (operation.key_kind != Key::CallSite) {
            ++new_keys;
            with_new_key = found->second.captured.graph->action;
        }
    }
    Known& known = found->second;
    known.runs += known.last_use <= run_start_ ? 1 : 0;
    known.last_use = ++clock_;
    // Work that cannot be a child graph makes the run a recapture, which calls it anyway.
    if (is_new || (!is_in_body && !known.captured.can_be_child())) {
        return known.captured;
    }
    if (operation.key_kind == Key::CallSite) {
        known.captured = capture_foreign(work, stream, series);
    } else if (operation.key_kind == Key::Claimed && (known.is_doubted || is_checking_run(known.runs))) {
        check_key(known, capture_foreign(work, stream, series));
    }
    return known.captured;
}

void ForeignCache::check_key(Known& known, CapturedForeign fresh) {
    const ContextGuard guard(fresh.graph->device());
    const CapturedContent earlier(known.captured.graph->native->handle);
    const CapturedContent now(fresh.graph->native->handle);
    if (now.is_surely_same(earlier)) {
        return;
    }
    known.is_doubted = true;
    if (const std::string difference = now.sure_difference_from(earlier); !difference.empty()) {
        fail(ErrorCode::CaptureViolation, "cannot ", fresh.graph->action,
             ": its key leaves out something that the work depends on. With the same key ", difference,
             ". Runs since the last check may have done the old work. Add what ", "changed to the key, or give no key");
    }
    with_unconfirmed_key = fresh.graph->action;
    known.captured = std::move(fresh);
}

} // namespace cubind::detail
