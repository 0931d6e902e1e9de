# The settings of a project that CMake's own CUDA support would pass to nvcc. They reach the generator as
# --cuda-flags, which a module's own arguments override.

# The project's CUDA flags for one configuration or, with an empty suffix, for all.
function(_cubind_cuda_flags result suffix)
    set(flags "${CMAKE_CUDA_FLAGS${suffix}}")
    # CMake starts that variable from CUDAFLAGS only if the project enables the language.
    if(suffix STREQUAL "" AND NOT DEFINED CACHE{CMAKE_CUDA_FLAGS})
        string(PREPEND flags "$CACHE{_CUBIND_CUDAFLAGS} ")
    endif()
    string(STRIP "${flags}" flags)
    # What CMake puts in the cache once any folder enables the language. Kernels take NDEBUG from the C++ flags instead.
    if(flags MATCHES "^(-g|-O[13] -DNDEBUG|-O2 -g -DNDEBUG)$")
        set(flags "")
    endif()
    set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Appends to `lines` the option that passes `flags` on, if the generator expression `condition` gives 1.
function(_cubind_append_flags condition flags)
    if(NOT flags STREQUAL "")
        string(REPLACE ">" "$<ANGLE-R>" flags "${flags}")
        string(REPLACE "\n" " " flags "${flags}")
        set(lines "${lines}$<${condition}:--cuda-flags=${flags}\n>" PARENT_SCOPE)
    endif()
endfunction()

# Runs at the end of the module's folder, since that is when CMake reads these variables too.
function(_cubind_settle_project_flags name)
    get_target_property(uses_cuda_flags ${name} _cubind_uses_cuda_flags)
    get_property(has_host_code TARGET ${name} PROPERTY _cubind_has_host_code)
    set(lines "")
    _cubind_append_flags(1 "$CACHE{_CUBIND_NVCC_FLAGS}")

    # NDEBUG, from every place where the C++ compiler may get it and in that compiler's order.
    get_directory_property(folder_definitions COMPILE_DEFINITIONS)
    set_property(TARGET ${name} PROPERTY _cubind_folder_definitions "${folder_definitions}")
    set(definitions "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
    string(APPEND definitions "$<SEMICOLON>$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},_cubind_folder_definitions>>")
    _cubind_append_flags("$<BOOL:$<FILTER:${definitions},INCLUDE,^NDEBUG(=|$)>>" -DNDEBUG)
    foreach(configuration "" ${CMAKE_CONFIGURATION_TYPES} ${CMAKE_BUILD_TYPE})
        set(suffix "")
        set(condition 1)
        if(NOT configuration STREQUAL "")
            string(TOUPPER "_${configuration}" suffix)
            set(condition "$<CONFIG:${configuration}>")
        endif()
        string(REGEX MATCHALL "-[DU] *NDEBUG( |=|$)" mentions "${CMAKE_CXX_FLAGS${suffix}}")
        string(REGEX REPLACE "[ =]" "" mentions "${mentions}")
        string(REPLACE ";" " " mentions "${mentions}")
        _cubind_append_flags("${condition}" "${mentions}")

        if(has_host_code)
            # Host code is optimised, and has debug information, as the project's C++ does.
            string(REPLACE " " ";" levels "${CMAKE_CXX_FLAGS${suffix}}")
            list(FILTER levels INCLUDE REGEX "^-(O[0-3sgz]?|g[0-3]?)$")
            list(TRANSFORM levels PREPEND -Xcompiler=)
            list(JOIN levels " " levels)
            _cubind_append_flags("${condition}" "${levels}")
        endif()
        if(uses_cuda_flags)
            _cubind_cuda_flags(flags "${suffix}")
            _cubind_append_flags("${condition}" "${flags}")
        endif()
    endforeach()
    string(APPEND lines
        "--cuda-flags=$<JOIN:$<FILTER:$<TARGET_PROPERTY:${name},COMPILE_OPTIONS>,INCLUDE,^-[DU]NDEBUG$>, > "
        "$<$<CONFIG:Debug,RelWithDebInfo>:-lineinfo>\n")
    set_property(TARGET ${name} PROPERTY _cubind_project_flags "${lines}")
endfunction()

# Appends to `lines` a generator expression that gives the options that the project decides for every module.
function(_cubind_append_project_settings name)
    if(NOT DEFINED CUBIND_USE_CUDA_FLAGS)
        # nvcc would not understand the flags of a project that compiles its own CUDA code with clang.
        if(CMAKE_CUDA_COMPILER MATCHES "clang[^/]*$")
            set(CUBIND_USE_CUDA_FLAGS OFF)
        else()
            set(CUBIND_USE_CUDA_FLAGS ON)
        endif()
    endif()
    set_property(TARGET ${name} PROPERTY _cubind_uses_cuda_flags "${CUBIND_USE_CUDA_FLAGS}")
    if(NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
        set(CMAKE_CUDA_COMPILER_LAUNCHER "$CACHE{_CUBIND_CMAKE_CUDA_COMPILER_LAUNCHER}")
    endif()
    set(launcher ${CMAKE_CUDA_COMPILER_LAUNCHER} $CACHE{_CUBIND_NVCC_LAUNCHER})
    _cubind_append_option(${name} --launcher= "${launcher}")
    # A deferred call reads its variables when it runs, so the name is written into it.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _cubind_settle_project_flags ${name})")
    set(lines "${lines}$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},_cubind_project_flags>>" PARENT_SCOPE)
endfunction()

# As in CMake, the environment counts when a build folder is first configured, and not in a later build that happens
# to configure it again.
foreach(_cubind_variable CUDAARCHS CUDAFLAGS CMAKE_CUDA_COMPILER_LAUNCHER)
    if(CUBIND_NVCC AND NOT DEFINED CACHE{_CUBIND_${_cubind_variable}})
        set(_CUBIND_${_cubind_variable} "$ENV{${_cubind_variable}}" CACHE INTERNAL "")
    endif()
endforeach()
unset(_cubind_variable)
