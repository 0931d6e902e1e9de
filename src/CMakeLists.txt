find_package(Threads REQUIRED)

add_library(cubind STATIC)
add_library(cubind::cubind ALIAS cubind)
_cubind_own_target(cubind)
target_include_directories(cubind
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(cubind
    PRIVATE "$<BUILD_INTERFACE:cubind_common>" "$<BUILD_INTERFACE:cubind::toolkit_headers>" Threads::Threads ${CMAKE_DL_LIBS})
# Or position-independent code would inline none of the launch path.
target_compile_options(cubind PRIVATE -fno-semantic-interposition)
# Copies of the runtime in one process share their state only if this number agrees.
math(EXPR release "${PROJECT_VERSION_MAJOR} * 1000000 + ${PROJECT_VERSION_MINOR} * 1000 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(cubind PRIVATE CUBIND_RELEASE_NUMBER=${release})

get_target_property(toolkit_folders cubind::toolkit_headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(CUBIND_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${toolkit_folders} DOC "The folder that has nvtx3/")
if(CUBIND_NVTX_INCLUDE_DIR)
    target_include_directories(cubind SYSTEM PRIVATE "${CUBIND_NVTX_INCLUDE_DIR}")
    target_compile_definitions(cubind PRIVATE CUBIND_HAS_NVTX)
else()
    message(WARNING "cubind::Range will mark nothing: it needs nvtx3/nvToolsExt.h (set CUBIND_NVTX_INCLUDE_DIR)")
endif()
include(launch/built_in.cmake)
_cubind_write_built_in_images("${CMAKE_CURRENT_BINARY_DIR}/built_in_images.inc")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS debug/scan.ptx)
file(READ debug/scan.ptx scan_ptx)
file(CONFIGURE OUTPUT scan_ptx.inc CONTENT "R\"ptx(@scan_ptx@)ptx\"" @ONLY)

_cubind_add_group(cubind base
    core/dtype.cpp
    core/error.cpp
    core/object.cpp
    core/process.cpp
    core/range.cpp
    core/refusals.cpp
    core/text.cpp
    driver/driver.cpp
    driver/shared_library.cpp
    driver/stream_status.cpp
    driver/topology.cpp
    context/context.cpp
    context/context_guard.cpp
    context/current_context.cpp
    context/device.cpp
    context/event_state.cpp
    context/library.cpp
    context/limits.cpp
    context/pending_work.cpp
    context/profile.cpp
    context/reports.cpp
    context/timeline.cpp
    work/active_capture.cpp
    work/allocation.cpp
    work/inside_callback.cpp
    work/keep_alive.cpp
    work/memory_order.cpp
    work/native_stream.cpp
    work/submit.cpp
    work/tracking.cpp
    work/work.cpp
    stream/event.cpp
    stream/host_function.cpp
    stream/stream.cpp
    memory/allocate.cpp
    memory/buffer.cpp
    memory/copy.cpp
    memory/stream_access.cpp
    memory/transfers.cpp)
_cubind_add_group(cubind resources
    memory/peer.cpp
    memory/pitched.cpp
    memory/prefetch.cpp
    memory/tensor_map.cpp
    memory/texture.cpp
    memory/texture_rules.cpp)
# Apart, since it brings the run-time compiler with it.
_cubind_add_group(cubind prepare context/prepare.cpp)
_cubind_add_group(cubind interop interop/foreign_tensor.cpp)
_cubind_add_group(cubind lengths
    lengths/launch_numbers.cpp
    lengths/length_check.cpp
    lengths/ranges.cpp
    lengths/search.cpp)
_cubind_add_group(cubind check
    check/checked_kernel.cpp
    check/checks.cpp
    check/device_table.cpp
    check/known_memory.cpp
    check/messages.cpp
    check/objects.cpp
    check/stored_plan.cpp
    check/survey.cpp)
_cubind_add_group(cubind launch
    module/code.cpp
    module/image_choice.cpp
    module/kernel.cpp
    module/kernel_index.cpp
    module/load.cpp
    module/module_state.cpp
    module/ptx_cutter.cpp
    module/raw_module.cpp
    launch/bindings.cpp
    launch/describe.cpp
    launch/built_in.cpp
    launch/diagnose.cpp
    launch/fill.cpp
    launch/function.cpp
    launch/kernel_parameters.cpp
    launch/launch.cpp
    launch/launch_checks.cpp
    launch/launch_config.cpp
    launch/load_image.cpp
    launch/native_launch.cpp
    debug/dot.cpp
    debug/fault_locator.cpp
    debug/node_text.cpp
    graph/apart_graph.cpp
    graph/capture.cpp
    graph/child_graph.cpp
    graph/exec_state.cpp
    graph/graph.cpp
    graph/graph_exec.cpp
    graph/graph_state.cpp
    graph/node_signature.cpp
    graph/retirement.cpp
    record/capture_scope.cpp
    record/captured_content.cpp
    record/data_order.cpp
    record/deferred_call.cpp
    record/foreign.cpp
    record/foreign_cache.cpp
    record/log_nodes.cpp
    record/overlap.cpp
    record/recorder.cpp
    record/user_call.cpp
    record/work_log.cpp)
_cubind_add_group(cubind debug
    debug/addresses.cpp
    debug/allowed_races.cpp
    debug/float_format.cpp
    debug/float_outputs.cpp
    debug/footprint.cpp
    debug/foreign_calls.cpp
    debug/foreign_graphs.cpp
    debug/graph_footprints.cpp
    debug/history.cpp
    debug/kernel_notes.cpp
    debug/nans.cpp
    debug/observer.cpp
    debug/own_calls.cpp
    debug/races.cpp
    debug/scanner.cpp
    debug/stream_history.cpp)
_cubind_add_group(cubind replay
    replay/device_patched_graph.cpp
    replay/direct_runs.cpp
    replay/explain.cpp
    replay/overlap_timing.cpp
    replay/patch_choice.cpp
    replay/replay.cpp
    replay/sequence.cpp)
# Apart, since it brings the instrumenting of PTX with it.
_cubind_add_group(cubind jit_checked jit/checked.cpp)
_cubind_add_group(cubind jit
    jit/arguments.cpp
    jit/cache.cpp
    jit/compile.cpp
    jit/edited_code.cpp
    jit/embedded.cpp
    jit/files.cpp
    jit/includes.cpp
    jit/jit.cpp
    jit/nvrtc.cpp
    jit/nvrtc_search.cpp
    jit/reload.cpp
    jit/sources.cpp
    jit/standard_headers.cpp
    jit/target.cpp
    jit/toolkit.cpp
    tune/candidate_work.cpp
    tune/compare.cpp
    tune/report.cpp
    tune/tune.cpp
    tune/winner_file.cpp
    tune/written_memory.cpp)
