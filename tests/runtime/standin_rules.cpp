// The other tests pass by not tripping the stand-in's checks, so these show that each can be tripped.

#include "fixture.hpp"

namespace cubind::test {

TEST_CASE("the stand-in reports leaks and uses after destruction") {
    standin::reset();
    const Device device;
    CHECK(standin::leaks() == Lines{"stream", "module", "memory", "context"});

    CUstream destroyed = device.context.create_stream().native_handle();
    CHECK(DRIVER(cuStreamQuery, 2000)(destroyed) == CUDA_ERROR_INVALID_HANDLE);
    int* freed = device.make_buffer().data();
    CHECK_ERROR(device.module.tiled(device.config, freed), ContextLost);
    CHECK(standin::misuses() ==
          Lines{"cuStreamQuery: a handle that was destroyed", "cuLaunchKernel: tiled was given memory that was freed"});
}

TEST_CASE_METHOD(OneDevice, "the stand-in wants a current context and sizes above zero") {
    CUdeviceptr address = 0;
    CHECK(DRIVER(cuMemAlloc, 3020)(&address, 4) == CUDA_ERROR_INVALID_CONTEXT);
    const Pushed pushed(context);
    CHECK(DRIVER(cuMemAlloc, 3020)(&address, 0) == CUDA_ERROR_INVALID_VALUE);
    CUfunction kernel = module.raw().function("bounded").native_handle();
    CHECK(DRIVER(cuLaunchKernel, 4000)(kernel, 0, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr) != CUDA_SUCCESS);
}

TEST_CASE_METHOD(OneDevice, "the stand-in lets a plain allocation spoil a capture") {
    const Pushed pushed(context);
    const ForeignCapture capture(stream);
    CUdeviceptr address = 0;
    CHECK(DRIVER(cuMemAlloc, 3020)(&address, 4) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CHECK(capture.end() == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

TEST_CASE_METHOD(OneDevice, "the stand-in refuses to instantiate a graph with a cycle") {
    Graph graph = context.create_graph();
    const GraphNode first = graph.add_empty_node({});
    const GraphNode second = graph.add_empty_node({first});
    if (GENERATE(false, true)) {
        graph.add_empty_node({second});
    }
    CUgraphNode from = second.native_handle();
    CUgraphNode to = first.native_handle();
    REQUIRE(DRIVER(cuGraphAddDependencies, 12030)(graph.native_handle(), &from, &to, nullptr, 1) == CUDA_SUCCESS);
    CHECK_ERROR(graph.instantiate(), Driver, "CUDA_ERROR_INVALID_VALUE");
}

TEST_CASE("the stand-in changes signatures with the version asked for") {
    standin::reset();
    CHECK(reinterpret_cast<PFN_cuCtxSynchronize_v2000>(driver_function("cuCtxSynchronize", 13000))() != CUDA_SUCCESS);
    CHECK(standin::misuses().size() == 1);
}

} // namespace cubind::test
