# A one-file program becomes a module, whose manifest has host_code and whose bindings are checked in beside it.
source "$(dirname "$0")/common.sh"

mkdir "the source"
cat >"the source/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(cubind REQUIRED)
add_cuda_module(sim MANIFEST module.json CHECKED_IN .)
add_executable(app)
target_link_libraries(app PRIVATE sim)
END
echo '{"source": "sim.cu", "host_code": true, "architectures": ["90-virtual"], "forms": ["none"]}' >"the source/module.json"
cat >"the source/sim.cu" <<'END'
#include "sim.hpp"
#ifndef __CUDA_ARCH__
#include "status.h"
#endif
struct Body { float* height; };
__global__ void fall(Body body) { *body.height -= 1; }
int main(int argc, char**) {
    if (argc > 1) sim::Kernels::create(cubind::Context::create(0)).fall(nullptr, {1, 1}, Body{});
#if !defined(__CUDA_ARCH__) && defined(__OPTIMIZE__)
    return STATUS;
#endif
    return 1;
}
END
echo '#define STATUS 0' >"the source/status.h"
succeeds "$CUBIND" generate --name sim --manifest "the source/module.json" --bindings-only --out "the source"

configure "the source" -G Ninja -DCMAKE_BUILD_TYPE=Release
build
lacks warning
succeeds build/app
same_bindings "the source" build/cuda_modules/sim sim
echo "The module depends on what only its host code includes, and not on its own header."
holds build/cuda_modules/sim/sim.d status.h
holds_no build/cuda_modules/sim/sim.d sim.hpp
build
says "no work to do"

echo "A struct that only looks like the kernel's does not compile."
cat >other.cpp <<'END'
#include <cubind/bindings/own_types.hpp>
struct Mirror { float* height; };
void take(cubind::bindings::OrOwn<const Mirror&>, cubind::bindings::OrOwn<cubind::bindings::Pointer<Mirror>>);
struct Body { float* height; };
struct Other { int* count; };
void call(Body* body, Other* other, const Body* constant) {
    take(*body, body);
    take(*other, body);
    take(*body, constant);
}
template <> struct cubind::detail::IsSourceOf<Body, Mirror> : std::true_type {};
END
fails "$CXX" -std=c++17 -fsyntax-only -I "$root/include" other.cpp
says other.cpp:8: other.cpp:9: "this argument's type is not the kernel parameter's"
lacks other.cpp:7:

echo "CMake finds the keyword in a DSL file, for the module that has it."
mkdir dsl
printf '%s\n' 'CUDA_MODULE(first, source("") // , host_code()' ')' 'CUDA_MODULE(second, source(""),' '    host_code())' >dsl/both.cpp
printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(user CXX)' 'find_package(cubind REQUIRED)' \
    'add_cuda_module(first DSL both.cpp)' 'add_cuda_module(second DSL both.cpp)' >dsl/CMakeLists.txt
rm -rf build
configure dsl -G Ninja
holds_no build/CMakeFiles/cuda_modules/first/arguments.txt --host-code
holds build/CMakeFiles/cuda_modules/second/arguments.txt --host-code
