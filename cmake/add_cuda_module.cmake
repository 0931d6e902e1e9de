# add_cuda_module(), which docs/reference/cmake.md describes.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/cubind-host-code.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cubind-module-arguments.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cubind-project-flags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cubind-target-settings.cmake")

option(CUBIND_CHECKED "Build every CUDA module as if it were CHECKED" OFF)

# A generator of another version would write code for another runtime.
function(_cubind_check_generator version)
    execute_process(COMMAND "${CUBIND_GENERATOR}" --version
        OUTPUT_VARIABLE answer ERROR_VARIABLE answer RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT IS_ABSOLUTE "${CUBIND_GENERATOR}" OR NOT answer STREQUAL "cubind ${version}")
        message(FATAL_ERROR "CUBIND_GENERATOR must be the full path of a cubind ${version} that runs on this machine. "
            "'${CUBIND_GENERATOR} --version' gave '${answer}' (status: ${status}).")
    endif()
endfunction()

function(_cubind_choose_generator name result)
    if(CUBIND_GENERATOR)
        set(${result} "${CUBIND_GENERATOR}" PARENT_SCOPE)
    elseif(TARGET cubind::generator)
        set(${result} cubind::generator PARENT_SCOPE)
    else()
        _cubind_refuse(${name} "no generator is known here. Call find_package(cubind) in this folder or above it, or, "
            "if cubind was installed without its program, set CUBIND_GENERATOR.")
    endif()
endfunction()

