#pragma once

// With `--wrap=name`, the linker sends a program's calls of `name` to `__wrap_name`, and gives that the CUDA runtime's
// own function as `__real_name`. CMake finds the names to wrap by searching this folder for the macros below.
//
// One build serves programs of CUDA 12 and 13. A function that only one of them has is declared weak.

#include <cuda.h>
#include <cuda_runtime_api.h>

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)

#define CUBIND_DEFINE_WRAPPER(linkage, name, zero_stream, parameters, ...)                   \
    extern "C" linkage cudaError_t __real_##name parameters;                                 \
    extern "C" [[gnu::visibility("hidden")]] cudaError_t __wrap_##name parameters noexcept { \
        [[maybe_unused]] const auto real = &__real_##name;                                   \
        [[maybe_unused]] CUstream_st* const default_stream = zero_stream;                    \
        return __VA_ARGS__;                                                                  \
    }

/// The last argument gives the result. It may use `real`, and `default_stream`, which is what stream 0 stands for.
#define CUBIND_WRAP(linkage, name, parameters, ...) \
    CUBIND_DEFINE_WRAPPER(linkage, name, CU_STREAM_LEGACY, parameters, __VA_ARGS__)

/// The same for a function that has a second symbol under `--default-stream per-thread`.
#define CUBIND_WRAP_BOTH(linkage, name, suffix, parameters, ...)                    \
    CUBIND_DEFINE_WRAPPER(linkage, name, CU_STREAM_LEGACY, parameters, __VA_ARGS__) \
    CUBIND_DEFINE_WRAPPER(linkage, name##suffix, CU_STREAM_PER_THREAD, parameters, __VA_ARGS__)

/// The two values of `linkage`.
#define CUBIND_ALWAYS
#define CUBIND_IF_PRESENT [[gnu::weak]]

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
