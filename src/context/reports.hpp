#pragma once

#include <cubind/error.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace cubind::detail {

class Reporter;

/// Throws what a mode of `CUBIND_DEBUG` has found. Under `continue` it prints that, and returns.
void report_finding(const Error& finding);

/// What went wrong in a device's queued work, until a wait for the device throws it: the bad accesses that checked
/// kernels have found, the exception of a host function, and the findings of `CUBIND_DEBUG`.
class Reports {
public:
    /// By the device's clock.
    using Messages = std::multimap<std::uint64_t, std::string>;

    Reports() = default;
    Reports(const Reports&) = delete;
    Reports& operator=(const Reports&) = delete;
    /// Prints what no wait came to throw.
    ~Reports();

    void add(Reporter& reporter);
    /// Keeps what it still has to report, unless a reset of the device has freed that.
    void remove(Reporter& reporter, bool is_readable) noexcept;

    /// Of several exceptions the first is kept.
    void add_failure(std::exception_ptr failure) noexcept;

    /// Of several findings, too, the first is kept. A launch asks for it as well as a wait.
    void add_finding(const Error& finding) noexcept;
    [[nodiscard]] bool has_finding();
    [[nodiscard]] std::optional<Error> take_finding();

    /// Throws that exception, or else reports that finding. Then it throws `OutOfBounds`, with a line for each kernel
    /// that has made a report since the last call, oldest first.
    void throw_any() {
        if (has_had_reporter_.load(std::memory_order_relaxed)) [[unlikely]] {
            collect_and_throw();
        }
    }

private:
    void collect_and_throw();
    [[nodiscard]] std::optional<Error> take_finding_locked();

    std::atomic<bool> has_had_reporter_{false};
    std::mutex mutex_;
    std::vector<Reporter*> reporters_;
    Messages messages_;
    std::exception_ptr failure_;
    std::optional<Error> finding_;
};

/// A checked module, or the scanner of `CUBIND_DEBUG=nan`.
class Reporter {
public:
    Reporter() = default;
    Reporter(const Reporter&) = delete;
    Reporter& operator=(const Reporter&) = delete;
    virtual ~Reporter() = default;

    /// Each report and each finding is given once. Calls do not overlap.
    virtual void take_reports(Reports::Messages& /*messages*/) {}
    [[nodiscard]] virtual bool has_finding() const noexcept { return false; }
    [[nodiscard]] virtual std::optional<Error> take_finding() { return std::nullopt; }
};

} // namespace cubind::detail
