find_package(Threads REQUIRED)

# The stand-in for the driver. cubind::testing has it built in, and the tests also link it into a libcuda.so.1.
add_library(cubind_standin OBJECT)
_cubind_own_target(cubind_standin)
# One group, since nothing names a file's entries: a linker would leave out a unit that had only those.
_cubind_add_group(cubind_standin standin
    standin/capture.cpp
    standin/code.cpp
    standin/conditions.cpp
    standin/contexts.cpp
    standin/control.cpp
    standin/entry.cpp
    standin/executables.cpp
    standin/graphs.cpp
    standin/host_work.cpp
    standin/launches.cpp
    standin/memory.cpp
    standin/modules.cpp
    standin/resources.cpp
    standin/scan.cpp
    standin/streams.cpp
    standin/world.cpp)
target_include_directories(cubind_standin PUBLIC . PRIVATE .. ../..)
target_link_libraries(cubind_standin PRIVATE cubind::toolkit_headers Threads::Threads)
target_compile_options(cubind_standin PRIVATE -O0)

add_library(cubind_testing STATIC $<TARGET_OBJECTS:cubind_standin>)
add_library(cubind::testing ALIAS cubind_testing)
_cubind_own_target(cubind_testing)
set_target_properties(cubind_testing PROPERTIES EXPORT_NAME testing)
_cubind_add_group(cubind_testing testing fake_device.cpp launch.cpp)
target_include_directories(cubind_testing PRIVATE . .. ../..)
target_link_libraries(cubind_testing PUBLIC cubind::cubind PRIVATE "$<BUILD_INTERFACE:cubind::toolkit_headers>")
target_compile_options(cubind_testing PRIVATE -O0)

if(CUBIND_INSTALL)
    install(TARGETS cubind_testing EXPORT cubind-targets)
endif()
