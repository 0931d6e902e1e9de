add_cuda_module(jit_tiled JIT SOURCE cases/tiled/src/tiled.cu HEADERS cases/tiled/src/tuned.h
    INCLUDE_DIRECTORIES cases/tiled/include DEFINITIONS TILE=4 ELEMENT=float COUNTER=int FROM_NVCC=4
    EXPORTS * "sums::add<int64_t> as add" ARCHITECTURES 80 90
    NVCC_ARGS --std=c++20 -UFROM_NVCC -DFROM_NVCC=5 -include cases/tiled/shared/forced.h NVRTC_ARGS -DFROM_NVRTC=6)
add_cuda_module(jit_standard JIT SOURCE cases/standard.cu ARCHITECTURES 90a NVCC_ARGS --expt-relaxed-constexpr)
add_cuda_module(jit_reach JIT SOURCE cases/reach.cu FORMS none)
add_cuda_module(jit_defaults JIT SOURCE cases/defaults.cu ARCHITECTURES 90 FORMS none)
add_cuda_module(jit_divide JIT SOURCE cases/divide/divide.cu INCLUDE_DIRECTORIES cases/divide/include FORMS none)
add_cuda_module(jit_checked JIT CHECKED SOURCE cases/divide/divide.cu INCLUDE_DIRECTORIES cases/divide/include
    ARCHITECTURES 90 FORMS none)
add_cuda_module(jit_prebuilt SOURCE cases/divide/divide.cu INCLUDE_DIRECTORIES cases/divide/include)

cubind_add_test(jit SOURCES cache.cpp compile.cpp default_values.cpp modules.cpp reach.cpp reload.cpp tuning.cpp
    LIBRARIES cubind_asan jit_defaults jit_tiled jit_reach jit_standard jit_prebuilt standin_driver standin_probe)
target_include_directories(jit PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(jit PRIVATE CUBIND_TILED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/cases/tiled")
cubind_add_test(gpu_jit GPU SOURCES gpu.cpp gpu_checked.cpp LIBRARIES jit_checked jit_divide jit_tiled jit_standard)

add_executable(jit_unused unused.cpp)
_cubind_own_target(jit_unused)
target_link_libraries(jit_unused PRIVATE jit_prebuilt)
add_test(NAME "jit: only a program that compiles at run time links the code for it"
    COMMAND sh -c [[grep -q nvrtcCreateProgram "$1" && grep -q cuInit "$2" && ! grep -q nvrtcCreateProgram "$2"]]
        sh $<TARGET_FILE:jit> $<TARGET_FILE:jit_unused>)

add_test(NAME "jit: the generator embeds sources and nothing of the machine"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/embedding" $<TARGET_FILE:cubind::generator> "${CUBIND_NVCC}")
