# The stand-in as a libcuda.so.1, which the runtime loads as it does a real driver. A program that links it has it
# loaded, so that is what dlopen finds.
add_library(standin_driver SHARED)
_cubind_own_target(standin_driver)
# In a folder of its own, where no program that is meant for a GPU runs.
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY standin)
target_link_libraries(standin_driver PUBLIC cubind_standin PRIVATE cubind_common)
target_link_options(standin_driver
    PRIVATE LINKER:--defsym=cuGetProcAddress_v2=cubind_standin_get_proc_address
    # The old kind of search path outranks LD_LIBRARY_PATH, which may lead to a real driver.
    INTERFACE LINKER:--disable-new-dtags)

option(CUBIND_SANITIZE_SUITE "Compile the runtime and its tests with sanitizers. compute-sanitizer needs it off" ON)

# add_sanitized_runtime(<name> <sanitizers> [<group to leave out>...]): the runtime again, under sanitizers. As objects,
# it is linked ahead of the plain library that modules bring.
function(add_sanitized_runtime name sanitizers)
    if(NOT CUBIND_SANITIZE_SUITE)
        add_library(${name} INTERFACE)
        target_link_libraries(${name} INTERFACE cubind::cubind)
        # The tests count allocations through the sanitizer's library.
        target_link_options(${name} INTERFACE -fsanitize=address)
        return()
    endif()
    add_library(${name} OBJECT)
    _cubind_own_target(${name})
    get_target_property(sources cubind SOURCES)
    get_target_property(folder cubind SOURCE_DIR)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
        get_source_file_property(group "${source}" TARGET_DIRECTORY cubind UNITY_GROUP)
        if(NOT group IN_LIST ARGN)
            _cubind_add_group(${name} ${group} "${source}")
        endif()
    endforeach()
    target_include_directories(${name} PRIVATE "$<TARGET_PROPERTY:cubind,INCLUDE_DIRECTORIES>")
    target_compile_definitions(${name} PRIVATE "$<TARGET_PROPERTY:cubind,COMPILE_DEFINITIONS>")
    target_link_libraries(${name} PUBLIC cubind::cubind)
    target_compile_options(${name} PUBLIC -O0 -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all
        # These two lines nearly halve the time to compile. ASan still reports the use of a null or wild pointer.
        -fno-sanitize=null,alignment,vptr,pointer-overflow
        $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
    target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
    # The runtime's one fence orders what the device writes, which the thread sanitizer cannot see anyway.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endfunction()
add_sanitized_runtime(cubind_asan address,undefined)
add_sanitized_runtime(cubind_tsan thread jit interop resources)

# The tests name these modules' kernels and architectures, whatever the options of the build are.
set(CUBIND_CHECKED OFF)
add_cuda_module(standin_probe SOURCE probe.cu NAMESPACE probe ARCHITECTURES 75-virtual 90-real)
add_cuda_module(aliased SOURCE probe.cu ARCHITECTURES 90-real FORMS none EXPORTS "mark as first" "mark as second")
add_cuda_module(indirect SOURCE indirect.cu ARCHITECTURES 90-real FORMS none)
add_cuda_module(writers SOURCE writers.cu ARCHITECTURES 90-real FORMS none
    EXPORTS "*" put<int> put<double> put<float> put<__half> put<__nv_bfloat16> put<__nv_fp8_e4m3> put<__nv_fp8_e5m2>)

set(prebuilt "${CMAKE_CURRENT_SOURCE_DIR}/cases/prebuilt.ptx")
add_custom_command(OUTPUT prebuilt.cubin prebuilt.fatbin
    COMMAND "${CUBIND_NVCC}" -arch=compute_90 -code=sm_90 -cubin "${prebuilt}" -o prebuilt.cubin
    COMMAND "${CUBIND_NVCC}" -arch=sm_90 -fatbin "${prebuilt}" -o prebuilt.fatbin
    DEPENDS "${prebuilt}"
    VERBATIM)
add_custom_target(prebuilt_images DEPENDS prebuilt.cubin prebuilt.fatbin)
configure_file("${prebuilt}" prebuilt.ptx COPYONLY)
file(SHA256 "${prebuilt}" digest)

# It hides its copy of the runtime, as plugins often do.
add_library(test_plugin MODULE plugin.cpp)
_cubind_own_target(test_plugin)
set_target_properties(test_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin)
target_link_libraries(test_plugin PRIVATE standin_probe)
target_link_options(test_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

# The suite is compiled once, and linked with each driver. See drivers/drivers.hpp.
add_library(runtime_suite OBJECT)
_cubind_own_target(runtime_suite)
_cubind_add_group(runtime_suite suite
    captures.cpp
    checked_numbers.cpp
    checks.cpp
    conditions.cpp
    copies.cpp
    data_order.cpp
    debugging.cpp
    devices.cpp
    driver_graph_rules.cpp
    driver_rules.cpp
    failures.cpp
    fake_device.cpp
    fills.cpp
    foreign_memory.cpp
    foreign_queues.cpp
    foreign_work.cpp
    graphs.cpp
    heap.cpp
    host_work.cpp
    kernels_class.cpp
    launches.cpp
    lifetimes.cpp
    limits.cpp
    loading.cpp
    long_replay.cpp
    memory.cpp
    memory_order.cpp
    overlap.cpp
    nans.cpp
    pitched.cpp
    process.cpp
    queue_order.cpp
    queues.cpp
    races.cpp
    random_races.cpp
    ranges.cpp
    replay.cpp
    results.cpp
    standin_rules.cpp
    stream_only.cpp
    tensor_maps.cpp
    textures.cpp
    tracking.cpp
    wide_data_order.cpp
)
target_link_libraries(runtime_suite PUBLIC test_support cubind::toolkit_headers
    aliased case_generic case_linked case_sources indirect standin_probe test_scale writers)
target_include_directories(runtime_suite PUBLIC "${PROJECT_SOURCE_DIR}"
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/src/testing")
target_compile_definitions(runtime_suite PRIVATE PREBUILT_SHA256="${digest}" CUBIND_TEST_SEED=${CUBIND_TEST_SEED})
if(CUBIND_NVTX_INCLUDE_DIR)
    target_include_directories(runtime_suite SYSTEM PRIVATE "${CUBIND_NVTX_INCLUDE_DIR}")
    target_compile_definitions(runtime_suite PRIVATE CUBIND_HAS_NVTX)
endif()

if(CUBIND_SANITIZE_SUITE)
    target_compile_options(runtime_suite PRIVATE "$<TARGET_PROPERTY:cubind_asan,INTERFACE_COMPILE_OPTIONS>")
    # The GPU's program keeps the plain runtime, and links the sanitizers' libraries only for these objects.
    add_library(cubind_asan_libraries INTERFACE)
    target_link_options(cubind_asan_libraries INTERFACE -fsanitize=address,undefined)
    set(suite_sanitizers cubind_asan_libraries)
endif()

cubind_add_test(runtime SOURCES drivers/standin.cpp
    # In this order, so that the fake device is built on the loaded stand-in and not on a second copy.
    LIBRARIES cubind_asan runtime_suite standin_driver cubind::testing)

cubind_add_test(runtime_threads SOURCES drivers/standin.cpp threads.cpp
    LIBRARIES cubind_tsan standin_probe standin_driver)

cubind_add_test(runtime_on_gpu GPU
    SOURCES drivers/gpu.cpp drivers/hooks.cpp drivers/real.cpp drivers/record.cpp threads.cpp
    LIBRARIES runtime_suite cubind::testing ${suite_sanitizers})
target_link_options(runtime_on_gpu PRIVATE LINKER:--wrap=dlsym LINKER:--wrap=_Znwm)

add_dependencies(runtime prebuilt_images test_plugin)
add_dependencies(runtime_on_gpu prebuilt_images test_plugin)
set(staged DESTINATION runtime COMPONENT gpu EXCLUDE_FROM_ALL)
install(FILES "${prebuilt}" "${CMAKE_CURRENT_BINARY_DIR}/prebuilt.cubin" "${CMAKE_CURRENT_BINARY_DIR}/prebuilt.fatbin" ${staged})
install(TARGETS test_plugin ${staged})

add_executable(no_driver no_driver.cpp)
_cubind_own_target(no_driver)
target_link_libraries(no_driver PRIVATE standin_probe)
# Or the linker would drop a CUDA library that the targets name and this program does not call.
target_link_options(no_driver PRIVATE LINKER:--no-as-needed)
add_test(NAME "runtime: a program links no CUDA library and starts with no driver" COMMAND no_driver)

add_executable(static_fake_device static_fake_device.cpp)
_cubind_own_target(static_fake_device)
target_link_libraries(static_fake_device PRIVATE cubind::testing)
add_test(NAME "runtime: a FakeDevice works in a static variable" COMMAND static_fake_device)

add_test(NAME "runtime: each public header compiles alone"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/headers" "${CMAKE_CXX_COMPILER}" "${PROJECT_SOURCE_DIR}/include"
        "$<TARGET_PROPERTY:cubind::toolkit_headers,INTERFACE_INCLUDE_DIRECTORIES>"
    COMMAND_EXPAND_LISTS)

find_program(CUBIND_CLANG clang++)
if(CUBIND_CLANG)
    add_test(NAME "runtime: clang warns of a view of a temporary owner"
        COMMAND "${CUBIND_CLANG}" -std=c++20 -fsyntax-only -Wall -Xclang -verify -I "${PROJECT_SOURCE_DIR}/include"
            "${CMAKE_CURRENT_SOURCE_DIR}/cases/dangling.cpp")
endif()
