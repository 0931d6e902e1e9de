// Relocatable code with virtual functions, in blocks so large that a thread can have only 64 registers. One kernel asks
// for even fewer, and one recurses nearly as deep as the default stack allows.
// Flags: -rdc=true
#include "common.cuh"

struct Stack {
    __device__ virtual void push(float4 item) = 0;
};

struct ArrayStack : Stack {
    __device__ ArrayStack(float4* its_items, int* its_counts) : items(its_items), counts(its_counts) {}
    __device__ void push(float4 item) override {
        const int place = atomicAdd(counts, 1);
        // Fault virtual: @: fill wrote
        items[int(item.x)] = item;
        counts[1 + place % 4] = 1;
    }
    float4* items;
    int* counts;
};

__global__ void fill(float4* items, int* counts, int shift) {
    __shared__ __align__(8) char room[sizeof(ArrayStack)];
    __shared__ Stack* stack;
    if (threadIdx.x == 0) stack = new (room) ArrayStack(items, counts);
    __syncthreads();
    if (threadIdx.x < 1000) stack->push(make_float4(threadIdx.x + shift, 1, 2, 3));
}

__device__ __noinline__ int mix(int* const* rows, int i) { return rows[0][i] * rows[1][i] + rows[0][i + 1]; }

__global__ void __launch_bounds__(1024, 2) crowded(int* const* rows, int* out) { out[threadIdx.x] = mix(rows, threadIdx.x); }

__device__ __noinline__ int descend(const int* values, int depth) {
    return depth == 0 ? 0 : (descend(values + 1, depth - 1) * 3 + values[0]) % 1009;
}

__global__ void deep(const int* values, int* out, int depth) { out[threadIdx.x] = descend(values + threadIdx.x, depth); }

int main(int count, char** words) {
    const Faults fault{count, words};
    float* items = counting<float>(4000);
    fill<<<1, 1024>>>(reinterpret_cast<float4*>(items), counting<int>(5), fault("virtual"));
    show("pushed", items, 4000);

    int* const rows[] = {counting<int>(1025), counting<int>(1025, 5)};
    int** table;
    int* out = counting<int>(1024);
    CHECK(cudaMalloc(&table, sizeof rows));
    CHECK(cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice));
    crowded<<<1, 1024>>>(table, out);
    show("mixed", out, 1024);

    // Its only launch is in a capture.
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    deep<<<1, 32, 0, cudaStreamPerThread>>>(rows[0], out, 28);
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphLaunch(exec, cudaStreamPerThread));
    show("descended", out, 32);
}
