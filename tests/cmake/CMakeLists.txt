set(CUBIND_TEST_CMAKE "${CMAKE_COMMAND}" CACHE FILEPATH "The cmake that the tests build users' projects with")

cubind_add_test(declarations SOURCES architectures.cpp dsl.cpp manifest.cpp LIBRARIES cubind_stages)

add_cuda_module(dsl_biased DSL dsl_gpu.cpp)
add_cuda_module(dsl_exported DSL dsl_gpu.cpp)
cubind_add_test(gpu_dsl GPU SOURCES dsl_gpu.cpp LIBRARIES dsl_biased dsl_exported)

target_compile_definitions(declarations PRIVATE
    CUBIND_INCLUDE="${PROJECT_SOURCE_DIR}/include" CUBIND_BOOST="${CUBIND_BOOST_INCLUDE_DIR}")

# Objects that were compiled with special flags would not link in another build.
set(objects "${PROJECT_BINARY_DIR}")
if(CMAKE_CXX_FLAGS OR CMAKE_INTERPROCEDURAL_OPTIMIZATION OR CUBIND_SANITIZE_GENERATOR)
    set(objects "")
endif()

# add_script_test(<name> <script> [<argument>...]): scripts/common.sh says what a script is given.
function(add_script_test name script)
    add_test(NAME ${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/scripts/${script}.sh" ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS package SKIP_RETURN_CODE 77)
    set_property(TEST ${name} PROPERTY ENVIRONMENT
        "CUBIND=$<TARGET_FILE:cubind_generator>" "CMAKE=${CUBIND_TEST_CMAKE}" "CXX=${CMAKE_CXX_COMPILER}"
        "CUDACXX=${CUBIND_NVCC}" "BOOST=${CUBIND_BOOST_INCLUDE_DIR}" "STATE=${CMAKE_CURRENT_BINARY_DIR}"
        "OBJECTS=${objects}" "VERSION=${PROJECT_VERSION}" "LibClang_ROOT=${LibClang_INCLUDE_DIR}/..")
endfunction()

add_script_test(cli.spellings spellings)
add_script_test(cli.failures failures)
add_script_test(cli.files files)
add_script_test(cli.schema schema)
add_script_test(cli.device_code device_code)
add_script_test(cli.full_disk full_disk)

# The libclang that is furthest from the generator's own.
file(GLOB libclangs /usr/lib/llvm-*/lib/libclang.so)
list(FILTER libclangs INCLUDE REGEX "llvm-(1[4-9]|[2-9][0-9])/")
list(SORT libclangs COMPARE NATURAL)
list(LENGTH libclangs count)
if(count GREATER 1)
    list(GET libclangs 0 other_libclang)
    file(REAL_PATH "${other_libclang}" oldest)
    file(REAL_PATH "${LibClang_LIBRARY}" ours)
    if(oldest STREQUAL ours)
        list(GET libclangs -1 other_libclang)
    endif()
    cubind_link_generator(cubind_other_libclang "${other_libclang}")
    add_script_test(cli.libclang_versions libclang_versions $<TARGET_FILE:cubind_other_libclang>
        "${PROJECT_BINARY_DIR}/tests")
else()
    add_script_test(cli.libclang_versions libclang_versions)
endif()

# The longest tests start first, or one would be left to run alone at the end.
set_tests_properties(cli.libclang_versions PROPERTIES COST 900)

add_script_test(cmake.wrapped_nvcc wrapped_nvcc)
add_script_test(package.whole_install whole_install "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" $<CONFIG>)

# One build of cubind is installed and moved, and the rest use what it leaves.
add_script_test(package.install install)
add_script_test(package.remove remove)
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP package COST 1000)
set_tests_properties(package.remove PROPERTIES FIXTURES_CLEANUP package)

add_script_test(package.find_package consume find_package)
add_script_test(package.add_subdirectory consume add_subdirectory)
add_script_test(package.fetch_content consume fetch_content)
add_script_test(cmake.rebuilds_with_ninja rebuilds Ninja)
add_script_test(cmake.rebuilds_with_make rebuilds "Unix Makefiles")
add_script_test(cmake.features features)
add_script_test(cmake.habits habits)
add_script_test(cmake.targets targets)
add_script_test(package.makefile makefile)
add_script_test(cmake.checked_in checked_in)
add_script_test(cmake.arguments arguments)
add_script_test(cmake.host_headers host_headers)
add_script_test(cmake.host_code host_code)
add_script_test(package.instrument instrument "${CUBIND_CUDART_STATIC}")
set_tests_properties(package.find_package package.add_subdirectory package.fetch_content cmake.rebuilds_with_ninja
    cmake.rebuilds_with_make cmake.features cmake.checked_in cmake.arguments cmake.host_headers
    cmake.host_code cmake.habits cmake.targets package.makefile package.instrument PROPERTIES FIXTURES_REQUIRED package)
