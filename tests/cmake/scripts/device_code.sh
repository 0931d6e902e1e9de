# Images follow the device libraries that they link, are the same in any folder, and refuse a second copy of themselves.
source "$(dirname "$0")/common.sh"

echo "The depfile lists a device library, however nvcc is told of it."
mkdir "my libs"
succeeds "$CUDACXX" -dc -arch=sm_90 "$cases/targets/value.cu" -o value.o
succeeds ar rc "my libs/libvalue.a" value.o
succeeds "$CUBIND" generate --name caller --source "$cases/targets/caller.cu" --relocatable --arch 90 --depfile caller.d \
    "--nvcc-arg=--library-path=absent,my libs" --nvcc-arg=-l --nvcc-arg=value
holds caller.d "$work/my\\ libs/libvalue.a"

echo "Line information names no folder and no time."
for folder in first "sécond one"; do
    mkdir -p "$folder"/{source,common,include}
    echo '__device__ int my_read(const int* at) { return *at; }' >"$folder/common/read.cuh"
    echo '__device__ void my_write(int* at, int value) { *at = value; }' >"$folder/include/store.cuh"
    # The name of a static function has a hash of a temporary path, and here it occurs only in line information.
    echo 'static __device__ void my_add(int* at) { atomicAdd(at, 1); } __global__ void add(int* at) { my_add(at); }' \
        >>"$folder/include/store.cuh"
    printf '%s\n' '#include "../common/read.cuh"' '#include <store.cuh>' '#include <cubind/device_span.hpp>' \
        '__global__ void move(cubind::DeviceSpan<int> a) { my_write(&a[0], my_read(&a[a.size() - 1])); }' >"$folder/source/k.cu"
    [[ $folder == first ]] && touch -d yesterday "$folder"/*/*
    succeeds "$CUBIND" generate --name k --source "$folder/source/k.cu" -I "$folder/include" --checked --arch 90 --out "$folder/out"
done
succeeds cmp first/out/k.images.cpp "sécond one/out/k.images.cpp"
holds_no first/out/k.images.cpp "$(dirname "$(dirname "$CUBIND")")/include"
holds first/out/k.images.cpp read.cuh:1
holds first/out/k.images.cpp _INTERNAL_00000000_7_unit_cu

echo "A source with a variable is both bound and compiled into the program."
cat >both.cu <<'END'
__constant__ float gain;
__global__ void amplify(float* value) { *value *= gain; }
void set_gain(float value) { cudaMemcpyToSymbol(gain, &value, sizeof value); }
END
succeeds "$CUDACXX" -c -arch=sm_90 -Xcompiler=-fPIC both.cu -o both.o
link=("$CXX" -std=c++20 -shared -fPIC -I "$root/include" both.images.cpp)
succeeds "$CUBIND" generate --name both --source both.cu --arch 90-virtual
says "both.cu:3:30: warning: cudaMemcpyToSymbol never reaches the variables of module 'both'" HOST_CODE "k.globals().gain()"
succeeds "${link[@]}"
fails "${link[@]}" both.o
says "the source of module both is also compiled into this program" HOST_CODE "the export !gain"
succeeds "$CUBIND" generate --name both --source both.cu --arch 90-virtual --export '!gain'
lacks warning
succeeds "${link[@]}" both.o

echo "The link cannot tell of a static kernel, so its launch gets a warning. The source can have its bindings with HOST_CODE."
cat >counts.cu <<'END'
__device__ int total;
static __global__ void count() { ++total; }
void run() { count<<<1, 1>>>(); }
#ifdef OWN
#include "counts.hpp"
#endif
END
counts=("$CUBIND" generate --name counts --source counts.cu --arch 90-virtual --out out)
succeeds "${counts[@]}"
says "counts.cu:3:19: warning: a launch with <<<>>> never reaches the variables of module 'counts'" HOST_CODE
fails "${counts[@]}" -DOWN
says "a source can include its own bindings only with HOST_CODE"
