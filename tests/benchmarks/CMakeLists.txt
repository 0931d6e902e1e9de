# Only the baselines link NVIDIA's libraries.
find_library(CUBIND_CUBLAS_LIBRARY cublas HINTS ${library_folders})

add_subdirectory(generator)
add_subdirectory(jit)
add_subdirectory(kernels)
add_subdirectory(libraries)
add_subdirectory(runtime)
