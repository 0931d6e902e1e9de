#pragma once

// No exception may cross a program that was written for the CUDA runtime, and many never ask for errors. So what cubind
// would throw goes to the standard error.

#include "context/device.hpp"

namespace cubind::detail {

/// Prints the message and ends the process with status 1. Under `CUBIND_DEBUG=continue` it returns, and prints each
/// message once.
void report(const std::string& message);

/// Says once why a kernel runs with no checks.
void say_unchecked(std::string_view kernel, std::string_view reason);

/// Reports what the devices' finished work has found. It waits for nothing.
void report_findings() noexcept;

/// Waits for the device first.
void finish_and_report(Device& device) noexcept;

/// Has that done for each device when the process exits, before the CUDA runtime shuts down. Call it after that has
/// started.
void report_at_exit() noexcept;

} // namespace cubind::detail
