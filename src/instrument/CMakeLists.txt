# cubind::instrument, which takes the calls that a program makes to the CUDA runtime.
add_library(cubind_instrument STATIC)
add_library(cubind::instrument ALIAS cubind_instrument)
_cubind_own_target(cubind_instrument)
set(calls graph_calls.cpp launch_calls.cpp memory_calls.cpp wait_calls.cpp)
# One group, so that any wrapped call brings in the function that objects register with.
_cubind_add_group(cubind_instrument instrument host_code.cpp host_kernels.cpp host_launch.cpp noted_module.cpp reporting.cpp
    ${calls})
target_include_directories(cubind_instrument PRIVATE .. ../..)
target_link_libraries(cubind_instrument PRIVATE cubind::cubind "$<BUILD_INTERFACE:cubind::toolkit_headers>")
# Its users keep their own standard.
set_property(TARGET cubind_instrument PROPERTY INTERFACE_COMPILE_FEATURES)
# Hidden, since each library of a program must call its own copy of the CUDA runtime.
set_target_properties(cubind_instrument PROPERTIES EXPORT_NAME instrument CXX_VISIBILITY_PRESET hidden)
target_include_directories(cubind_instrument SYSTEM
    INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# A library must stay loaded, since the runtime keeps pointers into it.
set(options "-z,nodelete")
foreach(file IN LISTS calls)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(STRINGS ${file} lines REGEX "^CUBIND_WRAP")
    string(REGEX MATCHALL "CUBIND_(ALWAYS|IF_PRESENT), [A-Za-z0-9_]+(, _pt[a-z]+)?" wrappers "${lines}")
    foreach(wrapper IN LISTS wrappers)
        string(REGEX MATCH ", ([A-Za-z0-9_]+)(, (_pt[a-z]+))?" _ "${wrapper}")
        string(APPEND options ",--wrap=${CMAKE_MATCH_1}")
        if(CMAKE_MATCH_3)
            string(APPEND options ",--wrap=${CMAKE_MATCH_1}${CMAKE_MATCH_3}")
        endif()
    endforeach()
endforeach()
string(REPLACE "," " " words "${options}")
target_link_options(cubind_instrument INTERFACE "$<HOST_LINK:LINKER:SHELL:${words}>")

# `cubind instrument` finds both libraries, the options and the headers from its own folder, here as in an installation.
_cubind_installed_path(from_bin "${CMAKE_INSTALL_BINDIR}" "${CMAKE_INSTALL_LIBDIR}")
cmake_path(ABSOLUTE_PATH from_bin BASE_DIRECTORY "${PROJECT_BINARY_DIR}/bin" NORMALIZE OUTPUT_VARIABLE folder)
file(CONFIGURE OUTPUT "${folder}/cubind/instrument.options" CONTENT "${options}\n")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${folder}/cubind/include" SYMBOLIC)
set_target_properties(cubind_instrument PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "$<1:${folder}>" DEBUG_POSTFIX "")
add_custom_command(TARGET cubind_instrument POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE:cubind> "${folder}/libcubind.a" VERBATIM)
add_dependencies(cubind_instrument cubind)
if(TARGET cubind_generator)
    target_compile_definitions(cubind_generator PRIVATE CUBIND_LIBRARIES_FROM_BIN="${from_bin}")
endif()

if(CUBIND_INSTALL)
    install(TARGETS cubind_instrument EXPORT cubind-targets)
    install(FILES "${folder}/cubind/instrument.options" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cubind")
    install(DIRECTORY "${PROJECT_SOURCE_DIR}/include" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cubind")
endif()
