# An old project, with old policies and an old standard.
cmake_minimum_required(VERSION 3.16)
project(features CXX)
set(CMAKE_CXX_STANDARD 14)
add_compile_options(-Wall -Wextra -Werror)

add_subdirectory(app)
add_subdirectory(modules)
