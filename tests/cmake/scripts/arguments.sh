# What is refused when a project is configured, and which generator a cross-compiled one runs.
source "$(dirname "$0")/common.sh"

mkdir source
cp "$root/samples/scale/scale.cu" source
project_with() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(user CXX)' "find_package(cubind ${2:-} REQUIRED)" "$1" \
        >source/CMakeLists.txt
}
refuses() {
    project_with "add_cuda_module(m $1)" "${3:-}"
    fails "$CMAKE" -S source -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    says "$2"
}

refuses "SOURCE scale.cu SOURCES other.cu" "SOURCE or SOURCES, not both"
refuses "SOURCE scale.cu COLOUR blue" "unknown arguments: COLOUR blue"
refuses "SOURCE scale.cu ARCHITECTURES 90 COLOUR blue" "unknown arguments: COLOUR"
refuses "SOURCE scale.cu DEFINITIONS WIDE INCLUDE_DIRS inc" "unknown arguments: INCLUDE_DIRS"
refuses "SOURCE scale.cu SOURCE other.cu" "SOURCE takes exactly one value"
refuses "SOURCE scale.cu NAMESPACE" "NAMESPACE takes exactly one value"
refuses "EXPORTS k" "it needs a SOURCE, a MANIFEST or a DSL file"
refuses "MANIFEST m.json DSL m.cpp" "cannot both"
refuses "SOURCE scale.cu CHECKED_IN bindings" "CHECKED_IN needs explicit ARCHITECTURES"
refuses 'SOURCE scale.cu DEFINITIONS "A=1\n--jit"' "line break"
refuses 'SOURCE scale.cu DEFINITIONS "A=a\;b"' "escaped semicolon"
refuses 'SOURCE scale.cu DEFINITIONS "RANGE=[0,1)" B=2' "unmatched square bracket"
refuses "SOURCE scale.cu" 'requested version "99"' 99
refuses "SOURCE scale.cu" "has no cubind::kernels" "$VERSION COMPONENTS kernels"

echo "A project that compiles its own CUDA code with clang still gives cubind nvcc."
rm -rf build
project_with "add_cuda_module(m SOURCE scale.cu TORCH)"
configure source -G Ninja -DCMAKE_CUDA_COMPILER=clang++ -DPython_EXECUTABLE=/some/python
holds build/CMakeFiles/cuda_modules/m/arguments.txt "--nvcc=$CUDACXX"

echo "TORCH reaches the generator, with the project's Python."
holds build/CMakeFiles/cuda_modules/m/arguments.txt --torch-python=/some/python
succeeds grep -qx -- --torch build/CMakeFiles/cuda_modules/m/arguments.txt

echo "CUBIND_CHECKED reaches the generator."
holds_no build/CMakeFiles/cuda_modules/m/arguments.txt --checked
configure source -DCUBIND_CHECKED=ON
holds build/CMakeFiles/cuda_modules/m/arguments.txt --checked

cross=(-G Ninja -DCMAKE_SYSTEM_NAME=Linux -DBUILD_TESTING=OFF --no-warn-unused-cli)
fails "$CMAKE" -S "$root" -B cross "${cross[@]}"
says "set CUBIND_GENERATOR"
fails "$CMAKE" -S "$root" -B cross -DCUBIND_GENERATOR="$CMAKE"
says "CUBIND_GENERATOR must be the full path of a cubind $VERSION"

printf '#!/bin/sh\necho "$*" >>"%s"\nexec "%s" "$@"\n' "$work/prebuilt.log" "$CUBIND" >prebuilt
chmod +x prebuilt
rm -rf build
project_with "add_cuda_module(m SOURCE scale.cu)" "$VERSION"
configure source "${cross[@]}" -DCUBIND_GENERATOR="$work/prebuilt"
build
holds prebuilt.log generate
holds build/CMakeFiles/cuda_modules/m/arguments.txt "--host-compiler=$CXX"
