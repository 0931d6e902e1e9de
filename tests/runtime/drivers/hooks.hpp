#pragma once

// What joins the recorder in gpu.cpp to the linker's hooks in hooks.cpp.

#include <string_view>

namespace cubind::test::driver {

/// The recorder's function that takes the place of this one of the driver's, or else `real`.
[[nodiscard]] void* recorded_function(std::string_view wanted, int wanted_version, void* real);

/// Set while the recorder runs, whose own use of the heap is not counted.
inline thread_local bool in_call = false;

} // namespace cubind::test::driver
