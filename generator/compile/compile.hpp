#pragma once

#include "compile/head_start.hpp"
#include "compile/logs.hpp"
#include "compile/nvcc.hpp"
#include "manifest/architecture.hpp"

namespace cubind::generator {

/// What nvcc made of the module for one architecture.
struct Compiled {
    Architecture architecture;
    Ptx ptx;
    std::string cubin;
    std::map<std::string, Resources> resources;
    /// Every file that was read, outside the workspace.
    std::vector<fs::path> dependencies;
    std::string warnings;
};

/// Sees one architecture's PTX, on any thread, and says whether it will be made again and so need not be assembled.
using IsDraft = std::function<bool(const Compiled&)>;

/// What the preprocessor read outside the workspace, by absolute path.
[[nodiscard]] std::vector<fs::path> files_read(const fs::path& depfile, const Workspace& workspace);

/// nvcc puts a hash of the unit's path into internal names, even with a seed, and the path itself into debug
/// information. That path is new on every run. The source's index takes the hash's place, so that the sources of
/// one module keep their internal names apart.
[[nodiscard]] std::string without_scratch_path(std::string text, const Workspace& workspace);

/// By architecture. Each serves the next compilation for that one.
using HeadStarts = std::map<std::string, std::unique_ptr<HeadStart>>;

/// Has nvcc start on the source, for as many of the architectures as there are cores.
[[nodiscard]] HeadStarts start_compiling(const Nvcc& nvcc, const Workspace& workspace,
                                         const std::vector<Architecture>& architectures);

/// Compiles the source, with the interface's assertions and markers, for each architecture in parallel. The PTX is
/// always assembled, since only ptxas judges inline assembly. Throws `Failure` with the compiler's messages, which
/// point at `fallback` when they have no place of their own.
[[nodiscard]] std::vector<Compiled> compile(const Nvcc& nvcc, const Workspace& workspace, const Interface& interface,
                                            const std::vector<Architecture>& architectures, const Place& fallback,
                                            const IsDraft& is_draft = {}, HeadStarts head_starts = {});

/// The PTX of the source as it stands, for each architecture. Throws `Failure` with nvcc's messages.
std::vector<Ptx> compile_source_alone(const Nvcc& nvcc, const Workspace& workspace,
                                      const std::vector<Architecture>& architectures, const Place& fallback,
                                      HeadStarts head_starts);

/// The symbol of one of the interface's kernels, or nothing if the PTX does not define it.
[[nodiscard]] std::string symbol_of(const Interface& interface, std::size_t kernel, const Ptx& ptx);

} // namespace cubind::generator
