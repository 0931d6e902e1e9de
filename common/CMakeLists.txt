# What the generator and the runtime both use. Each of their libraries holds these objects, so users link nothing more.
add_library(cubind_common OBJECT)
_cubind_own_target(cubind_common)
target_include_directories(cubind_common PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
# Whole images pass through this code at every generation, whatever the build type.
target_compile_options(cubind_common PRIVATE -O2)

_cubind_add_group(cubind_common common
    cubin.cpp
    files.cpp
    object_notes.cpp
    sha256.cpp
    symbols.cpp
    text.cpp
    check/plan.cpp
    ptx/access.cpp
    ptx/body.cpp
    ptx/overlap.cpp
    ptx/program.cpp
    ptx/syntax.cpp)
_cubind_add_group(cubind_common check
    check/accesses.cpp
    check/comparisons.cpp
    check/counts.cpp
    check/device_code.cpp
    check/flows.cpp
    check/instrument.cpp
    check/places.cpp
    check/pointers.cpp
    check/ranges.cpp
    check/rewrite.cpp
    check/trace.cpp)
_cubind_add_group(cubind_common analysis
    analysis/control_flow.cpp
    analysis/estimates.cpp
    analysis/expressions.cpp
    analysis/facts.cpp
    analysis/instructions.cpp
    analysis/kernel_code.cpp
    analysis/loops.cpp
    analysis/parameter_uses.cpp
    analysis/reaches.cpp
    analysis/stack.cpp
    analysis/unrolled.cpp
    analysis/walk.cpp)
