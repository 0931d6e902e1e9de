add_cuda_module(test_scale SOURCE scale.cu)
add_cuda_module(checked_scale SOURCE scale.cu CHECKED FORMS none)
add_cuda_module(probes SOURCE probes.cu)
add_cuda_module(biased SOURCE biased.cu HEADERS common.cuh NVCC_ARGS --std=c++20 EXPORTS add_bias "keep_me as double_values")
add_cuda_module(tiers SOURCE tier.cu ARCHITECTURES 75-virtual 90-real FORMS launch)
add_cuda_module(only_80 SOURCE tier.cu ARCHITECTURES 80 FORMS launch)

set(planted_kernels 32)
set(planted "")
foreach(number RANGE 1 ${planted_kernels})
    math(EXPR number "${number} - 1")
    list(APPEND planted "planted<${number}>")
endforeach()
add_cuda_module(overruns SOURCE overruns.cu CHECKED DEFINITIONS PLANTING_SEED=${CUBIND_TEST_SEED} EXPORTS "*" ${planted})
target_compile_definitions(overruns INTERFACE PLANTING_SEED=${CUBIND_TEST_SEED} PLANTED_KERNELS=${planted_kernels})

# Code that cubind did not build, to be loaded from beside the program.
set(prebuilt "${CMAKE_CURRENT_BINARY_DIR}/tier.ptx" "${CMAKE_CURRENT_BINARY_DIR}/tier.cubin" "${CMAKE_CURRENT_BINARY_DIR}/tier.fatbin")
add_custom_command(OUTPUT ${prebuilt}
    COMMAND "${CUBIND_NVCC}" -ptx -arch=compute_90 "${CMAKE_CURRENT_SOURCE_DIR}/tier.cu" -o tier.ptx
    COMMAND "${CUBIND_NVCC}" -cubin -arch=sm_90 tier.ptx -o tier.cubin
    COMMAND "${CUBIND_NVCC}" -fatbin -arch=sm_90 tier.ptx -o tier.fatbin
    DEPENDS tier.cu
    VERBATIM)
add_custom_target(prebuilt_code DEPENDS ${prebuilt})
install(FILES ${prebuilt} DESTINATION tests COMPONENT gpu EXCLUDE_FROM_ALL)

cubind_add_test(gpu_runtime GPU
    SOURCES graphs.cpp launches.cpp memory.cpp modules.cpp process.cpp profiles.cpp queues.cpp replay.cpp soak.cpp
        checked.cpp debugging.cpp random_replay.cpp resources.cpp
    LIBRARIES cubind::testing biased checked_scale only_80 overruns probes test_scale tiers)
add_dependencies(gpu_runtime prebuilt_code)
target_compile_definitions(gpu_runtime PRIVATE "$<$<BOOL:${CUBIND_CHECKED}>:EVERY_MODULE_IS_CHECKED>")
