if(NOT TARGET cubind::libraries)
    message(STATUS "No tests of cubind::libraries, which is not built")
    return()
endif()

# This one runs on the stand-in driver, and hides NVIDIA's libraries from dlopen.
cubind_add_test(libraries SOURCES blocks_and_epilogues.cpp checks.cpp workspace.cpp
    LIBRARIES cubind::libraries cubind::toolkit_headers standin_driver cubind::testing test_scale)
target_include_directories(libraries PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(libraries PRIVATE ON_FAKE_DEVICE)
target_link_options(libraries PRIVATE LINKER:--wrap=dlopen)

add_executable(only_prepares only_prepares.cpp)
_cubind_own_target(only_prepares)
target_link_libraries(only_prepares PRIVATE cubind::libraries)
add_test(NAME "libraries: a program that only prepares a library can load it"
    COMMAND sh -c [[grep -q cublasLtCreate "$0" && grep -q nvrtcCreateProgram "$0"]] $<TARGET_FILE:only_prepares>)

cubind_add_test(gpu_libraries GPU SOURCES blocks_and_epilogues.cpp convolution.cpp gemm.cpp graphs.cpp process.cpp
    LIBRARIES cubind::libraries cubind::toolkit_headers test_scale)

# What a machine without cuDNN's headers builds in place of the real thing.
add_library(without_cudnn OBJECT "${PROJECT_SOURCE_DIR}/src/libraries/cudnn_absent.cpp")
_cubind_own_target(without_cudnn)
target_include_directories(without_cudnn PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(without_cudnn PRIVATE cubind::cubind cubind::toolkit_headers)
target_compile_options(without_cudnn PRIVATE -O0)
