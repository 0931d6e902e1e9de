add_cuda_module(bench_step SOURCE step.cu)

# The baseline that goes through nvcc and the CUDA runtime.
add_custom_command(OUTPUT chevrons.o
    COMMAND "${CUBIND_NVCC}" -O2 -arch=sm_90 -Xcompiler=-fPIC -c "${CMAKE_CURRENT_SOURCE_DIR}/chevrons.cu" -o chevrons.o
    DEPENDS chevrons.cu chevrons.hpp step.cu
    VERBATIM)
add_library(bench_chevrons STATIC chevrons.o)
set_target_properties(bench_chevrons PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(bench_chevrons PUBLIC "${CUBIND_CUDART_STATIC}" Threads::Threads ${CMAKE_DL_LIBS} rt)

foreach(name launch replay)
    cubind_add_benchmark(bench_${name} SOURCES ${name}.cpp allocations.cpp LIBRARIES bench_step bench_chevrons)
endforeach()

set(CUBIND_CHECKED OFF)
add_cuda_module(bench_unchecked_kernels SOURCE checked.cu FORMS none)
add_cuda_module(bench_checked_kernels SOURCE checked.cu FORMS none CHECKED)
cubind_add_benchmark(bench_checked SOURCES checked.cpp LIBRARIES bench_checked_kernels bench_unchecked_kernels)

cubind_add_benchmark(bench_loops SOURCES loops.cpp LIBRARIES gradients layers cubind::kernels cubind::libraries)

# Thrust takes long to compile, so only the stage builds this one.
if(CUBIND_CUBLAS_LIBRARY)
    add_custom_command(OUTPUT foreign.o
        COMMAND "${CUBIND_NVCC}" -std=c++17 -O2 -arch=sm_90 -Xcompiler=-fPIC "-I${PROJECT_SOURCE_DIR}/tests"
            "-I${PROJECT_SOURCE_DIR}/include" "-I$<JOIN:$<TARGET_PROPERTY:bench_step,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            "-I${CUBIND_CUBLAS_INCLUDE_DIR}" -MD -MF foreign.d -c "${CMAKE_CURRENT_SOURCE_DIR}/foreign.cu"
            -o "${CMAKE_CURRENT_BINARY_DIR}/foreign.o"
        DEPENDS foreign.cu bench_step
        DEPFILE foreign.d
        COMMAND_EXPAND_LISTS VERBATIM)
    cubind_add_benchmark(bench_foreign SOURCES foreign.o LIBRARIES bench_step bench_chevrons "${CUBIND_CUBLAS_LIBRARY}")
    set_target_properties(bench_foreign PROPERTIES LINKER_LANGUAGE CXX EXCLUDE_FROM_ALL ON)
endif()
cubind_add_benchmark(bench_debug_modes SOURCES debug_modes.cpp LIBRARIES layers cubind::kernels cubind::libraries)
foreach(name loops debug_modes)
    target_include_directories(bench_${name} PRIVATE "${PROJECT_SOURCE_DIR}/samples")
endforeach()
