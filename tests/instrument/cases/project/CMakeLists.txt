cmake_minimum_required(VERSION 3.25)
project(instrumented LANGUAGES CXX CUDA)
find_package(cubind REQUIRED)

set(CMAKE_CUDA_STANDARD 14)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(steps STATIC library.cu)
add_executable(app main.cu)
target_link_libraries(app steps)
cubind_instrument(steps app)

# A program that only links such a library, under the rules of CMake 3.16.
cmake_policy(VERSION 3.16)
file(CONFIGURE OUTPUT linked.cpp CONTENT "int main() {}")
add_executable(linked EXCLUDE_FROM_ALL linked.cpp)
target_link_libraries(linked steps)
