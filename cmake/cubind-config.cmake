# What find_package(cubind) reads.

if(CMAKE_VERSION VERSION_LESS 3.25)
    set(cubind_FOUND FALSE)
    set(cubind_NOT_FOUND_MESSAGE "cubind needs CMake 3.25 or newer, and this is ${CMAKE_VERSION}")
    return()
endif()
cmake_policy(VERSION 3.25...4.0)

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/cubind-toolkit.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cubind-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/add_cuda_module.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cubind_instrument.cmake")
if(CUBIND_GENERATOR)
    _cubind_check_generator("${cubind_VERSION}")
endif()

foreach(_cubind_component IN LISTS cubind_FIND_COMPONENTS)
    if(TARGET cubind::${_cubind_component})
        set(cubind_${_cubind_component}_FOUND TRUE)
    elseif(cubind_FIND_REQUIRED_${_cubind_component})
        set(cubind_FOUND FALSE)
        set(cubind_NOT_FOUND_MESSAGE "this installation has no cubind::${_cubind_component}")
    endif()
endforeach()
unset(_cubind_component)
