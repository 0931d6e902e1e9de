cmake_minimum_required(VERSION 3.25...4.0)
project(sample_waves LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

if(NOT TARGET cubind::cubind)
    find_package(cubind REQUIRED)
endif()

add_cuda_module(ripple JIT SOURCE ripple.cu FORMS none)

add_executable(sample_waves main.cpp)
target_link_libraries(sample_waves PRIVATE ripple)
