#pragma once

#include "module/module_state.hpp"

namespace cubind::detail {

/// A checked module over code that the CUDA runtime has loaded, with an object file's notes in place of bindings. Null
/// if `native` has none of that object's images. The device's context must be current.
[[nodiscard]] Ref<ModuleState> load_noted_module(Device& device, CUmodule native, std::string_view notes);

} // namespace cubind::detail
