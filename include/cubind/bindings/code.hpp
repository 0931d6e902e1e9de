#pragma once

// What a generated `<name>.images.cpp` of format 1 is written against. It includes next to nothing, since that file
// is compiled again after every edit to a kernel.

#include <cubind/bindings/facts.hpp>

#include <cstddef>

namespace cubind {
class Context;
class RawModule;
struct LoadOptions;
namespace detail {
struct CompileRequest;
class ModuleState;
} // namespace detail
} // namespace cubind

namespace cubind::bindings {

struct Interface;

enum class ImageKind { Cubin, Ptx };

struct Image {
    ImageKind kind;
    const char* architecture;
    /// Followed by a zero byte that `size` does not count. Sources that are not linked each have a part of it: a line
    /// "cubind part 1 <size of its code>", a line for each symbol to look up there, zeros, the code and zeros again.
    /// Each run of zeros has 1 to 16, and ends at a multiple of 16.
    const char* data;
    std::size_t size;
    const char* sha256;
    /// A line for each bound kernel and then each global: its symbol here, or nothing if this image lacks it. The
    /// image of a `CHECKED` module goes on with lines that describe its checks.
    const char* symbols;
    /// One for each bound kernel. If there are none, they are read from the code when that is PTX.
    const KernelFacts* facts = nullptr;
};

/// A file of a `JIT` module. Its path starts with a folder in angle brackets, which is on no disk.
struct SourceFile {
    const char* path;
    const char* text;
    std::size_t size;
};

/// What the bindings say of the code for one architecture.
struct SourceChecks {
    const char* architecture;
    /// Follows the source, and fails to compile, in a file named "<bindings of ...>", if the bindings do not fit.
    const char* text;
    /// As in `Image`, but a line that is no identifier is an expression for NVRTC to find the symbol of.
    const char* symbols;
};

/// Turns the request that gave a module into one for the same with instrumented copies.
void ask_for_checks(detail::CompileRequest& request, detail::ModuleState& unchecked);

/// A `JIT` module. Its lists of strings end with a null pointer.
struct Source {
    const SourceFile* files;
    std::size_t file_count;
    const char* const* include_directories;
    /// The forced includes, and then the source.
    const char* const* includes;
    /// NVRTC's arguments, with the definitions.
    const char* const* arguments;
    /// Oldest architecture first.
    const SourceChecks* checks;
    std::size_t check_count;
    const char* sha256;
    /// Only a `CHECKED` module names this function, so only programs that have one link it.
    decltype(&ask_for_checks) checked = nullptr;
};

RawModule compile_and_load(const Context& context, const Interface& interface, const Source& source,
                           const LoadOptions& options);

struct Code;

/// Loads a `HOST_CODE` module. The library `cubind::instrument` defines it.
RawModule load_from_host_code(const Context& context, const Interface& interface, const Code& code,
                              const LoadOptions& options);

/// A `HOST_CODE` module's code is loaded by the CUDA runtime, from the object that has the source's host code.
struct HostCode {
    /// The host function of an empty kernel that every image has.
    void (*anchor)();
    decltype(&load_from_host_code) load;
};

struct Code {
    const Image* images = nullptr;
    std::size_t image_count = 0;
    const Source* source = nullptr;
    /// Only `JIT` modules name this function, so only programs that have one link it.
    decltype(&compile_and_load) load_source = nullptr;
    const HostCode* host_code = nullptr;
};

} // namespace cubind::bindings
