// Every way in which this program orders its streams must be seen by CUBIND_DEBUG=races.
// Debug: races,nan
#include "common.cuh"

#include <cuda_fp16.h>

__global__ void scale(float* values, int offset, int count, float factor) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[offset + i] *= factor;
}

__global__ void divide(__half* out, const float* values, float divisor) {
    out[threadIdx.x] = __float2half(values[threadIdx.x] / divisor);
}

__global__ void add_up(float* total, const float* values) {
    atomicAdd(total, values[threadIdx.x]);
}

int main(int count, char** words) {
    const Faults fault{count, words};
    float* values = counting<float>(1000);
    float* total = counting<float>(1);
    float* pinned;
    __half* halves;
    cudaStream_t a, b, blocking, also_blocking;
    cudaEvent_t event;
    CHECK(cudaMallocHost(&pinned, 4000));
    CHECK(cudaMalloc(&halves, 64));
    CHECK(cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
    CHECK(cudaStreamCreate(&blocking));
    CHECK(cudaStreamCreate(&also_blocking));
    CHECK(cudaEventCreate(&event));
    const auto all = [&](cudaStream_t stream, float factor = 1) {
        scale<<<4, 256, 0, stream>>>(values, 0, 1000, factor);
    };
    const auto order = [&](cudaStream_t earlier, cudaStream_t later) {
        CHECK(cudaEventRecord(event, earlier));
        CHECK(cudaStreamWaitEvent(later, event));
    };

    for (int i = 0; i < 1000; ++i)
        pinned[i] = float(i % 16);
    CHECK(cudaMemcpyAsync(values, pinned, 4000, cudaMemcpyHostToDevice, b));
    // Fault upload: first:  copy 4000 bytes on stream
    if (!fault("upload"))
        order(b, a);
    all(a, 2);
    // Fault no_wait: factor = 2) on stream
    if (!fault("no_wait"))
        order(a, b);
    all(b);
    // Fault download: second: copy 4000 bytes on stream
    CHECK(cudaMemcpyAsync(pinned, values, 4000, cudaMemcpyDeviceToHost, fault("download") ? a : b));
    CHECK(cudaStreamSynchronize(b));

    // Each stream has a part of one allocation.
    scale<<<2, 256, 0, a>>>(values, 0, 300, 3);
    scale<<<2, 256, 0, b>>>(values + 300, 0, 300, 5);
    // Fault overlap: race on 4 bytes
    scale<<<2, 256, 0, blocking>>>(values, 600 - fault("overlap"), 400, 7);
    CHECK(cudaDeviceSynchronize());
    add_up<<<1, 32, 0, a>>>(total, values);
    add_up<<<1, 32, 0, b>>>(total, values);
    CHECK(cudaEventRecord(event, a));
    while (cudaEventQuery(event) != cudaSuccess) {
    }
    while (cudaStreamQuery(b) != cudaSuccess) {
    }

    all(blocking);
    // Fault blocking: Nothing orders the two
    if (!fault("blocking"))
        CHECK(cudaMemsetAsync(halves, 0xff, 64));
    all(also_blocking);
    all(nullptr);
    all(cudaStreamPerThread);
    CHECK(cudaMemcpy(pinned, total, 4, cudaMemcpyDeviceToHost));

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    order(a, b);
    all(b);
    // Fault fork: in the same graph
    if (!fault("fork"))
        order(b, a);
    all(a);
    order(b, a);
    CHECK(cudaMemsetAsync(halves, 0, 64, a));
    // Fault nan: is the first to leave a NaN in 'out', at out[0]
    divide<<<1, 32, 0, a>>>(halves, values, fault("nan") ? 0 : 2);
    CHECK(cudaStreamEndCapture(a, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphLaunch(exec, a));
    // Fault after_graph: Nothing orders the two
    all(fault("after_graph") ? b : a);
    CHECK(cudaStreamSynchronize(a));

    int offset = 0, length = 1000;
    float factor = 2;
    void* arguments[] = {&values, &offset, &length, &factor};
    const cudaKernelNodeParams launch{reinterpret_cast<void*>(scale), 4, 256, 0, arguments, nullptr};
    cudaGraphNode_t nodes[2];
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &launch));
    // Fault no_edge: No edge orders the two
    CHECK(cudaGraphAddKernelNode(&nodes[1], graph, nodes, 1 - fault("no_edge"), &launch));
    CHECK(cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphLaunch(exec, b));
    show("values", values, 1000);
    show("total", total, 1);
}
