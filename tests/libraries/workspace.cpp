#include "libraries/standin_fixture.hpp"

#include "libraries/workspace.hpp"

#include <set>

namespace cubind::test {
namespace {

struct Workspaces : TwoDevices {
    Context context = Context::create(0);
    Stream stream = context.create_stream();
    Stream other = context.create_stream();

    /// As a library call does, with a fill for its kernels. Returns the memory that it was given.
    void* use(StreamRef on, std::size_t bytes = 4096) const {
        const detail::ContextGuard guard(*detail::Access::state(context).device);
        const detail::Workspace workspace(detail::Access::state(context), on.native_handle(), bytes);
        const DeviceSpan<char> span(static_cast<char*>(workspace.data()), bytes);
        detail::fill_by_memset(detail::region(span), nullptr, on);
        return workspace.data();
    }

    GraphExec capture(void*& given, std::size_t bytes = 4096) const {
        return stream.capture_executable([&](CaptureScope& scope) { given = use(scope.stream(), bytes); });
    }
};

TEST_CASE_METHOD(Workspaces, "a call that needs no workspace allocates none") {
    CHECK(use(stream, 0) == nullptr);
    CHECK(standin::count("cuMemAlloc") == 0);
}

TEST_CASE_METHOD(Workspaces, "a stream reuses its workspace and another gets it only once the work is done") {
    void* first = use(stream);
    CHECK(use(stream) == first);
    CHECK(use(stream, 100) == first);
    void* second = use(other);
    CHECK(second != first);
    stream.synchronize();
    CHECK(use(context.default_stream()) == first);
    CHECK(standin::count("cuMemAlloc") == 2);
    CHECK(use(other, 4097) != second);
}

TEST_CASE_METHOD(Workspaces, "two calls under way on one stream do not share a workspace") {
    const detail::ContextGuard guard(*detail::Access::state(context).device);
    const detail::Workspace under_way(detail::Access::state(context), stream.native_handle(), 4096);
    CHECK(use(stream) != under_way.data());
}

TEST_CASE_METHOD(Workspaces, "a graph has its workspace to itself until it is gone") {
    void* running = use(stream);
    void* first = nullptr;
    void* second = nullptr;
    std::optional<GraphExec> graph = capture(first);
    const GraphExec another = capture(second);
    standin::finish_work();
    CHECK(use(stream) == running);
    CHECK(std::set{running, first, second, use(other)}.size() == 4);

    graph->launch(context.default_stream());
    graph.reset();
    void* third = nullptr;
    capture(third).launch();
    CHECK(third == first);
}

TEST_CASE_METHOD(Workspaces, "a graph with a small need does not keep a large workspace") {
    void* large = use(stream, 1 << 20);
    stream.synchronize();
    void* small = nullptr;
    capture(small).launch();
    CHECK(small != large);
}

TEST_CASE_METHOD(Workspaces, "calls on one branch of a graph share a workspace and parallel branches do not") {
    const Graph graph = stream.capture_nonempty([&](CaptureScope& scope) {
        other.wait(scope.stream().record_event());
        for (int i = 0; i < 200; ++i) {
            use(scope.stream());
        }
        CHECK(use(other) != use(scope.stream()));
        scope.stream().wait(other.record_event());
    });
    CHECK(standin::count("cuMemAlloc") == 2);
}

TEST_CASE_METHOD(Workspaces, "a Replay keeps one workspace however far it runs ahead of the device") {
    Replay replay(stream);
    Replay another(other);
    for (int step = 0; step < 200; ++step) {
        replay.run([&](CaptureScope& scope) { use(scope.stream()); });
        another.run([&](CaptureScope& scope) { use(scope.stream()); });
    }
    CHECK(standin::is_running(standin::work().front()));
    CHECK(standin::count("cuMemAlloc") == 2);
}

TEST_CASE_METHOD(Workspaces, "a workspace that cannot be allocated is an error that the next call recovers from") {
    standin::fail_next("cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY);
    check_error(ErrorCode::OutOfMemory, {"workspace of 4096 bytes"}, [&] { return use(stream); });
    CHECK(standin::is_allocated(use(stream)));
}

TEST_CASE_METHOD(Workspaces, "a use whose end cannot be recorded is waited for") {
    standin::fail_next("cuEventRecord");
    use(stream);
    CHECK_FALSE(standin::is_running(standin::work().back()));
}

} // namespace
} // namespace cubind::test
