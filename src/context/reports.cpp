#include "context/reports.hpp"

#include "core/process.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace cubind::detail {

void report_finding(const Error& finding) {
    if ((process().watching & Watch::Continue) == 0) {
        throw Error(finding);
    }
    std::fputs(concat("cubind: ", finding.what(), "\n").c_str(), stderr);
}

Reports::~Reports() {
    for (const auto& [time, message] : messages_) {
        std::fprintf(stderr, "cubind: %s\n", message.c_str());
    }
    if (finding_) {
        std::fprintf(stderr, "cubind: %s\n", finding_->what());
    }
    if (failure_) {
        std::fputs("cubind: a host function threw, and nothing waited for the device afterwards\n", stderr);
    }
}

void Reports::add(Reporter& reporter) {
    const std::lock_guard lock(mutex_);
    reporters_.push_back(&reporter);
    has_had_reporter_ = true;
}

void Reports::remove(Reporter& reporter, bool is_readable) noexcept {
    const std::lock_guard lock(mutex_);
    std::erase(reporters_, &reporter);
    if (is_readable) {
        reporter.take_reports(messages_);
        finding_ = finding_ ? finding_ : reporter.take_finding();
    }
}

void Reports::add_finding(const Error& finding) noexcept {
    const std::lock_guard lock(mutex_);
    has_had_reporter_ = true;
    finding_ = finding_.value_or(finding);
}

bool Reports::has_finding() {
    if (!has_had_reporter_.load(std::memory_order_relaxed)) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    return finding_ || std::ranges::any_of(reporters_, &Reporter::has_finding);
}

std::optional<Error> Reports::take_finding() {
    const std::lock_guard lock(mutex_);
    return take_finding_locked();
}

std::optional<Error> Reports::take_finding_locked() {
    for (Reporter* reporter : reporters_) {
        finding_ = finding_ ? finding_ : reporter->take_finding();
    }
    return std::exchange(finding_, std::nullopt);
}

void Reports::add_failure(std::exception_ptr failure) noexcept {
    const std::lock_guard lock(mutex_);
    has_had_reporter_ = true;
    if (!failure_) {
        failure_ = std::move(failure);
    }
}

void Reports::collect_and_throw() {
    const std::lock_guard lock(mutex_);
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
    if (const std::optional<Error> finding = take_finding_locked()) {
        report_finding(*finding);
    }
    for (Reporter* reporter : reporters_) {
        reporter->take_reports(messages_);
    }
    std::string text;
    for (const auto& [time, message] : std::exchange(messages_, {})) {
        text += concat(text.empty() ? "" : "\n", message);
    }
    if (!text.empty()) {
        fail(ErrorCode::OutOfBounds, text);
    }
}

} // namespace cubind::detail
