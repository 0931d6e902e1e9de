#pragma once

// The whole runtime. A generated header already brings what its methods need.

#include <cubind/detail/standard.hpp>

#if __cplusplus >= 201703L // An older standard gets one error, from the header above.

#include <cubind/allow_races.hpp>
#include <cubind/bindings/kernels.hpp>
#include <cubind/bounds.hpp>
#include <cubind/host_function.hpp>
#include <cubind/managed_memory.hpp>
#include <cubind/peer.hpp>
#include <cubind/pinned_memory.hpp>
#include <cubind/profile.hpp>
#include <cubind/range.hpp>
#include <cubind/replay.hpp>
#include <cubind/surface.hpp>
#include <cubind/tensor_map.hpp>
#include <cubind/texture.hpp>
#include <cubind/tracked_memory.hpp>
#include <cubind/tune.hpp>

#endif
