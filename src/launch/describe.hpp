#pragma once

#include "module/kernel.hpp"

namespace cubind::detail {

/// "<<<4, 128>>>", with the shared memory and options if there are any.
[[nodiscard]] std::string config_text(const LaunchConfig& config);

/// "alpha = 2.5", from the bytes of the argument. A struct or an enum is shown as its first bytes.
[[nodiscard]] std::string argument_text(const ParameterInfo& parameter, const void* value);

/// "launch ops::scale<<<4, 128>>>(values = 0x7f3a00000000 [2000 bytes], alpha = 2.5)".
[[nodiscard]] std::string launch_text(std::string_view label, std::span<const ParameterInfo> parameters,
                                      const LaunchConfig& config, std::span<const Argument> arguments);

/// "0x7f3a00000000" or "nullptr".
[[nodiscard]] std::string address_text(std::uintptr_t address);

} // namespace cubind::detail
