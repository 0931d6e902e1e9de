cmake_minimum_required(VERSION 3.25...4.0)
project(nccl LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

if(NOT TARGET cubind::cubind)
    find_package(cubind REQUIRED)
endif()

# NCCL is often installed beside the toolkit's own headers and libraries.
get_target_property(toolkit cubind::toolkit_headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${toolkit})
find_library(NCCL_LIBRARY nccl HINTS "${NCCL_INCLUDE_DIR}/../lib" "${NCCL_INCLUDE_DIR}/../lib64")
if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
    message(STATUS "The NCCL sample is left out: it needs NCCL (set NCCL_INCLUDE_DIR and NCCL_LIBRARY)")
    return()
endif()

add_cuda_module(descent SOURCE descent.cu FORMS none)

add_executable(sample_nccl main.cpp)
target_include_directories(sample_nccl SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
target_link_libraries(sample_nccl PRIVATE descent cubind::toolkit_headers "${NCCL_LIBRARY}")
