#pragma once

#include <string_view>

namespace cubind::generator {

/// Makes CUDA readable as plain C++. Clang's own CUDA mode will not do: old versions cannot read new toolkits' headers,
/// and new ones reject bodies that nvcc accepts. The headers are those that nvcc includes unasked, read as host code.
/// A source that `may_use_std` has cleared is read without `<utility>` too, which only their skipped bodies need.
constexpr std::string_view prelude = R"(
#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __CUDA_ARCH__
#pragma push_macro("_GLIBCXX_UTILITY")
#ifdef _GLIBCXX_BITS_SPECFUN_H
#define _GLIBCXX_UTILITY 1
#include <initializer_list>
#endif
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <vector_functions.h>
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <new>
#include <utility>
#include <cuda_runtime.h>
#pragma pop_macro("_GLIBCXX_UTILITY")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")

#undef __global__
#undef __device__
#undef __constant__
#undef __managed__
#undef __shared__
#define __global__ __attribute__((annotate("cubind.global")))
#define __device__ __attribute__((annotate("cubind.device")))
#define __constant__ __attribute__((annotate("cubind.device")))
#define __managed__ __attribute__((annotate("cubind.managed")))
#define __shared__ __attribute__((annotate("cubind.shared")))

#undef __noinline__
#undef __inline_hint__
#undef __nv_pure__
#undef __grid_constant__
#undef __launch_bounds__
#undef __maxnreg__
#undef __local_maxnreg__
#undef __cluster_dims__
#undef __block_size__
#define __noinline__
#define __inline_hint__
#define __nv_pure__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __local_maxnreg__(...)
#define __cluster_dims__(...)
#define __block_size__(...)
)";

} // namespace cubind::generator
