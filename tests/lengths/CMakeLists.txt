set(CUBIND_TEST_LENGTH_KERNELS 48 CACHE STRING "How many random kernels the check of lengths is tried on")

add_executable(write_length_kernels write_kernels.cpp)
_cubind_own_target(write_length_kernels)
target_compile_options(write_length_kernels PRIVATE -O0)
set(random "${CMAKE_CURRENT_BINARY_DIR}/random_lengths.cu")
add_custom_command(OUTPUT "${random}"
    COMMAND write_length_kernels ${CUBIND_TEST_SEED} ${CUBIND_TEST_LENGTH_KERNELS} "${random}"
    DEPENDS write_length_kernels
    VERBATIM)

add_cuda_module(random_lengths SOURCE "${random}" NVCC_ARGS -w CHECKED FORMS none)
add_cuda_module(case_lengths SOURCE ../cases/lengths.cu CHECKED PYTHON FORMS none)

add_library(length_reference OBJECT reference.cpp)
_cubind_own_target(length_reference)
target_include_directories(length_reference SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(length_reference PUBLIC random_lengths)

cubind_add_test(lengths SOURCES analysis.cpp overlap.cpp random.cpp shapes.cpp
    LIBRARIES case_lengths length_reference cubind_common cubind::testing)
cubind_add_test(gpu_lengths GPU SOURCES gpu.cpp LIBRARIES case_lengths length_reference cubind::toolkit_headers)
target_include_directories(gpu_lengths PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
