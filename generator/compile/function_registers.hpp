#pragma once

#include "common/cubin.hpp"

#include <string>

namespace cubind::generator {

/// In relocatable code, a kernel needs as many registers as any function that it may call. With checks those could grow
/// until its blocks no longer fit, so they are held to what the largest block allows.
inline constexpr std::string_view function_registers = "--maxrregcount=64";

/// nvlink would refuse a kernel that calls a function with more registers than its own limit.
[[nodiscard]] inline std::string without_register_limits(const std::string& code, std::string_view ptx) {
    std::string result = code;
    if (ptx.find("setmaxnreg") != std::string_view::npos) { // That instruction counts from the limit.
        return result;
    }
    const common::Cubin cubin(code);
    for (const common::Cubin::Symbol& symbol : cubin.symbols()) {
        if (const std::string_view limit = cubin.register_limit_of(symbol.name); !limit.empty()) {
            result[static_cast<std::size_t>(&limit.front() - code.data())] = '\xff';
        }
    }
    return result;
}

} // namespace cubind::generator
