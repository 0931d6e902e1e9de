set(cases "${PROJECT_SOURCE_DIR}/tests/cases")

add_cuda_module(case_globals SOURCE "${cases}/globals.cu" PYTHON FORMS launch)
add_cuda_module(case_linkage SOURCE "${cases}/linkage.cu" ARCHITECTURES 80 90 EXPORTS "*" "pick<float, 4> as pick4")
add_cuda_module(case_names SOURCE "${cases}/names.cu")
add_cuda_module(case_stamped SOURCE "${cases}/stamped.cu" ARCHITECTURES 80 90 FORMS with_memory)
add_cuda_module(case_structs SOURCE "${cases}/structs.cu" PYTHON ARCHITECTURES 80 90)
add_cuda_module(case_hopper SOURCE "${cases}/hopper.cu" ARCHITECTURES 90 FORMS with_memory)
add_cuda_module(case_types SOURCE "${cases}/types.cu" PYTHON NVCC_ARGS -Wno-deprecated-declarations)
add_cuda_module(case_records SOURCE "${cases}/records.cu" PYTHON FORMS with_memory NVCC_ARGS -w)
add_cuda_module(case_libraries SOURCE "${cases}/libraries.cu" PYTHON FORMS with_memory)
add_cuda_module(case_hostile SOURCE "${cases}/hostile.cu" PYTHON FORMS with_memory node)
add_cuda_module(case_shared SOURCE "${cases}/shared.cu" PYTHON HOST_HEADERS "${cases}/shared_types.hpp" FORMS with_memory)
add_cuda_module(case_exports SOURCE "${cases}/exports/exports.cuh" FORMS with_memory
    DEFINITIONS STEP=9
    NVCC_ARGS "--pre-include=${cases}/exports/forced.h"
    EXPORTS from_header "fill_*" "!*_debug" "apply<Twice> as twice" "total<int, float> as total"
        "sum<float, WIDTH> as sum_f32" "sum<int> as sum_i32" "sum<char, 1> as sum_i8"
        "blur(float*) as blur_f32" "blur(int*, int) as blur_i32")
add_cuda_module(case_generic SOURCE "${cases}/generic.cu" PYTHON ARCHITECTURES 90-real FORMS none
    EXPORTS "*" "fill<{float, int, __half}>" "sweep<{float, int}, {4, 16}>" "relu<{int, double}>"
    CONSTANTS kTile "MAX_*" kWarp Mode::Fast rows)
add_cuda_module(case_linked SOURCES "${cases}/linked/caller.cu" "${cases}/linked/callee.cu" RELOCATABLE
    ARCHITECTURES 90 FORMS none)
add_cuda_module(case_sources SOURCES "${cases}/sources/first.cu" "${cases}/sources/second.cu" ARCHITECTURES 90 FORMS none
    EXPORTS "*" sum "which(float*)")

set(random "${CMAKE_CURRENT_BINARY_DIR}/cases")
add_executable(write_random_kernels write_random_kernels.cpp)
_cubind_own_target(write_random_kernels)
target_compile_options(write_random_kernels PRIVATE -O0)
target_link_libraries(write_random_kernels PRIVATE cubind_stages)
add_custom_command(OUTPUT "${random}/random.cu" "${random}/random_echoes.hpp"
    COMMAND write_random_kernels ${CUBIND_TEST_SEED} "${random}"
    DEPENDS write_random_kernels
    VERBATIM)
add_custom_target(random_kernels DEPENDS "${random}/random.cu" "${random}/random_echoes.hpp")
add_cuda_module(case_random SOURCE "${random}/random.cu" NVCC_ARGS -w
    FORMS with_memory_on with_memory_record with_memory_node with_memory_set_node_params)
add_dependencies(case_random random_kernels)

set(modules exports generic globals hopper hostile libraries linkage linked names random records shared sources stamped structs types)
list(TRANSFORM modules PREPEND case_)

cubind_add_test(gpu_bindings GPU
    SOURCES gpu/by_name.cpp gpu/cases.cpp gpu/echo.cpp gpu/globals.cpp gpu/sources.cpp gpu/templates.cpp gpu/types.cpp
    LIBRARIES ${modules})
target_include_directories(gpu_bindings SYSTEM PRIVATE "${random}")

# Generated code is compiled by this build's compiler, and by the other family's if it is installed.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    find_program(CUBIND_OTHER_CXX clang++)
else()
    find_program(CUBIND_OTHER_CXX g++)
endif()
set(compilers "${CMAKE_CXX_COMPILER}")
if(CUBIND_OTHER_CXX)
    list(APPEND compilers "${CUBIND_OTHER_CXX}")
endif()

find_package(nlohmann_json 3.11 REQUIRED)
cubind_add_test(generator
    SOURCES awkward.cpp check.cpp constructors.cpp defaults.cpp golden.cpp host_compiler.cpp inputs.cpp inspect.cpp instances.cpp layouts.cpp
        pure_parts.cpp refusals.cpp shortcuts.cpp skipping.cpp sources.cpp verify.cpp
    LIBRARIES cubind_stages nlohmann_json::nlohmann_json)
add_dependencies(generator cubind_generator ${modules})
target_compile_definitions(generator PRIVATE
    "CUBIND_PROGRAM=\"$<TARGET_FILE:cubind::generator>\""
    "CUBIND_NVCC=\"${CUBIND_NVCC}\""
    "CUBIND_RUNTIME=\"$<TARGET_FILE:cubind::cubind>\""
    CUBIND_TEST_SEED=${CUBIND_TEST_SEED}
    "CUBIND_ROOT=\"${PROJECT_SOURCE_DIR}\""
    "CUBIND_COMPILERS=\"$<JOIN:${compilers},|>\""
    "CUBIND_INCLUDES=\"$<JOIN:$<TARGET_PROPERTY:gpu_bindings,INCLUDE_DIRECTORIES>,|>\"")
