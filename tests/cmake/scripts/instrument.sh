# `cubind instrument` and cubind_instrument(), from the installation that was moved. tests/instrument runs the results.
# The argument is the toolkit's libcudart_static.a.
source "$(dirname "$0")/common.sh"

instrument() { "$prefix/bin/cubind" instrument "$@"; }
has_checks() { holds "$1" "cubind notes" && holds "$1" .text.cubind_checked_ && holds "$1" __wrap_cudaLaunchKernel; }
cp -r "$root/tests/instrument/cases" "my sources"

# CMake compiles relocatable code with response files and depfiles, and links with the host compiler.
configure "my sources/project" -G Ninja -DCMAKE_CUDA_ARCHITECTURES=90-real
build
lacks "no checks"
has_checks build/app
# A static kernel's copy has survived the device link, and the notes have the parameters' names.
succeeds grep -aq 'text.cubind_checked_[0-9a-f]*___nv_static_.*library_cu.*step' build/app
holds build/app "5 table5 float"
succeeds ninja -C build -t commands linked
grep -- '-o linked ' "$log" | grep -q -- --wrap=cudaMalloc || fail "a program that links the library has no wrappers"

# Whatever nvcc makes besides the object file is its own.
printf '#include <cubind/device_span.hpp>\n__global__ void look_up(int* out) { out[*out] = SIZE; }\nint main() {}\n' >one.cu
echo "-DSIZE=3 -std=c++17 -gencode arch=compute_90,code=sm_90" >options
succeeds instrument ccache "$CUDACXX" --options-file options -MD -MF one.d one.cu -o one
[[ ! -s $log ]] || fail "a clean build is not silent"
has_checks one
holds one.d device_span.hpp
succeeds ./one
lacks "not linked"

# The host compiler's link, however it names the CUDA runtime.
echo 'extern "C" int cudaMalloc(void**, unsigned long); int main() { void* p; return cudaMalloc(&p, 0) < 0; }' >host.cpp
succeeds c++ -c host.cpp
toolkit=-L$(dirname "$1")
succeeds instrument c++ host.o "$toolkit" -l cudart_static -static-libstdc++ -o spaced
holds spaced __wrap_cudaMalloc
holds_no spaced libstdc++.so
echo "host.o '$toolkit' -lcudart_static" >arguments
succeeds instrument c++ @arguments -o responded
holds responded __wrap_cudaMalloc

# The headers beside cubind's own stay off the path.
succeeds instrument c++ -E -v -x c++ /dev/null
says /cubind/include
lacks "$prefix/include"

succeeds instrument "$CUDACXX" -DSIZE=3 -ptx one.cu
says "cubind: ${CUDACXX##*/} ran unchanged, with no checks: it makes device code with no host object"
[[ $(wc -l <"$log") == 1 ]] || fail "that took more than one line"
holds_no one.ptx cubind_checked

succeeds instrument "$CUDACXX" --version
says "Cuda compilation tools"
lacks cubind
fails instrument "$CUDACXX" --no-such-option one.cu
says "Unknown option"
lacks cubind
fails instrument
says "instrument needs a compiler's command"
