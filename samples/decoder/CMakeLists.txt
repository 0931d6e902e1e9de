cmake_minimum_required(VERSION 3.25...4.0)
project(sample_decoder LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

if(NOT TARGET cubind::cubind)
    find_package(cubind REQUIRED)
endif()

set(types "{float, __half}")
add_cuda_module(layers SOURCE layers.cu FORMS none CONSTANTS kHeadSize kChunk kPartialSize
    EXPORTS "randomize<${types}>" "embed<${types}>" "normalize<${types}>" "attend<${types}>" "combine<${types}>"
        "finish<${types}>" "pick<${types}>")

add_executable(sample_decoder main.cpp)
target_link_libraries(sample_decoder PRIVATE layers cubind::kernels cubind::libraries)
