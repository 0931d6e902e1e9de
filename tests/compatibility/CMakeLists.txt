# cases/<release> holds what that release wrote and accepted. Nothing in it is ever edited: see README.md.
foreach(release 0_1 0_2)
    string(REPLACE _ . version ${release})
    set(frozen "${CMAKE_CURRENT_SOURCE_DIR}/cases/${version}")
    file(GLOB images "${frozen}/generated/*.images.cpp")
    file(GLOB bindings "${frozen}/generated/*.cpp")
    list(REMOVE_ITEM bindings ${images})
    add_library(release_${release} OBJECT ${images})
    _cubind_add_group(release_${release} program ${bindings} "${frozen}/program.cpp")
    target_include_directories(release_${release} PRIVATE "${frozen}/generated" "${frozen}/modules/include")
    target_link_libraries(release_${release} PUBLIC cubind::cubind PRIVATE cubind::toolkit_headers)
    target_compile_features(release_${release} PRIVATE cxx_std_20)
    target_compile_options(release_${release} PRIVATE -O0)
    set_target_properties(release_${release} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
set(cases "${CMAKE_CURRENT_SOURCE_DIR}/cases")

add_executable(compatibility on_standin.cpp)
_cubind_own_target(compatibility)
target_link_libraries(compatibility PRIVATE release_0_1 standin_driver)
add_test(NAME "compatibility: a program and bindings of 0.1 build and run" COMMAND compatibility)

add_executable(compatibility_0_2 on_fake_device.cpp)
_cubind_own_target(compatibility_0_2)
target_link_libraries(compatibility_0_2 PRIVATE release_0_2 cubind::testing)
add_test(NAME "compatibility: a program, bindings and tuning winners of 0.2 build and run"
    COMMAND compatibility_0_2 "${cases}/0.2/tuning.txt")

add_executable(gpu_compatibility on_gpu.cpp "${cases}/0.2/products.cpp")
_cubind_own_target(gpu_compatibility)
target_link_libraries(gpu_compatibility PRIVATE release_0_1 release_0_2 cubind::kernels cubind::libraries cubind::testing)
cubind_stage(gpu_compatibility tests)
configure_file("${cases}/0.2/tuning.txt" tuning_of_0_2.txt COPYONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tuning_of_0_2.txt" DESTINATION tests COMPONENT gpu EXCLUDE_FROM_ALL)
set(name "gpu_compatibility: the programs and bindings of each release give the right results")
add_test(NAME "${name}" COMMAND gpu_compatibility)
set_tests_properties("${name}" PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)

set(regenerate "${CMAKE_CURRENT_SOURCE_DIR}/regenerate" $<TARGET_FILE:cubind::generator> "${CUBIND_NVCC}" "${CMAKE_CXX_COMPILER}")
set(includes "-I${PROJECT_SOURCE_DIR}/include"
    "-I$<JOIN:$<TARGET_PROPERTY:cubind::toolkit_headers,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
add_test(NAME "compatibility: the manifests and the DSL file of 0.1 give the modules they gave"
    COMMAND ${regenerate} "${cases}/0.1" -fsyntax-only "${includes}"
    COMMAND_EXPAND_LISTS)
add_test(NAME "compatibility: the manifests and the DSL file of 0.2 give modules that its program runs with"
    COMMAND ${regenerate} "${cases}/0.2" "${includes}" $<TARGET_OBJECTS:compatibility_0_2>
        $<TARGET_FILE:cubind::testing> $<TARGET_FILE:cubind::cubind>
    COMMAND_EXPAND_LISTS)
