#include "instrument/reporting.hpp"

#include "instrument/host_kernels.hpp"
#include "work/observed.hpp"

#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
#include <set>
#include <thread>

namespace cubind::detail {

struct PrintedLines {
    std::mutex mutex;
    std::set<std::string, std::less<>> lines;
};

namespace {

void print_once(std::string_view message) {
    PrintedLines& printed = process().printed_lines.get();
    const std::lock_guard lock(printed.mutex);
    for (const std::string_view line : common::split(message, "\n")) {
        if (printed.lines.emplace(line).second) {
            std::fputs(concat("cubind: ", line, "\n").c_str(), stderr);
        }
    }
}

void finish_all() noexcept {
    if (process().is_forked) {
        return;
    }
    // A program may exit while a kernel runs that never ends.
    constexpr std::chrono::seconds patience(10);
    std::packaged_task<void()> task([devices = devices_in_use()] {
        for (const Ref<Device>& device : devices) {
            if (const ContextGuard guard{*device, std::nothrow}) {
                driver_in_use().ctx_synchronize().ignore();
            }
        }
    });
    const std::future<void> finished = task.get_future();
    std::thread waiter(std::move(task));
    if (finished.wait_for(patience) == std::future_status::ready) {
        waiter.join();
    } else {
        waiter.detach();
        print_once(concat("kernels were still running ", patience.count(), " s after the exit, and were not checked"));
    }
    report_findings();
}

} // namespace

void report(const std::string& message) {
    if (is_observed(Watch::Continue)) {
        print_once(message);
        return;
    }
    // What the program has printed so far comes first. Its destructors do not run, as other threads are still at work.
    std::cout.flush();
    std::fflush(stdout);
    print_once(message);
    std::fflush(stderr);
    std::_Exit(1);
}

void say_unchecked(std::string_view kernel, std::string_view reason) {
    print_once(concat(kernel, " runs with no checks: ", reason));
}

void report_findings() noexcept {
    for (const Ref<Device>& device : devices_in_use()) {
        try {
            if (device->was_reset()) {
                forget_device(*device);
            } else if (unsigned long long id = 0;
                       driver_in_use().ctx_get_id(device->context(), &id).result != CUDA_ERROR_DEINITIALIZED) {
                device->reports.throw_any();
            }
        } catch (const std::exception& finding) {
            report(finding.what());
        }
    }
}

void finish_and_report(Device& device) noexcept {
    if (const ContextGuard guard{device, std::nothrow}) {
        driver_in_use().ctx_synchronize().ignore();
    }
    report_findings();
}

void report_at_exit() noexcept {
    std::atexit(finish_all);
}

} // namespace cubind::detail
