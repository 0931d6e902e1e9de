cmake_minimum_required(VERSION 3.25...4.0)
project(migration LANGUAGES CXX CUDA)

if(NOT TARGET cubind::cubind)
    find_package(cubind REQUIRED)
endif()

# Step 1: the program as it was, with checks.
add_executable(sample_migration_1 1_instrumented.cu)
cubind_instrument(sample_migration_1)
# Tools that read compile_commands.json do not understand nvcc's options.
set_target_properties(sample_migration_1 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Step 2: the file is a module, main() and all, and launches through its own bindings.
add_cuda_module(bound SOURCE 2_bound.cu HOST_CODE CHECKED)
add_executable(sample_migration_2)
target_link_libraries(sample_migration_2 PRIVATE bound)

# Step 3: each step of the simulation is one graph launch.
add_cuda_module(replayed SOURCE 3_replayed.cu HOST_CODE)
add_executable(sample_migration_3)
target_link_libraries(sample_migration_3 PRIVATE replayed)
