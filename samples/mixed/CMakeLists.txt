cmake_minimum_required(VERSION 3.25...4.0)
project(mixed LANGUAGES CXX CUDA)

if(NOT TARGET cubind::cubind)
    find_package(cubind REQUIRED)
endif()

add_cuda_module(mixed_kernels SOURCE kernels.cu)

add_executable(sample_mixed main.cu)
target_link_libraries(sample_mixed PRIVATE mixed_kernels)
# Tools that read compile_commands.json do not understand nvcc's options.
set_target_properties(sample_mixed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
