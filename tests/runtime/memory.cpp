#include "fixture.hpp"

#include <span>

namespace cubind::test {

TEST_CASE_METHOD(OneDevice, "memory is copied between owners, slices and spans") {

    const Buffer source = Buffer::from(context, {1, 2, 3, 4});
    copy(buffer.slice(2, 2), source.subspan(0, 2));
    CHECK(Buffer::from(stream, buffer).to_vector(stream) == Ints{0, 0, 1, 2});
    CHECK(to_vector(source.subspan(1, 3).subspan(1)) == Ints{3, 4});
    CHECK(to_vector(MemoryRef<const void>(source).slice(4, 8).as<const int>()) == Ints{2, 3});
    CHECK(to_vector(DeviceSpan<const int>(source.data() + 3, 1)) == Ints{4});
}

TEST_CASE_METHOD(OneDevice, "memory of zero elements needs nothing of the driver") {
    const std::size_t work_before = driver::work().size();
    Buffer none = Buffer::from(context, Ints{});
    copy(none, Buffer::zeroes(stream, 0), stream);
    copy(none, PinnedMemory<int>::zeroes(context, 0));
    copy(TrackedMemory<int>::zeroes(context, 0), Buffer::stream_ordered(stream, 0));
    CHECK(none.to_vector().empty());
    CHECK(Buffer().to_vector(stream).empty());
    Graph graph = context.create_graph();
    graph.add_memcpy_node({graph.add_memset_node({}, none)}, none, Ints{});
    graph.instantiate().launch();
    CHECK(driver::work().size() == work_before);
    CHECK(driver::count("cuMemAlloc") == 1);
}

TEST_CASE_METHOD(OneDevice, "a size that cannot be had is refused") {
    CHECK_ERROR(Buffer::zeroes(context, SIZE_MAX / 2), OutOfMemory, "64 bits");
    CHECK_ERROR(Buffer::zeroes(context, std::size_t{1} << 40U), OutOfMemory, "4398046511104 bytes on device 0");
    CHECK(driver::alive("memory") == 1);
}

TEST_CASE_METHOD(OneDevice, "the device's free memory falls by what is allocated") {
    const std::size_t free_before = context.memory_info().free_bytes;
    const Buffer large = Buffer::uninitialized(context, std::size_t{1} << 31U);
    const auto taken = static_cast<double>(free_before - context.memory_info().free_bytes);
    // Other processes may use the same GPU.
    CHECK(std::abs(taken / static_cast<double>(large.size_bytes()) - 1) <= (driver::is_real() ? 0.5 : 0));
}

TEST_CASE_METHOD(OneDevice, "blocking calls finish before they return and follow the default stream") {
    const auto check_blocks = [&](Action action) {
        k.mark(nullptr, config, 1);
        const Work launch = last_work();
        action();
        CHECK(last_work().follows(launch));
        CHECK(!driver::is_running(last_work()));
    };
    Buffer kept;
    check_blocks([&] { kept = Buffer::from(context, Ints(1U << 20U)); });
    Buffer zeroed;
    check_blocks([&] { zeroed = make_buffer(); });
    check_blocks([&] { copy(zeroed, buffer); });
    check_blocks([&] { static_cast<void>(buffer.to_vector()); });

    buffer.fill_zero(stream);
    CHECK(driver::is_running(last_work()));
}

TEST_CASE_METHOD(OneDevice, "dropping a buffer waits for its users unless it is stream-ordered") {
    {
        Buffer pooled = Buffer::stream_ordered(stream, 4);
        k.tiled(stream, config, pooled);
    }
    CHECK(driver::count("cuMemFreeAsync") == 1);
    CHECK(driver::is_running(last_work()));
    k.tiled(stream, config, buffer);
    buffer = {};
    CHECK(!driver::is_running(last_work()));

    const Buffer outlives_its_stream = Buffer::stream_ordered(context.create_stream(), 4);
    CHECK(driver::alive("stream") == 2);
}

TEST_CASE_METHOD(OneDevice, "a span is a bounds-checked kernel parameter of 16 bytes") {
    STATIC_REQUIRE(sizeof(DeviceSpan<int>) == 16);
    STATIC_REQUIRE(std::is_trivially_copyable_v<DeviceSpan<int>>);
    k.spanned(nullptr, config, buffer.slice(1, 2));
    CHECK(last_work().argument<DeviceSpan<int>>(0).data() == buffer.data() + 1);
    CHECK(last_work().argument<DeviceSpan<int>>(0).size() == 2);

    CHECK(buffer.span().subspan(4).empty());
    CHECK_ERROR(buffer.subspan(3, 2), OutOfBounds, "2 elements at offset 3", "has 4");
    CHECK_ERROR(buffer.slice(1, SIZE_MAX), OutOfBounds);
    CHECK_ERROR(buffer.span().subspan(5), OutOfBounds);
    CHECK_ERROR(copy(buffer, Ints(3)), BufferLength, "has 3 elements, and must have 4");
    const auto unequal = error_of<LengthError>([&] { copy(buffer, Ints(3)); });
    CHECK((unequal.expected() == 4 && unequal.actual() == 3));
    CHECK_ERROR(copy(buffer.subspan(0, 1), buffer.subspan(1, 2), stream), BufferLength);
}

TEST_CASE_METHOD(OneDevice, "events order streams and time work") {
    const Event start = stream.record_event(Timing::On);
    k.mark(stream, config, 1);
    const Work first = last_work();
    const Event end = stream.record_event(Timing::On);
    CHECK(!end.is_done());
    CHECK(!stream.is_done());
    context.default_stream().wait(end);
    k.mark(nullptr, config, 2);
    CHECK(last_work().follows(first));
    check_time(start, end, 1);
    CHECK(stream.is_done());
    CHECK_ERROR(stream.record_event().milliseconds_since(start), Unsupported, "Timing::On");
}

TEST_CASE_METHOD(OneDevice, "a host range may be a std::span, and may not have gaps") {
    Ints host{1, 2, 3, 4};
    copy(buffer, std::span(host));
    CHECK(buffer.to_vector() == host);
    const std::span<int> converted = HostSpan<int>(std::span(host).last(2));
    CHECK((converted.data() == &host[2] && converted.size() == 2));

    struct Backwards {
        Ints& all;
        [[nodiscard]] int* data() const { return all.data(); }
        [[nodiscard]] auto begin() const { return all.rbegin(); }
        [[nodiscard]] auto end() const { return all.rend(); }
    };
    CHECK_ERROR(copy(buffer, Backwards{host}), InvalidArgument, "not next to each other");
}

TEST_CASE_METHOD(OneDevice, "an object that was moved from is refused or empty") {
    const Stream taken = std::move(stream);
    CHECK_ERROR(k.mark(stream, config, 1), InvalidArgument, "moved from");
    const Buffer owner = std::move(buffer);
    CHECK(buffer.empty());
    CHECK_ERROR(buffer.context(), InvalidArgument, "moved from");
}

TEST_CASE_METHOD(OneDevice, "a slice of pinned memory is checked, and a graph keeps the whole") {
    auto pinned = PinnedMemory<int>::zeroes(context, 6);
    CHECK_ERROR(pinned.slice(5, 2), OutOfBounds, "2 elements at offset 5", "has 6");
    CHECK_ERROR(pinned.slice(2, 4).slice(1, 4), OutOfBounds);
    const GraphExec exec = context.capture_executable(
        [&](CaptureScope& scope) { copy(buffer, std::as_const(pinned).slice(2, 4), scope); });
    pinned.slice(1, 5)[1] = 7;
    pinned = {};
    exec.launch(stream);
    CHECK(buffer.to_vector() == Ints{7, 0, 0, 0});
}

} // namespace cubind::test
