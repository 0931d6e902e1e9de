#pragma once

// Declares the names that only device code has, such as `blockIdx` and `atomicAdd`, so that the host compiler can read
// the `__device__` functions of a header in `HOST_HEADERS`. Bindings include it where they need it. Host code that
// calls such a function does not build.

#pragma GCC system_header

#ifndef __CUDACC__

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <type_traits>

// NOLINTBEGIN: these are the toolkit's names.

// The toolkit's <crt/math_functions.h> collides with <cmath>, so what it adds to the C library is declared here.
#define CUBIND_DEVICE_MATH(name)                                                \
    template <class Real = double>                                              \
    std::conditional_t<std::is_integral_v<Real>, double, Real> name(Real, ...); \
    template <class... Arguments>                                               \
    float name##f(Arguments...);
CUBIND_DEVICE_MATH(cospi)
CUBIND_DEVICE_MATH(cyl_bessel_i0)
CUBIND_DEVICE_MATH(cyl_bessel_i1)
CUBIND_DEVICE_MATH(erfcinv)
CUBIND_DEVICE_MATH(erfcx)
CUBIND_DEVICE_MATH(erfinv)
CUBIND_DEVICE_MATH(norm3d)
CUBIND_DEVICE_MATH(norm4d)
CUBIND_DEVICE_MATH(normcdf)
CUBIND_DEVICE_MATH(normcdfinv)
CUBIND_DEVICE_MATH(rcbrt)
CUBIND_DEVICE_MATH(rhypot)
CUBIND_DEVICE_MATH(rnorm3d)
CUBIND_DEVICE_MATH(rnorm4d)
CUBIND_DEVICE_MATH(rsqrt)
CUBIND_DEVICE_MATH(sincospi)
CUBIND_DEVICE_MATH(sinpi)
#undef CUBIND_DEVICE_MATH

template <class Left, class Right, std::enable_if_t<std::is_arithmetic_v<Left> && std::is_arithmetic_v<Right>, int> = 0>
std::common_type_t<Left, Right>(min)(Left, Right);
template <class Left, class Right, std::enable_if_t<std::is_arithmetic_v<Left> && std::is_arithmetic_v<Right>, int> = 0>
std::common_type_t<Left, Right>(max)(Left, Right);

// What nvcc builds in, and the toolkit's texture functions call.
template <class... Arguments>
void __nv_tex_surf_handler(Arguments...) {
    __builtin_trap();
}

// Read this way, the toolkit's inline intrinsics have empty bodies. The attribute makes a call to one an error.
#pragma push_macro("__inline__")
#pragma push_macro("__forceinline__")
#undef __forceinline__
#define __inline__ inline __attribute__((noipa, noinline, optnone, error("only device code can call this")))
#define __forceinline__ inline
#define __CUDACC__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/device_functions.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef __CUDACC__
#pragma pop_macro("__forceinline__")
#pragma pop_macro("__inline__")

// NOLINTEND

#endif
