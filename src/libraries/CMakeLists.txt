get_target_property(toolkit_folders cubind::toolkit_headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(CUBIND_CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${toolkit_folders} DOC "The folder of cublasLt.h")
# Only cuDNN 9 and later have this header.
find_path(CUBIND_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${toolkit_folders} DOC "The folder of cudnn.h")
if(NOT CUBIND_CUBLAS_INCLUDE_DIR)
    message(STATUS "No cubind::libraries: it needs cublasLt.h (set CUBIND_CUBLAS_INCLUDE_DIR)")
    return()
endif()

add_library(cubind_libraries STATIC)
add_library(cubind::libraries ALIAS cubind_libraries)
_cubind_own_target(cubind_libraries)
set_target_properties(cubind_libraries PROPERTIES EXPORT_NAME libraries)
target_include_directories(cubind_libraries PRIVATE .. ../..)
target_include_directories(cubind_libraries SYSTEM PRIVATE "${CUBIND_CUBLAS_INCLUDE_DIR}")
target_link_libraries(cubind_libraries PUBLIC cubind::cubind PRIVATE "$<BUILD_INTERFACE:cubind::toolkit_headers>")
# The runtime's references to these are weak, and a weak reference takes nothing out of an archive.
target_link_options(cubind_libraries INTERFACE
    "$<HOST_LINK:LINKER:--undefined=cubind_prepare_cublas>" "$<HOST_LINK:LINKER:--undefined=cubind_prepare_cudnn>")

# cuDNN does not come with the toolkit, and products should not need it.
if(CUBIND_CUDNN_INCLUDE_DIR)
    target_include_directories(cubind_libraries SYSTEM PRIVATE "${CUBIND_CUDNN_INCLUDE_DIR}")
    set(cudnn_source cudnn.cpp)
else()
    message(STATUS "cubind::libraries will refuse convolutions: they need cuDNN 9 (set CUBIND_CUDNN_INCLUDE_DIR)")
    set(cudnn_source cudnn_absent.cpp)
endif()
_cubind_add_group(cubind_libraries libraries
    convolution.cpp
    cublas.cpp
    ${cudnn_source}
    fake_cublas.cpp
    gemm.cpp
    operands.cpp
    workspace.cpp)

if(CUBIND_INSTALL)
    install(TARGETS cubind_libraries EXPORT cubind-targets)
endif()
