# Builds one program in each of the ways that Makefiles use. It knows nothing of cubind.
NVCC = nvcc
ARCH = -arch=sm_90
# The last folder that nvcc itself links from. The nvcc on the PATH may be a script, far from its toolkit.
CUDA_LIB := $(shell nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/.* LIBRARIES=.*"-L\([^"]*\)".*/\1/p')
VPATH = $(dir $(firstword $(MAKEFILE_LIST)))

all: one_step two_steps host_link relocatable device_link shared_library from_ptx relocatable_from_ptx

one_step: main.cu library.cu
	$(NVCC) -std=c++14 -O2 -t2 -gencode arch=compute_80,code=sm_80 -gencode 'arch=compute_90,code=[sm_90,compute_90]' $^ -o $@
from_ptx: main.cu library.cu
	$(NVCC) -gencode arch=compute_80,code=compute_80 $^ -o $@
relocatable_from_ptx: main.cu library.cu
	$(NVCC) -arch=sm_80 -rdc=true $^ -o $@

%.o: %.cu
	echo '$(ARCH) -std=c++17 -Xcompiler -Wall,-Wextra,-Werror' > $@.rsp
	$(NVCC) --options-file $@.rsp -MD -MF $@.d -c $< -o $@
two_steps: main.o library.o
	$(NVCC) $(ARCH) $^ -o $@
host_link: main.o library.o
	$(CXX) $^ -L$(CUDA_LIB) -Wl,-rpath,$(CUDA_LIB) -lcudart -o $@

%.rdc.o: %.cu
	$(NVCC) $(ARCH) -dc $< -o $@
relocatable: main.rdc.o library.rdc.o
	$(NVCC) -lib library.rdc.o -o librdc.a
	$(NVCC) $(ARCH) -rdc=true main.rdc.o -L. -lrdc -o $@
device_link: main.rdc.o library.rdc.o
	$(NVCC) $(ARCH) -dlink $^ -o device.o
	$(CXX) $^ device.o -L$(CUDA_LIB) -lcudadevrt -lcudart_static -lrt -ldl -pthread -o $@

libstep.so: library.cu
	$(NVCC) $(ARCH) -shared -Xcompiler -fPIC $< -o $@
shared_library: main.o libstep.so
	$(NVCC) $(ARCH) main.o -L. -lstep -Xlinker -rpath,$(CURDIR) -o $@
