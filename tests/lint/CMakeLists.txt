# The order of docs/architecture.md, lowest first.
add_test(NAME lint.runtime_layers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/layers" "${PROJECT_SOURCE_DIR}/src"
    core driver context work stream,memory,lengths module check launch debug graph record replay,jit,libraries,interop,instrument
    tune,jit_check standin testing)
add_test(NAME lint.generator_layers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/layers" "${PROJECT_SOURCE_DIR}/generator"
    support manifest interface emit libclang dsl host_headers types kernels parse compile verify check link instrument jit cli)
add_test(NAME lint.process_state COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/process_state" "${PROJECT_SOURCE_DIR}/src")

find_program(CUBIND_SHELLCHECK shellcheck)
if(CUBIND_SHELLCHECK)
    add_test(NAME lint.shell COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/shell" "${CUBIND_SHELLCHECK}")
    set_tests_properties(lint.shell PROPERTIES LABELS lint)
else()
    message(STATUS "No test of the shell scripts: it needs shellcheck")
endif()

# One version, since each formats and warns a little differently.
find_program(CUBIND_CLANG_FORMAT clang-format-22)
find_program(CUBIND_CLANG_TIDY clang-tidy-22)
if(NOT CUBIND_CLANG_FORMAT OR NOT CUBIND_CLANG_TIDY OR NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    message(STATUS "No format and lint tests: they need clang-format-22, clang-tidy-22 and CMAKE_EXPORT_COMPILE_COMMANDS")
    return()
endif()

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
add_test(NAME lint.format COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/format" "${CUBIND_CLANG_FORMAT}")
add_test(NAME lint.tidy COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tidy" "${CUBIND_CLANG_TIDY}" "${PROJECT_BINARY_DIR}")
set_tests_properties(lint.format lint.tidy PROPERTIES LABELS lint)
set_tests_properties(lint.tidy PROPERTIES PROCESSORS ${cores} COST 2000)
