# The host reference is the one part of the tests that needs optimising.
add_library(kernels_reference STATIC reference.cpp)
_cubind_own_target(kernels_reference)
target_compile_options(kernels_reference PRIVATE -O2)
target_include_directories(kernels_reference PUBLIC .. PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(kernels_reference PUBLIC cubind::kernels PRIVATE cubind_portable cubind_hopper)

cubind_add_test(kernels_planning SOURCES layouts.cpp module.cpp plans.cpp repeated_products.cpp LIBRARIES cubind::kernels standin_driver)
target_include_directories(kernels_planning PRIVATE "${PROJECT_SOURCE_DIR}/kernels")

cubind_add_test(kernels_gpu GPU SOURCES const_set.cpp fast_fp8.cpp options.cpp products.cpp queues.cpp LIBRARIES kernels_reference)
