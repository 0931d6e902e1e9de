add_cuda_module(test_scale SOURCE scale.cu)
add_cuda_module(probes SOURCE probes.cu FORMS none)
block()
    set(CUBIND_CHECKED OFF)
    add_cuda_module(faulting SOURCE probes.cu FORMS none EXPORTS bounded slow_copy)
endblock()
add_cuda_module(biased SOURCE biased.cu HEADERS common.cuh NVCC_ARGS --std=c++20 EXPORTS add_bias "keep_me as double_values"
    FORMS none)

set(planted_kernels 32)
set(planted "")
foreach(number RANGE 1 ${planted_kernels})
    math(EXPR number "${number} - 1")
    list(APPEND planted "planted<${number}>")
endforeach()
add_cuda_module(overruns SOURCE overruns.cu HEADERS travels.cuh CHECKED DEFINITIONS PLANTING_SEED=${CUBIND_TEST_SEED}
    EXPORTS "*" ${planted})
add_cuda_module(overruns_linked SOURCES overruns_caller.cu overruns_callee.cu RELOCATABLE CHECKED FORMS none)
target_compile_definitions(overruns INTERFACE PLANTING_SEED=${CUBIND_TEST_SEED} PLANTED_KERNELS=${planted_kernels})

# What only a GPU can show. Tests that the stand-in can run too are in ../runtime.
cubind_add_test(gpu_runtime GPU
    SOURCES
        checked.cpp
        checked_pointers.cpp
        debugging.cpp
        graphs.cpp
        launches.cpp
        memory.cpp
        memory_order.cpp
        modules.cpp
        random_replay.cpp
        replay.cpp
        resources.cpp
        soak.cpp
    LIBRARIES cubind::testing cubind::toolkit_headers biased faulting overruns overruns_linked probes test_scale)
target_compile_definitions(gpu_runtime PRIVATE "$<$<BOOL:${CUBIND_CHECKED}>:EVERY_MODULE_IS_CHECKED>")

# It reads the images in the staged tests with cuobjdump.
install(PROGRAMS machine_code.py DESTINATION python COMPONENT gpu EXCLUDE_FROM_ALL)
