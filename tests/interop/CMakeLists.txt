# The Thrust header needs nvcc, so samples/migration is its test.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
    message(STATUS "No DLPack tests: they need dlpack/dlpack.h")
    return()
endif()

cubind_add_test(interop SOURCES dlpack.cpp LIBRARIES cubind_asan standin_driver test_scale)
target_include_directories(interop SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")
