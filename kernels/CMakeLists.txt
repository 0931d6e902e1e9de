set(CUBIND_KERNELS_ARCHITECTURES "75;80;90" CACHE STRING
    "What cubind::kernels is built for, from 75 up. Its sm_90a product is built whatever this says")

# Signed integers use the unsigned instances.
set(numbers "{__nv_fp8_e4m3, __nv_fp8_e5m2, __nv_bfloat16, __half, float, double, uint8_t, uint16_t, uint32_t, uint64_t}")
set(portable_exports
    "fill_*"
    "product_direct<${numbers}, {1, 4}>"
    "product_thin<${numbers}>"
    "product_tiled<${numbers}, GeneralShape>"
    "product_tiled<float, {TinyShape, ShortShape, SmallShape, MediumShape, LargeShape}>"
    "product_tiled<double, {SmallDoubleShape, LargeDoubleShape}>"
    "product_mma<{__nv_bfloat16, __half}, {128, 256}>"
    "add_shares<${numbers}>")
set(hopper_exports
    "product_hopper<{__nv_fp8_e4m3, __nv_fp8_e5m2, __nv_bfloat16, __half, uint8_t}, false>"
    "product_hopper<{__nv_fp8_e4m3, __nv_fp8_e5m2, uint8_t}, true>")

set(portable_architectures ${CUBIND_KERNELS_ARCHITECTURES})
set(hopper_architectures 90a)
foreach(module portable hopper)
    add_cuda_module(cubind_${module}
        SOURCE device/${module}.cu
        NAMESPACE cubind::kernels::detail::${module}
        HOST_HEADERS device/arguments.hpp
        INCLUDE_DIRECTORIES include
        EXPORTS ${${module}_exports}
        ARCHITECTURES ${${module}_architectures}
        FORMS none)
    # The bindings are private, so their header is not installed.
    set_target_properties(cubind_${module} PROPERTIES EXPORT_NAME kernels_${module} PUBLIC_HEADER "")
endforeach()

add_library(cubind_kernels STATIC)
add_library(cubind::kernels ALIAS cubind_kernels)
_cubind_own_target(cubind_kernels)
set_target_properties(cubind_kernels PROPERTIES EXPORT_NAME kernels)
target_include_directories(cubind_kernels PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE .)
# The toolkit's headers define the 8- and 16-bit floats.
target_link_libraries(cubind_kernels PUBLIC cubind::cubind cubind::toolkit_headers PRIVATE cubind_portable cubind_hopper)

_cubind_add_group(cubind_kernels planning
    src/checks.cpp
    src/choice.cpp
    src/dtype.cpp
    src/hopper_candidates.cpp
    src/layout.cpp
    src/metadata.cpp
    src/plan.cpp
    src/planner.cpp
    src/tiled_candidates.cpp
    src/untiled_candidates.cpp)
_cubind_add_group(cubind_kernels launching
    src/device_code.cpp
    src/module.cpp
    src/tensor_maps.cpp)

if(CUBIND_INSTALL)
    install(TARGETS cubind_kernels cubind_portable cubind_hopper EXPORT cubind-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(DIRECTORY include/ TYPE INCLUDE)
endif()
