#pragma once

#include "context/context_guard.hpp"
#include "module/ptx_cutter.hpp"

#include <cubind/artifact.hpp>

namespace cubind::detail {

/// What the driver has loaded as one module.
struct LoadedPart {
    std::string_view code;
    /// Empty if this is the whole code. Otherwise the symbols to look up here, each between two line breaks.
    std::string_view symbols;
    CUmodule native = nullptr;
    std::shared_ptr<CodeReader> reader = std::make_shared<CodeReader>(code);
    /// Set if each kernel is loaded when it is first used. `native` then has none of them.
    std::optional<PtxCutter> cutter{};
    /// The CUDA runtime loaded it.
    bool is_borrowed = false;
};

/// Gives one part's code, which must be followed by a zero byte, to the driver. The device's context must be current.
[[nodiscard]] CUmodule load_part(const Device& device, std::string_view module, const Artifact& artifact,
                                 std::string_view code);

/// Gives code, which must be followed by a zero byte, to the driver. Throws `LoadFailed` with the driver's log.
/// The code has one part, or several as `bindings::Image` describes.
[[nodiscard]] std::vector<LoadedPart> load_code(const Device& device, std::string_view module, const Artifact& artifact,
                                                std::string_view code);

/// The device's context must be current.
void unload_code(const std::vector<LoadedPart>& parts) noexcept;

} // namespace cubind::detail
