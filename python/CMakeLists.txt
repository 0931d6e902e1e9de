find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module GLOBAL)
# From Python 3.12 on, the extension uses the stable ABI. CMake 3.25 does not know it, but on Linux only the file's name
# differs.
if(NOT TARGET Python::SABIModule)
    add_library(Python::SABIModule ALIAS Python::Module)
endif()
set(Python_SOSABI abi3)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2.4 CONFIG REQUIRED)

nanobind_add_module(cubind_python STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS)
_cubind_own_target(cubind_python)
_cubind_add_group(cubind_python extension
    extension/allowed_races.cpp
    extension/arrays.cpp
    extension/config.cpp
    extension/core.cpp
    extension/encoder.cpp
    extension/encoder_memory.cpp
    extension/facts.cpp
    extension/frameworks.cpp
    extension/kept_arrays.cpp
    extension/kernel_resources.cpp
    extension/launcher.cpp
    extension/module.cpp
    extension/numbers.cpp
    extension/pointer_table.cpp
    extension/torch.cpp
    extension/tuning.cpp
    extension/xla.cpp)
target_include_directories(cubind_python PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(cubind_python PRIVATE CUBIND_VERSION="${PROJECT_VERSION}")
# A launch makes dozens of small calls into Python.
target_compile_options(cubind_python PRIVATE -fno-plt)
target_link_libraries(cubind_python PRIVATE cubind::cubind cubind::toolkit_headers)
set_target_properties(cubind_python PROPERTIES
    OUTPUT_NAME _core
    LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}/cubind>")
get_target_property(nanobind_library cubind_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind-")
add_library(cubind_nanobind ALIAS ${nanobind_library})
# Not ours to lint, and quicker to compile as one unit.
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Or nanobind asks who holds the GIL at each change of a reference count.
target_compile_definitions(${nanobind_library} PUBLIC $<$<NOT:$<CONFIG:Debug>>:NDEBUG>)

if(SKBUILD)
    if(NOT SKBUILD_PROJECT_VERSION STREQUAL PROJECT_VERSION)
        message(FATAL_ERROR "pyproject.toml has version ${SKBUILD_PROJECT_VERSION}, and cubind is ${PROJECT_VERSION}")
    endif()
    install(TARGETS cubind_python DESTINATION .)
    return()
endif()

# With this build folder's python/ on PYTHONPATH, the package works as it does once installed.
file(GLOB sources CONFIGURE_DEPENDS cubind/*.py cubind/*.pyi cubind/py.typed)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/cubind")
# Python would prefer an extension that an earlier build made for its version alone.
file(GLOB earlier "${CMAKE_CURRENT_BINARY_DIR}/cubind/_core.cpython-*.so")
if(earlier)
    file(REMOVE ${earlier})
endif()
foreach(source IN LISTS sources ITEMS "${PROJECT_BINARY_DIR}/bin")
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK "${source}" "${CMAKE_CURRENT_BINARY_DIR}/cubind/${name}" SYMBOLIC)
endforeach()
