# Each sample is a project of its own. Here they use the cubind of this checkout, are held to its warnings, and count as
# GPU tests.
function(add_gpu_sample_test target)
    add_test(NAME ${target} COMMAND sh -c [[test "$CUBIND_REQUIRE_GPU" = 1 || exit 77; "$0" || exit 1]] $<TARGET_FILE:${target}>)
    set_tests_properties(${target} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
endfunction()

foreach(sample scale dsl graphs decoder solver waves pytorch tensor_map nccl)
    add_subdirectory(${sample})
    set(target sample_${sample})
    if(NOT TARGET ${target})
        continue()
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion>")
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${CUBIND_WARNINGS_AS_ERRORS})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
        cubind_stage(${target} samples)
        add_gpu_sample_test(${target})
    endif()
endforeach()

# Thrust is slow to compile, so only the stage has the later steps of this one.
add_subdirectory(migration)
set_target_properties(sample_migration_2 sample_migration_3 bound replayed PROPERTIES EXCLUDE_FROM_ALL TRUE)
foreach(step 1 2 3)
    cubind_stage(sample_migration_${step} samples)
endforeach()
add_gpu_sample_test(sample_migration_1)

# This one runs with or without a GPU.
_cubind_own_target(sample_overrun)
cubind_stage(sample_overrun samples)
add_test(NAME sample_overrun COMMAND sample_overrun)

# This one needs no GPU, and adds its own test.
if(TARGET Catch2::Catch2WithMain)
    add_subdirectory(unit_tests)
    target_compile_options(sample_unit_tests PRIVATE -O0 -Wall -Wextra -Wshadow -Wconversion)
    set_target_properties(sample_unit_tests PROPERTIES COMPILE_WARNING_AS_ERROR ${CUBIND_WARNINGS_AS_ERRORS})
endif()

if(CUBIND_PYTHON)
    install(PROGRAMS pytorch/sample_pytorch.py pytorch/sample_rms_norm.py jax/sample_jax.py
        DESTINATION samples COMPONENT gpu EXCLUDE_FROM_ALL)
    install(FILES pytorch/affine.cu pytorch/rms_norm.cu jax/swish.cu DESTINATION samples COMPONENT gpu EXCLUDE_FROM_ALL)
endif()
