#pragma once

#include "compile/compile.hpp"
#include "interface/image.hpp"
#include "interface/jit_source.hpp"

namespace cubind::generator {

struct BuiltModule {
    Interface interface;
    /// Every file that nvcc read.
    std::set<fs::path> dependencies;
    std::vector<Image> images;
    /// For a `JIT` module, whose images only serve to verify it.
    std::optional<JitSource> jit_source;
    /// For a `HOST_CODE` module: the contents of `<name>.host.o`.
    std::optional<std::string> host_object;
};

/// Parses, compiles and verifies each source of a completed manifest, joins them, and prints the compiler's warnings.
/// Throws `Failure`.
[[nodiscard]] BuiltModule build_module(const Manifest& manifest, const Tools& tools);

/// The text of `<name>.images.cpp`.
[[nodiscard]] std::string emit_code(const BuiltModule& module, const std::string& code_variable);

} // namespace cubind::generator
