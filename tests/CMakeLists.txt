find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)
include(Catch)

set(CUBIND_TEST_ARCHITECTURES 90-real CACHE STRING "What the tests' own modules are built for")
set(CMAKE_CUDA_ARCHITECTURES ${CUBIND_TEST_ARCHITECTURES})
set(CUBIND_TEST_SEED 1 CACHE STRING "Picks the kernels that the property tests generate")

# The sanitizers of older compilers crash at random where the kernel randomises addresses widely.
execute_process(COMMAND setarch -R true RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
if(NOT failed)
    set(with_fixed_addresses setarch -R)
endif()

# `./dev stage` builds the target `stage`, and installs the component `gpu`. It shares a build folder with `./dev test`,
# which does not optimise, so this option optimises just the code whose speed is measured.
option(CUBIND_OPTIMIZE_STAGE "Compile the runtime, the samples and the benchmarks with -O2" OFF)
set(CUBIND_STAGE_LIBCLANG "" CACHE FILEPATH "The libclang.so for the staged generator, if not the one that builds use")
add_custom_target(stage)

# Optimises the target and all that it links, but for the code that fixes its own level.
function(cubind_optimize_for_stage target)
    get_property(links TARGET ${target} PROPERTY LINK_LIBRARIES)
    _cubind_reach_libraries(libraries "BUILD_INTERFACE|LINK_ONLY" "${target};${links}")
    list(FILTER libraries EXCLUDE REGEX "^cubind_(common|stages|testing)$")
    foreach(library IN LISTS libraries)
        if(CUBIND_OPTIMIZE_STAGE AND TARGET "${library}")
            get_target_property(is_imported ${library} IMPORTED)
            get_target_property(type ${library} TYPE)
            if(NOT is_imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
                target_compile_options(${library} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2>")
            endif()
        endif()
    endforeach()
endfunction()

# Puts the program into this folder of the stage: tests, samples or benchmarks.
function(cubind_stage target folder)
    install(TARGETS ${target} DESTINATION ${folder} COMPONENT gpu EXCLUDE_FROM_ALL)
    add_dependencies(stage ${target})
    if(NOT folder STREQUAL "tests")
        cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL cubind_optimize_for_stage ${target})")
    endif()
endfunction()

# Links the generator's own objects once more, with another libclang. Its C API is the same in every version.
function(cubind_link_generator name libclang)
    add_executable(${name} $<TARGET_OBJECTS:cubind_generator>)
    target_link_libraries(${name} PRIVATE -Wl,--no-as-needed "${libclang}" -Wl,--as-needed cubind_stages)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
endfunction()

set(staged_generator cubind_generator)
if(CUBIND_STAGE_LIBCLANG)
    set(staged_generator cubind_staged)
    cubind_link_generator(cubind_staged "${CUBIND_STAGE_LIBCLANG}")
    set_target_properties(cubind_staged PROPERTIES EXCLUDE_FROM_ALL ON SKIP_BUILD_RPATH ON LINK_OPTIONS -s)
endif()
add_dependencies(stage ${staged_generator})
install(PROGRAMS $<TARGET_FILE:${staged_generator}> RENAME cubind DESTINATION "${CMAKE_INSTALL_BINDIR}"
    COMPONENT gpu EXCLUDE_FROM_ALL)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" COMPONENT gpu EXCLUDE_FROM_ALL)
if(CUBIND_PYTHON)
    add_dependencies(stage cubind_python)
    cubind_optimize_for_stage(cubind_python)
endif()

# cubind_add_test(<name> [GPU] SOURCES ... [LIBRARIES ...]): a Catch2 program, with a CTest test for each of its cases.
function(cubind_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES;LIBRARIES")
    add_executable(${name})
    _cubind_own_target(${name})
    _cubind_add_group(${name} ${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
    if(arg_LIBRARIES MATCHES "cubind_[at]san")
        set_property(TARGET ${name} PROPERTY CROSSCOMPILING_EMULATOR ${with_fixed_addresses})
    endif()
    if(arg_GPU)
        target_link_libraries(${name} PRIVATE test_gpu_main)
        cubind_stage(${name} tests)
        catch_discover_tests(${name} TEST_PREFIX "${name}: " PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
    else()
        target_link_libraries(${name} PRIVATE test_main)
        catch_discover_tests(${name} TEST_PREFIX "${name}: ")
    endif()
endfunction()

# cubind_add_benchmark(<name> SOURCES ... [LIBRARIES ...]): a program that CTest builds and never times.
function(cubind_add_benchmark name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    _cubind_own_target(${name})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
    target_link_libraries(${name} PRIVATE cubind::cubind ${arg_LIBRARIES})
    cubind_stage(${name} benchmarks)
endfunction()

_cubind_toolkit_folders(library_folders LIBRARIES)
list(FILTER library_folders EXCLUDE REGEX "/stubs$")
find_library(CUBIND_CUDART_STATIC cudart_static HINTS ${library_folders} REQUIRED)

foreach(folder support lint runtime gpu generator host_code cmake jit interop lengths libraries kernels compatibility fuzz benchmarks docs
    python instrument)
    add_subdirectory(${folder})
endforeach()
add_subdirectory(../samples samples)
