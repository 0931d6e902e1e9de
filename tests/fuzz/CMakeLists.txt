# Never built: it gives clang-tidy the file's flags.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL targets.cpp)
_cubind_own_target(fuzz_targets)
target_link_libraries(fuzz_targets PRIVATE cubind::cubind cubind_stages)
target_include_directories(fuzz_targets PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")

find_program(CUBIND_CLANG clang++)
if(NOT CUBIND_CLANG)
    message(STATUS "No fuzz test: it needs clang++")
    return()
endif()
# With no earlier run's corpus, no rereading of it on a timer, and no hints from compared values, which may be addresses,
# so that the seed decides every input.
add_test(NAME "fuzz: each parser survives a seeded run"
    COMMAND sh -c [[rm -rf "$1" && ./compile "$1" && ./run "$1" -seed=1 -runs=5000 -max_len=600 -use_cmp=0 -reload=0]] sh "${CMAKE_CURRENT_BINARY_DIR}/quick"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
# It is long, so it starts early and does not run alone at the end.
set_tests_properties("fuzz: each parser survives a seeded run" PROPERTIES COST 1000)
