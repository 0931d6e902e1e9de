if(NOT CUBIND_PYTHON)
    message(STATUS "No tests of the Python package: they need CUBIND_PYTHON")
    return()
endif()

add_library(fake_device MODULE fake_device.cpp)
nanobind_extension(fake_device)
nanobind_set_visibility(fake_device)
_cubind_own_target(fake_device)
target_compile_options(fake_device PRIVATE -O0)
target_include_directories(fake_device PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(fake_device PRIVATE cubind_nanobind cubind::testing cubind::toolkit_headers)

add_cuda_module(case_tensors SOURCE "${PROJECT_SOURCE_DIR}/tests/cases/tensors.cu" PYTHON ARCHITECTURES 90-real FORMS none)
add_dependencies(stage case_tensors)

# The generator's own cases, which are declared with PYTHON.
set(path "${PROJECT_BINARY_DIR}/python" "$<TARGET_FILE_DIR:fake_device>")
foreach(case generic globals hostile lengths libraries records shared structs tensors types)
    get_target_property(package case_${case} CUBIND_PYTHON_DIRECTORY)
    cmake_path(GET package PARENT_PATH parent)
    list(APPEND path "${parent}")
    install(DIRECTORY "${package}" DESTINATION python COMPONENT gpu EXCLUDE_FROM_ALL)
endforeach()
set(frozen "${PROJECT_SOURCE_DIR}/tests/compatibility/cases/0.2/generated")
list(APPEND path "${frozen}")
install(DIRECTORY "${frozen}/ops" "${frozen}/guarded" DESTINATION python COMPONENT gpu EXCLUDE_FROM_ALL)
list(JOIN path ":" path)
set(environment "PYTHONPATH=${path}" "MYPYPATH=${path}" "CUDACXX=${CUBIND_NVCC}" PYTHONDONTWRITEBYTECODE=1
    "STANDIN_DRIVER=$<TARGET_FILE:standin_driver>")

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider "${here}" "--ignore=${here}/gpu")
# With the Python on the PATH, which needs PyTorch, CuPy and JAX.
add_test(NAME gpu_python COMMAND sh -c [[test "$CUBIND_REQUIRE_GPU" = 1 || exit 77; "$0"]] "${here}/gpu/gpu_python")
set_tests_properties(python gpu_python PROPERTIES ENVIRONMENT "${environment}")
set_tests_properties(python PROPERTIES COST 800)
set_tests_properties(gpu_python PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)

set(annotated python/cubind samples/jax samples/pytorch tests/benchmarks/python)
add_test(NAME lint.ruff COMMAND Python::Interpreter -m ruff check --no-cache ${annotated} tests/python)
add_test(NAME lint.ruff_format COMMAND Python::Interpreter -m ruff format --no-cache --diff ${annotated} tests/python)
add_test(NAME lint.mypy COMMAND Python::Interpreter -m mypy "--cache-dir=${CMAKE_CURRENT_BINARY_DIR}/mypy" ${annotated})
set_tests_properties(lint.ruff lint.ruff_format lint.mypy PROPERTIES LABELS lint WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

set(staged COMPONENT gpu EXCLUDE_FROM_ALL)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/links")
file(CREATE_LINK ../../bin "${CMAKE_CURRENT_BINARY_DIR}/links/bin" SYMBOLIC)
install(TARGETS cubind_python DESTINATION python/cubind ${staged})
install(DIRECTORY "${PROJECT_SOURCE_DIR}/python/cubind/" "${CMAKE_CURRENT_BINARY_DIR}/links/"
    DESTINATION python/cubind ${staged})
install(DIRECTORY gpu/ DESTINATION python USE_SOURCE_PERMISSIONS ${staged})
install(PROGRAMS ../benchmarks/python/bench_load.py ../benchmarks/python/bench_python.py DESTINATION benchmarks ${staged})
