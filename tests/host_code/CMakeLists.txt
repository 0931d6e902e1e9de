# Each program is one file, which includes its own bindings.
add_cuda_module(own SOURCE program.cu HOST_CODE ARCHITECTURES 90 FORMS none NVCC_ARGS --extended-lambda
    EXPORTS "*" "fill<double>")
add_executable(host_code)
target_link_libraries(host_code PRIVATE own cubind::testing)
add_test(NAME "host code: a source passes its own types to its bindings, on a fake device" COMMAND host_code fake)

# It has a cubin that the device cannot run, so the CUDA runtime chooses among images.
add_cuda_module(own_checked SOURCE program.cu HOST_CODE CHECKED ARCHITECTURES 75-real 80-virtual FORMS none
    NVCC_ARGS --extended-lambda EXPORTS "*" "fill<double>" NAMESPACE own DEFINITIONS IS_CHECKED)
add_executable(host_code_checked)
target_link_libraries(host_code_checked PRIVATE own_checked cubind::testing)
set_target_properties(own_checked host_code_checked PROPERTIES EXCLUDE_FROM_ALL TRUE)

cubind_stage(host_code tests)
cubind_stage(host_code_checked tests)
set(name "host code: <<<>>>, cudaMemcpyToSymbol and the bindings reach one copy of the code")
add_test(NAME "${name}" COMMAND host_code)
set_tests_properties("${name}" PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
