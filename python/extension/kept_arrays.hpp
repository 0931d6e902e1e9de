#pragma once

// Keeps arrays alive for kernels on a stream that their framework does not know of. No thread watches them: later
// launches, `cubind.synchronize()` and Python's garbage collector release those whose work has finished. The GIL
// guards all of it.

#include "types.hpp"

#include <cubind/stream.hpp>

#include <span>

struct CUgraph_st;

namespace cubind::python {

/// The stream that a config names.
struct NamedStream {
    CUstream_st* handle = nullptr;
    /// An object that keeps the handle valid for as long as it lives, or null.
    nb::object owner{};
};

/// Until the stream's work so far is done. It takes the objects, which hold about so many bytes at those addresses.
void keep_arrays(std::span<nb::object> arrays, std::span<const std::uintptr_t> addresses, std::size_t bytes,
                 const Context& context, const NamedStream& stream);
/// The same with no objects, if the stream's last few launches have all these addresses kept. Returns whether they do.
[[nodiscard]] bool keep_again(std::span<const std::uintptr_t> addresses, const Context& context,
                              const NamedStream& stream);
/// Until the graph, its clones and its executables are gone.
void keep_arrays(std::span<nb::object> arrays, CUgraph_st* graph);

/// Stops at the first work that has not finished, and starts after that the next time. So it is cheap, and a slow
/// stream does not keep the arrays of a fast one.
void release_some_finished_arrays();
void release_all_finished_arrays();

} // namespace cubind::python
