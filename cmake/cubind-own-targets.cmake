# Settings for the targets that cubind itself builds. Nothing here reaches a user's.

function(_cubind_own_target target)
    # The public headers ask less of a user than the sources need.
    target_compile_features(${target} PRIVATE cxx_std_20 INTERFACE cxx_std_17)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
    set_target_properties(${target} PROPERTIES
        CXX_EXTENSIONS OFF
        CXX_SCAN_FOR_MODULES OFF
        POSITION_INDEPENDENT_CODE ON
        COMPILE_WARNING_AS_ERROR ${CUBIND_WARNINGS_AS_ERRORS})
endfunction()

# The way from one folder of an installation to another, which stays the same when the installation is moved.
function(_cubind_installed_path result from to)
    cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
    cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY "${from}" OUTPUT_VARIABLE path)
    set(${result} "${path}" PARENT_SCOPE)
endfunction()

# Adds sources that are compiled as one unit. Most of a small file's compile time goes on the standard headers, and a
# linker takes or leaves a unit whole, so a group is also what a program pays for using any of it.
function(_cubind_add_group target group)
    target_sources(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()