# For the host's code only: the generator has its own ways to find what the kernels need from these folders.
function(_cubind_include_on_host name folders)
    target_include_directories(${name} ${ARGN}
        PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${folders}>" INTERFACE "$<BUILD_INTERFACE:${folders}>")
endfunction()

function(_cubind_use_boost name)
    find_path(CUBIND_BOOST_INCLUDE_DIR boost/preprocessor/seq/for_each_i.hpp
        HINTS ${Boost_INCLUDE_DIRS} ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT
        PATH_SUFFIXES include
        DOC "The folder that holds boost/, for <cubind/dsl.hpp>")
    if(NOT CUBIND_BOOST_INCLUDE_DIR)
        _cubind_refuse(${name} "DSL needs Boost.Preprocessor. Install libboost-dev, or set Boost_ROOT.")
    endif()
    _cubind_include_on_host(${name} "${CUBIND_BOOST_INCLUDE_DIR}" SYSTEM)
endfunction()

# The generator leaves a file alone if it would not change, so a stamp records the run. `generate` is the command.
function(_cubind_add_rule name generate out host_flags inputs)
    set(stamp "${out}/${name}.stamp")
    set(sources "${out}/${name}.hpp" "${out}/${name}.cpp" "${out}/${name}.images.cpp")
    set(products ${sources} "${out}/${name}.json" "${host_flags}" "${host_flags}.hpp")
    if(arg_HOST_CODE)
        list(APPEND products "${out}/${name}.host.o")
    endif()
    if(arg_PYTHON)
        get_target_property(package ${name} CUBIND_PYTHON_DIRECTORY)
        foreach(file __init__.py kernels.py kernels.pyi kernels.json kernels.bin)
            list(APPEND products "${package}/${file}")
        endforeach()
    endif()
    # Relative, since the build folder's path may have a character that a depfile's target cannot.
    cmake_path(RELATIVE_PATH stamp BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_VARIABLE rule_target)
    set(stale "${stamp}")
    set(watched "")
    if(CMAKE_GENERATOR MATCHES "Makefiles")
        # Make knows nothing of byproducts, so the stamp depends on them, and one that is deleted comes back.
        list(TRANSFORM products PREPEND --depend= OUTPUT_VARIABLE watched)
        # CMake adds each depfile to this list and drops nothing, so a header that is gone would rerun the rule for ever.
        list(APPEND stale "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
    endif()
    add_custom_command(
        OUTPUT "${stamp}"
        BYPRODUCTS ${products}
        COMMAND "${CMAKE_COMMAND}" -E rm -f ${stale}
        COMMAND ${generate} "--out=${out}" "--host-flags=${host_flags}"
            "--depfile=${out}/${name}.d" "--depfile-target=${rule_target}" --depfile-for-cmake ${watched}
        COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
        DEPENDS ${inputs}
        DEPFILE "${out}/${name}.d"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Generating CUDA module ${name}"
        VERBATIM)
    target_sources(${name} PRIVATE ${sources} "${stamp}")
    set_property(TARGET ${name} APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${out}/${name}.steps")
endfunction()

# The module's own rule would first build every library that the module links, so cubind_generate has another.
function(_cubind_add_to_generate name generate out host_flags inputs)
    if(NOT TARGET cubind_generate)
        add_custom_target(cubind_generate)
    endif()
    add_custom_target(cubind_generate_${name}
        COMMAND ${generate} "--out=${out}" "--host-flags=${host_flags}" --bindings-only
        DEPENDS ${inputs}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Generating the bindings of ${name}"
        VERBATIM)
    add_dependencies(cubind_generate cubind_generate_${name})
endfunction()

function(_cubind_add_checked_in name generate folder is_multi_config)
    set(update_options "")
    set(cure "cmake --build \"${CMAKE_BINARY_DIR}\" --target cubind_update")
    if(is_multi_config)
        string(APPEND cure " --config $<CONFIG>")
    endif()
    set(check_options --check "--cure=${cure}")
    foreach(action update check)
        if(NOT TARGET cubind_${action})
            add_custom_target(cubind_${action})
        endif()
        add_custom_target(cubind_${action}_${name}
            COMMAND ${generate} "--out=${folder}" --bindings-only ${${action}_options}
            WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
            COMMENT "Running cubind_${action} for ${name}"
            VERBATIM)
        # The module's inputs may be generated too.
        add_dependencies(cubind_${action}_${name} ${name})
        add_dependencies(cubind_${action} cubind_${action}_${name})
    endforeach()
endfunction()

# Gives the module's users the -I and -D flags that the generator finds its host headers to need.
function(_cubind_pass_on_host_flags name)
    get_target_property(out ${name} CUBIND_OUTPUT_DIRECTORY)
    target_compile_options(${name} PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:@${out}/${name}.flags>>")
endfunction()

# Lets the module's users compile its host headers.
function(_cubind_share_host_headers name)
    string(GENEX_STRIP "${arg_HOST_HEADERS}" plain_headers)
    string(GENEX_STRIP "${arg_INCLUDE_DIRECTORIES}" plain_folders)
    foreach(path IN LISTS plain_headers)
        # Its own folder only if no other leads to it, since a neighbour such as time.h would hide the system's.
        set(is_reached FALSE)
        foreach(folder IN LISTS plain_folders)
            if(NOT is_reached)
                cmake_path(IS_PREFIX folder "${path}" NORMALIZE is_reached)
            endif()
        endforeach()
        if(NOT is_reached)
            cmake_path(GET path PARENT_PATH folder)
            _cubind_include_on_host(${name} "${folder}")
        endif()
    endforeach()
    set(has_host_headers FALSE)
    if(NOT "${arg_HOST_HEADERS}" STREQUAL "")
        set(has_host_headers TRUE)
    endif()
    set_property(TARGET ${name} PROPERTY _cubind_has_host_headers ${has_host_headers})
    if(has_host_headers AND plain_folders)
        _cubind_include_on_host(${name} "${plain_folders}")
    endif()
    # Only the generator can tell what a manifest holds, where an expression leads, or which macros the headers use.
    if(DEFINED arg_MANIFEST OR DEFINED arg_DSL OR (has_host_headers
        AND (DEFINED arg_DEFINITIONS OR "${arg_HOST_HEADERS}${arg_INCLUDE_DIRECTORIES}" MATCHES "\\$<")))
        _cubind_pass_on_host_flags(${name})
    endif()
endfunction()

function(add_cuda_module name)
    set(single_keywords SOURCE MANIFEST DSL NAMESPACE CHECKED_IN)
    set(list_keywords SOURCES HEADERS HOST_HEADERS EXPORTS INCLUDE_DIRECTORIES DEFINITIONS ARCHITECTURES NVCC_ARGS NVRTC_ARGS
        FORMS CONSTANTS LINK_LIBRARIES)
    # Not PARSE_ARGV, which would take a quoted list for one item.
    cmake_parse_arguments(arg "RELOCATABLE;JIT;CHECKED;HOST_CODE;PYTHON;TORCH" "${single_keywords}" "${list_keywords}" ${ARGN})
    _cubind_check_arguments(${name} "${single_keywords}" "${list_keywords}" "${ARGN}")
    _cubind_require_nvcc()
    _cubind_choose_generator(${name} generator)
    foreach(keyword SOURCE SOURCES MANIFEST DSL CHECKED_IN HEADERS HOST_HEADERS INCLUDE_DIRECTORIES)
        if(DEFINED arg_${keyword})
            _cubind_absolute_paths(arg_${keyword})
        endif()
    endforeach()
    _cubind_find_host_code_keyword(${name})

    set(place "cuda_modules/${name}")
    get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(is_multi_config)
        string(APPEND place "/$<CONFIG>")
    endif()
    set(out "${CMAKE_CURRENT_BINARY_DIR}/${place}")
    set(host_flags "${out}/${name}.flags")
    # Apart from the outputs, since only CMake can bring it back.
    set(arguments "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${place}/arguments.txt")
    string(MAKE_C_IDENTIFIER "${name}" identifier)

    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        CXX_SCAN_FOR_MODULES OFF
        PUBLIC_HEADER "${out}/${name}.hpp"
        CUBIND_EXPORT_MACRO "CUBIND_EXPORT_${identifier}"
        CUBIND_PYTHON_DIRECTORY "${out}/${identifier}"
        CUBIND_OUTPUT_DIRECTORY "${out}")
    _cubind_include_on_host(${name} "${out}")
    target_link_libraries(${name} PUBLIC cubind::cubind cubind::toolkit_headers ${arg_LINK_LIBRARIES})
    _cubind_share_host_headers(${name})
    if(arg_NVCC_ARGS MATCHES "-std[=;]c\\+\\+2")
        # The bindings may name what only C++20 has, since the kernels and their host headers may.
        target_compile_features(${name} PUBLIC cxx_std_20)
    endif()
    if(arg_HOST_CODE)
        _cubind_add_host_code(${name} "${out}/${name}.host.o")
    endif()
    if(DEFINED arg_DSL)
        _cubind_use_boost(${name})
    endif()

    _cubind_write_arguments(${name} "${arguments}")
    set(generate "${generator}" generate "@${arguments}")
    # The depfile lists these too, but only after a first run, which has to wait for any that are generated.
    set(inputs "${generator}" "${CUBIND_NVCC}" "${arguments}" ${arg_SOURCE} ${arg_SOURCES} ${arg_MANIFEST} ${arg_DSL}
        ${arg_HEADERS} ${arg_HOST_HEADERS})
    _cubind_add_rule(${name} "${generate}" "${out}" "${host_flags}" "${inputs}")
    if(NOT _cubind_modules_are_hidden)
        _cubind_add_to_generate(${name} "${generate}" "${out}" "${host_flags}" "${inputs}")
    endif()
    # An installed generator has this program beside it already.
    if(TARGET cubind_jit_check AND (arg_JIT OR DEFINED arg_MANIFEST OR DEFINED arg_DSL))
        add_dependencies(${name} cubind_jit_check)
    endif()
    if(DEFINED arg_CHECKED_IN)
        _cubind_add_checked_in(${name} "${generate}" "${arg_CHECKED_IN}" "${is_multi_config}")
    endif()
endfunction()
