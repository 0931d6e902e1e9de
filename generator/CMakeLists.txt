list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(LibClang REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

add_library(cubind_stages STATIC)
_cubind_own_target(cubind_stages)
target_include_directories(cubind_stages PUBLIC .)
# A wheel cannot ask for the library on the machine that it goes to. Other builds use it, since that compiles sooner.
target_link_libraries(cubind_stages
    PUBLIC cubind_common $<IF:$<BOOL:${SKBUILD}>,fmt::fmt-header-only,fmt::fmt>
    PRIVATE LibClang::LibClang nlohmann_json::nlohmann_json Threads::Threads)

_cubind_add_group(cubind_stages model
    support/cpp_names.cpp
    support/failure.cpp
    support/files.cpp
    support/interrupt.cpp
    support/parallel.cpp
    support/text.cpp
    manifest/architecture.cpp
    manifest/export.cpp
    manifest/forms.cpp
    manifest/manifest.cpp
    interface/declaration.cpp
    interface/interface.cpp
    interface/memory_use.cpp
    interface/numbers.cpp
    interface/tensor_types.cpp
    interface/type.cpp)
_cubind_add_group(cubind_stages declare
    manifest/json_reader.cpp
    manifest/json_tree.cpp
    manifest/spelling.cpp
    dsl/clauses.cpp
    dsl/dsl_reader.cpp
    cli/arguments.cpp
    cli/declaration.cpp
    cli/project_flags.cpp
    cli/torch_flags.cpp)
_cubind_add_group(cubind_stages emit
    emit/bindings.cpp
    emit/call_writer.cpp
    emit/constants.cpp
    emit/facts.cpp
    emit/families.cpp
    emit/host_code.cpp
    emit/host_flags.cpp
    emit/host_names.cpp
    emit/images.cpp
    emit/includes.cpp
    emit/inspection.cpp
    emit/jit_source.cpp
    emit/json.cpp
    emit/kernels_class.cpp
    emit/member_names.cpp
    emit/methods.cpp
    emit/mirrors.cpp
    emit/python_package.cpp
    emit/python_stub.cpp
    emit/python_types.cpp
    emit/shared_checks.cpp)
_cubind_add_group(cubind_stages probe
    emit/epilogue.cpp
    emit/probe_kernels.cpp
    emit/probes.cpp
    emit/wrapper.cpp
    compile/defaults.cpp
    compile/probe_reader.cpp
    compile/separate_probes.cpp
    verify/layouts.cpp)
_cubind_add_group(cubind_stages types
    libclang/clang.cpp
    libclang/origins.cpp
    libclang/questions.cpp
    libclang/rejected_bodies.cpp
    host_headers/host_macros.cpp
    host_headers/host_view.cpp
    host_headers/implied_headers.cpp
    types/construction.cpp
    types/declaration_reader.cpp
    types/field_reader.cpp
    types/host_types.cpp
    types/layout.cpp
    types/placed_fields.cpp
    types/reach.cpp
    types/records.cpp
    types/shared_reader.cpp
    types/type_limits.cpp
    types/type_reader.cpp)
_cubind_add_group(cubind_stages parse
    kernels/constants.cpp
    kernels/doc_comment.cpp
    kernels/extras.cpp
    kernels/instance_finder.cpp
    kernels/kernel_reader.cpp
    kernels/linked_names.cpp
    kernels/scan.cpp
    kernels/selection.cpp
    kernels/template_reader.cpp
    parse/merge.cpp
    parse/parse.cpp
    parse/source_parser.cpp)
_cubind_add_group(cubind_stages compile
    compile/compile.cpp
    compile/depfile.cpp
    compile/facts.cpp
    compile/head_start.cpp
    compile/host_bodies.cpp
    compile/implicit_headers.cpp
    compile/instances.cpp
    compile/line_info.cpp
    compile/logs.cpp
    compile/nvcc.cpp
    compile/process.cpp
    compile/ptx.cpp
    compile/steps.cpp
    compile/symbols.cpp
    compile/workspace.cpp
    verify/kernel_code.cpp
    verify/verify.cpp
    check/images.cpp
    link/images.cpp
    link/join.cpp
    link/shared_types.cpp
    jit/arguments.cpp
    jit/embed.cpp
    jit/trial.cpp
    cli/drift.cpp
    cli/generate.cpp
    cli/host_object.cpp
    cli/outputs.cpp
    cli/pipeline.cpp
    cli/second_copy.cpp)
_cubind_add_group(cubind_stages instrument
    instrument/image.cpp
    instrument/launcher.cpp
    instrument/nvcc_steps.cpp
    instrument/parameter_names.cpp
    instrument/registration.cpp)

add_executable(cubind_generator cli/main.cpp)
add_executable(cubind::generator ALIAS cubind_generator)
_cubind_own_target(cubind_generator)
target_link_libraries(cubind_generator PRIVATE cubind_stages CLI11::CLI11)
set_target_properties(cubind_generator PROPERTIES
    OUTPUT_NAME cubind
    EXPORT_NAME generator
    INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")

# The program finds the headers that a module's source may include from its own folder, here as in an installation.
_cubind_installed_path(include_from_bin "${CMAKE_INSTALL_BINDIR}" "${CMAKE_INSTALL_INCLUDEDIR}")
target_compile_definitions(cubind_generator PRIVATE CUBIND_VERSION="${PROJECT_VERSION}" CUBIND_INCLUDE_FROM_BIN="${include_from_bin}")
file(GLOB_RECURSE headers RELATIVE "${PROJECT_SOURCE_DIR}/include/cubind" "${PROJECT_SOURCE_DIR}/include/cubind/*.hpp")
foreach(header IN LISTS headers)
    configure_file("${PROJECT_SOURCE_DIR}/include/cubind/${header}" "${PROJECT_BINARY_DIR}/bin/${include_from_bin}/cubind/${header}" COPYONLY)
endforeach()

# Its time goes to libclang and nvcc, so optimising it would only slow down every build that includes it.
target_compile_options(cubind_stages PRIVATE -Og)
target_compile_options(cubind_generator PRIVATE -O0)
