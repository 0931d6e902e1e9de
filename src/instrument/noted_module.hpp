#pragma once

#include "module/module_state.hpp"

namespace cubind::detail {

/// The generated half of a `HOST_CODE` module.
struct GeneratedCode {
    const bindings::Interface& interface;
    std::span<const bindings::Image> images;
};

/// A checked module over code that the CUDA runtime has loaded, with an object file's notes in place of bindings. Null
/// if `native` has none of that object's images. The device's context must be current. The kernels of `generated`,
/// if given, come before those of the notes.
[[nodiscard]] Ref<ModuleState> load_noted_module(Device& device, CUmodule native, std::string_view notes,
                                                 const GeneratedCode* generated = nullptr);

/// Whether it is such a module, and one of its functions may call itself.
[[nodiscard]] bool has_recursion(const ModuleState& module);

} // namespace cubind::detail
