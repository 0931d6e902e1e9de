# Writes the tutorial's blocks that start with the comment "// <name>" to a file of that name.
set(tutorial "${CMAKE_CURRENT_BINARY_DIR}/tutorial")
set(tutorial_page "${PROJECT_SOURCE_DIR}/docs/start/tutorial.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${tutorial_page}")
foreach(name heat.cu simulate.hpp simulate_test.cpp)
    file(READ "${tutorial_page}" rest)
    set(code "")
    while(rest MATCHES "\n(// ${name}\n[^`]*)```(.*)")
        string(APPEND code "${CMAKE_MATCH_1}")
        set(rest "${CMAKE_MATCH_2}")
    endwhile()
    file(CONFIGURE OUTPUT "${tutorial}/${name}" CONTENT "${code}" @ONLY)
endforeach()
add_cuda_module(heat SOURCE "${tutorial}/heat.cu" EXPORTS "*" "warm<{float, double}>" CHECKED)
add_executable(tutorial_test "${tutorial}/simulate_test.cpp")
target_compile_options(tutorial_test PRIVATE -O0)
target_link_libraries(tutorial_test PRIVATE heat cubind::testing)
add_test(NAME "docs: the tutorial's test passes" COMMAND tutorial_test)

# The manual's snippets may include the tutorial's <heat.hpp>, the first sample's <scale.hpp> and every public header.
set(folders "$<TARGET_PROPERTY:heat,INTERFACE_INCLUDE_DIRECTORIES>"
    "$<TARGET_PROPERTY:scale,INTERFACE_INCLUDE_DIRECTORIES>" "${PROJECT_SOURCE_DIR}/kernels/include")
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md" "${PROJECT_SOURCE_DIR}/docs/*/*.md"
    "${PROJECT_SOURCE_DIR}/*.md")
foreach(page IN LISTS pages)
    get_filename_component(name "${page}" NAME_WE)
    add_test(NAME docs.${name}
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_snippets" "${page}" "${CMAKE_CXX_COMPILER}" "${CUBIND_NVCC}"
            "-I$<JOIN:${folders},;-I>"
        COMMAND_EXPAND_LISTS)
endforeach()
