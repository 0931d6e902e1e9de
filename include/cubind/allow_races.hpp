#pragma once

#include <cubind/memory_ref.hpp>

namespace cubind {

/// Says that work shares some memory on purpose, as a producer and a consumer that signal through flags do. While it
/// lives, `CUBIND_DEBUG=races` and the `FakeDevice` report no race on that memory, in any thread. Work that is queued
/// or recorded meanwhile stays exempt afterwards. Kernels that use only atomics on a buffer do not need it.
class AllowRaces {
public:
    /// Neither keeps the memory alive.
    explicit AllowRaces(MemoryRef<const void> memory);
    AllowRaces(const void* start, std::size_t bytes);
    AllowRaces(const AllowRaces&) = delete;
    AllowRaces& operator=(const AllowRaces&) = delete;
    ~AllowRaces();
};

} // namespace cubind
