// Graphs that are captured, built node by node, and updated in each way.
#include "common.cuh"

// Fault captured: add_from read table[64], and 'table' has 64 elements
// Fault added: add_from read table[64]
// Fault added_as_any: add_from read table[64]
// Fault set: add_from read table[64]
// Fault set_as_any: add_from read table[64]
// Fault updated: add_from read table[64]
// Fault updated_as_any: add_from read table[64]
__global__ void add_from(int* out, const int* table, const int* rows, int shift) {
    out[threadIdx.x] += table[rows[threadIdx.x] + shift];
}

cudaStream_t stream;
int* out;

void run(const char* name, cudaGraphExec_t exec) {
    for (int i = 0; i < 2; ++i) CHECK(cudaGraphLaunch(exec, stream));
    show(name, out, 64);
}

cudaGraphExec_t run(const char* name, cudaGraph_t graph) {
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiate(&exec, graph));
    run(name, exec);
    return exec;
}

int main(int count, char** words) {
    const Faults fault{count, words};
    CHECK(cudaStreamCreate(&stream));
    out = counting<int>(64);
    int* table = counting<int>(64, 9);
    int* rows = counting<int>(64);

    // The kernel's first launch is inside the capture, and so is an allocation.
    const auto capture = [&](const int* from, int shift) {
        cudaGraph_t graph;
        int* scratch;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        add_from<<<1, 64, 0, stream>>>(out, from, rows, shift);
        CHECK(cudaMallocAsync(&scratch, 64 * sizeof(int), stream));
        CHECK(cudaMemsetAsync(scratch, 1, 64 * sizeof(int), stream));
        add_from<<<1, 64, 0, stream>>>(out, scratch, rows, 0);
        CHECK(cudaFreeAsync(scratch, stream));
        CHECK(cudaStreamEndCapture(stream, &graph));
        return graph;
    };
    run("captured", capture(table, fault("captured")));

    int shift = fault("added");
    void* arguments[] = {&out, &table, &rows, &shift};
    cudaKernelNodeParams given{reinterpret_cast<void*>(add_from), 1, 64, 0, arguments, nullptr};
    cudaGraph_t graph;
    cudaGraphNode_t first;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &given));
    run("added", graph);

    shift = fault("added_as_any");
    cudaGraphNodeParams any{cudaGraphNodeTypeKernel};
    any.kernel.func = given.func;
    any.kernel.gridDim = given.gridDim;
    any.kernel.blockDim = given.blockDim;
    any.kernel.kernelParams = arguments;
    cudaGraphNode_t second;
#if CUDART_VERSION < 13000
    CHECK(cudaGraphAddNode(&second, graph, &first, 1, &any));
#else
    CHECK(cudaGraphAddNode(&second, graph, &first, nullptr, 1, &any));
#endif
    run("added as any node", graph);

    cudaKernelNodeParams read;
    CHECK(cudaGraphKernelNodeGetParams(first, &read));
    std::printf("%d %d\n", read.func == given.func, *static_cast<int**>(read.kernelParams[1]) == table);
    shift = fault("set");
    read.kernelParams = arguments;
    CHECK(cudaGraphKernelNodeSetParams(first, &read));
    run("set", graph);
    shift = fault("set_as_any");
    CHECK(cudaGraphNodeSetParams(second, &any));
    cudaGraphExec_t exec = run("set as any node", graph);

    shift = fault("updated");
    CHECK(cudaGraphExecKernelNodeSetParams(exec, first, &given));
    run("updated", exec);
    shift = fault("updated_as_any");
    CHECK(cudaGraphExecNodeSetParams(exec, second, &any));
    run("updated as any node", exec);

    // A node must take its new argument's length along with it.
    table = counting<int>(200);
    shift = 100;
    CHECK(cudaGraphExecKernelNodeSetParams(exec, first, &given));
    run("longer", exec);
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphKernelNodeSetParams(second, &given));
    CHECK(cudaGraphExecUpdate(exec, graph, &result));
    run("updated whole", exec);
}
