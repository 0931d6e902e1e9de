#include "fixture.hpp"

namespace cubind::test {
namespace {

struct Tracking : OneDevice {
    Work read_on(const StreamRef& reader) {
        k.step(reader, config, tracked, nullptr, 0);
        return last_work();
    }

    Work write_on(const StreamRef& writer) {
        k.tiled(writer, config, tracked);
        return last_work();
    }

    TrackedMemory<int> tracked = TrackedMemory<int>::zeroes(context, 4);
    Stream second = context.create_stream();
    Stream third = context.create_stream();
};

struct UnobservedTracking : NoDebugModes, Tracking {};

} // namespace

TEST_CASE_METHOD(Tracking, "tracked reads wait for the last write and writes for every use") {
    const Work write = write_on(stream);
    const Work read = read_on(second);
    const Work other_read = read_on(third);
    CHECK(read.follows(write));
    CHECK(other_read.follows(write));
    CHECK(!other_read.follows(read));

    tracked.fill_zero(stream);
    const Work fill = last_work();
    CHECK(fill.follows(read));
    CHECK(fill.follows(other_read));
    CHECK(driver::is_running(write));
    static_cast<void>(tracked.to_vector());
    CHECK(last_work().follows(fill));
}

// `CUBIND_DEBUG=races` keeps more of them.
TEST_CASE_METHOD(UnobservedTracking, "finished readers of tracked memory leave no events behind") {
    for (int i = 0; i < 20; ++i) {
        read_on(context.create_stream());
        driver::finish_work();
    }
    // For the last write, the last read, and the end of the last stream.
    CHECK(driver::alive("event") == 3);
}

TEST_CASE_METHOD(Tracking, "tracked memory stays ordered when an event cannot be recorded") {
    driver::fail_next("cuEventRecord");
    const Work write = write_on(stream);
    CHECK(read_on(second).follows(write));
}

TEST_CASE_METHOD(Tracking, "tracked memory gives a bare pointer through a guard or with tracking off") {
    CHECK_ERROR(tracked.data(), TrackedPointer, "write(stream)");
    CHECK_ERROR(tracked.slice(0, 1).data(), TrackedPointer);
    const Work read = read_on(stream);
    {
        const StreamAccess<int> access = tracked.write(second);
        k.tiled(second, config, access.data());
    }
    const Work write = last_work();
    CHECK(write.follows(read));
    CHECK(read_on(third).follows(write));

    context.disable_tracking();
    CHECK(!driver::is_running(write));
    CHECK(tracked.data() == write.argument<int*>(0));
    const AllowRaces allowed(tracked);
    const Work untracked = write_on(stream);
    CHECK(!read_on(second).follows(untracked));
}

TEST_CASE_METHOD(Tracking, "a use of tracked memory is ordered with the work of a guard that still lives") {
    const StreamAccess<int> access = tracked.write(second);
    k.tiled(second, config, access.data());
    const Work earlier = last_work();
    const Work read = read_on(stream);
    CHECK(read.follows(earlier));

    k.tiled(second, config, access.data());
    const Work later = last_work();
    CHECK(later.follows(read));
    static_cast<void>(tracked.to_vector());
    CHECK(last_work().follows(later));
}

TEST_CASE_METHOD(Tracking, "tracked memory is ordered at each launch of a graph or a replay") {
    const auto record = [&](CaptureScope& scope) { k.tiled(scope, config, tracked); };
    const auto check_ordered = [&](Action launch) {
        for (int i = 0; i < 3; ++i) {
            const Work before = read_on(third);
            launch();
            const Work launched = last_work();
            CHECK(launched.follows(before));
            CHECK(read_on(stream).follows(launched));
        }
    };
    write_on(stream);
    const GraphExec exec = stream.capture_executable(record);
    check_ordered([&] { exec.launch(second); });

    Graph graph = context.create_graph();
    const auto node = k.tiled({graph, {}}, config, buffer);
    GraphExec updated = graph.instantiate();
    updated.launch(second);
    k.tiled({updated, node}, config, tracked);
    check_ordered([&] { updated.launch(second); });

    Replay replay(second);
    check_ordered([&] { replay.run(record); });
    check_ordered([&] {
        replay.run([&](CaptureScope& scope) {
            const StreamAccess<int> access = tracked.write(scope.stream());
            k.tiled(scope.stream(), config, access.data());
        });
    });
}

TEST_CASE_METHOD(Tracking, "a use of tracked memory cannot overtake the work that a callback records") {
    const auto callback = [&](CaptureScope& scope) {
        k.tiled(scope, config, tracked);
        CHECK_ERROR(read_on(second), CaptureViolation, "tracked memory on another stream");
        CHECK_ERROR(tracked.fill_zero(second), CaptureViolation, "tracked memory on another stream");
        CHECK_ERROR(tracked.to_vector(second), CaptureViolation, "tracked memory on another stream");
        CHECK_ERROR(tracked.read(second), CaptureViolation, "tracked memory on another stream");
        CHECK(TrackedMemory<int>::zeroes(context, 4).size() == 4);
        CHECK(TrackedMemory<int>::from(context, {1, 2}).size() == 2);
    };
    CHECK(context.capture_nonempty(callback).topology_summary().nodes == 1);
    Replay(stream).run(callback);
}

TEST_CASE_METHOD(Tracking, "tracked memory is refused in a capture that other code began") {
    const ForeignCapture capture(stream);
    CHECK_ERROR(write_on(stream), CaptureViolation, "tracked memory");
    CHECK(capture.end() == CUDA_SUCCESS);
}

} // namespace cubind::test
