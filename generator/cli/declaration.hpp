#pragma once

#include "manifest/manifest.hpp"

namespace cubind::generator {

/// How the command line declares a module.
struct ModuleOptions {
    /// Its lists add to a file's, and its name and namespace replace a manifest's.
    Manifest manifest;
    fs::path manifest_file;
    fs::path dsl_file;
    /// Where `<cubind/dsl.hpp>` finds Boost, if not among the system's headers.
    fs::path boost;
    /// The program whose PyTorch a module with `TORCH` gets.
    std::string torch_python = "python3";
    /// For a module that names none.
    std::vector<Setting> default_architectures;
    /// For a module that gives nvcc none.
    std::string default_standard;
    /// The whole project's flags for nvcc, as a shell would get them. Their architectures join the default ones.
    std::vector<std::string> cuda_flags;
    /// The options of the build's target: those for any language, and those that are only for CUDA.
    std::vector<std::string> target_flags;
    std::vector<std::string> target_cuda_flags;
    /// Refuse architectures that depend on the machine or its toolkit.
    bool fixed_architectures = false;
};

struct DeclaredModule {
    /// Not yet checked by `complete`.
    Manifest manifest;
    /// Every file that the declaration came from.
    std::vector<fs::path> files;
};

/// Reads the manifest or the DSL file, if there is one, and adds the command line's values. `cubind_include` holds
/// `cubind/dsl.hpp`. Throws `Failure`.
[[nodiscard]] DeclaredModule declare_module(const ModuleOptions& options, const fs::path& cubind_include);

} // namespace cubind::generator
