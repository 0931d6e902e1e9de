#include "fixture.hpp"

#include <cubind/testing.hpp>

namespace cubind::test {
namespace {

using RawBytes = std::vector<unsigned char>;

/// Elements of one size, `skew` bytes into a buffer whose other bytes must stay 0.
struct FilledElements {
    template <std::size_t Size>
    static FilledElements of(const Context& context, std::size_t count, std::size_t skew) {
        using Element = std::array<unsigned char, Size>;
        return {Size, count, skew, DeviceMemory<unsigned char>::zeroes(context, skew + count * Size + 16),
                [](MemoryRef<unsigned char> bytes, const RawBytes& value, const Queue* queue) {
                    Element element{};
                    std::ranges::copy(value, element.begin());
                    return queue != nullptr ? fill(bytes.as<Element>(), element, *queue)
                                            : (fill(bytes.as<Element>(), element), GraphNode());
                }};
    }

    /// A seed of 0 gives zeros, and any other a value whose bytes do not repeat at any power of two.
    [[nodiscard]] RawBytes value_of(std::size_t seed) const {
        RawBytes value(size);
        std::ranges::generate(value, [&, i = 0UL]() mutable { return static_cast<unsigned char>(++i * seed % 251); });
        return value;
    }

    GraphNode set(std::size_t seed, const Queue& queue) { return typed_fill(part(), value_of(seed), &queue); }
    [[nodiscard]] MemoryRef<unsigned char> part() { return buffer.slice(skew, count * size); }

    [[nodiscard]] bool holds(std::size_t seed) const {
        RawBytes expected(buffer.size());
        const RawBytes value = value_of(seed);
        for (std::size_t i = 0; i < count; ++i) {
            std::ranges::copy(value, &expected[skew + i * size]);
        }
        return buffer.to_vector() == expected;
    }

    std::size_t size;
    std::size_t count;
    std::size_t skew;
    DeviceMemory<unsigned char> buffer;
    GraphNode (*typed_fill)(MemoryRef<unsigned char>, const RawBytes&, const Queue*);
};

void check_on_every_queue(FilledElements& elements, const Context& context, const Stream& stream) {
    CAPTURE(elements.size, elements.count, elements.skew);
    elements.typed_fill(elements.part(), elements.value_of(1), nullptr);
    CHECK(elements.holds(1));
    elements.set(2, stream);
    CHECK(elements.holds(2));

    const GraphExec captured = context.capture_executable([&](CaptureScope& scope) { elements.set(3, scope); });
    CHECK(elements.holds(2));
    captured.launch(stream);
    CHECK(elements.holds(3));

    Graph graph = context.create_graph();
    const GraphNode node = elements.set(0, {graph, {}});
    GraphExec exec = graph.instantiate();
    exec.launch(stream);
    CHECK(elements.holds(0));
    if (elements.size <= 4000) {
        elements.set(4, {exec, node});
        exec.launch(stream);
        CHECK(elements.holds(4));
    }

    Replay replay(stream);
    for (const std::size_t seed : {0U, 5U, 6U}) {
        replay.run([&](CaptureScope& scope) { elements.set(seed, scope); });
        CHECK(elements.holds(seed));
    }
    CHECK(replay.counters().built == 1);
}

TEST_CASE_METHOD(OneDevice, "a fill writes elements of any size and alignment on every queue") {
    for (const auto make : {FilledElements::of<1>, FilledElements::of<2>, FilledElements::of<3>, FilledElements::of<4>,
                            FilledElements::of<8>, FilledElements::of<12>, FilledElements::of<64>,
                            FilledElements::of<65>, FilledElements::of<4000>, FilledElements::of<8008>}) {
        for (const auto& [count, skew] : {std::pair(1UL, 4UL), {7UL, 1UL}, {203UL, 16UL}}) {
            FilledElements elements = make(context, count, skew);
            check_on_every_queue(elements, context, stream);
        }
    }
}

TEST_CASE_METHOD(OneDevice, "a fill of many blocks reaches every element, and one of none does nothing") {
    auto doubles = DeviceMemory<double>::zeroes(context, 100'003);
    doubles.fill(0.1, stream);
    fill(doubles.slice(doubles.size()), 7, stream);
    fill(MemoryRef<double>(), 7);
    CHECK((doubles.to_vector(stream) == std::vector(doubles.size(), 0.1)));
}

TEST_CASE_METHOD(OneDevice, "a fill is ordered by its range, and can be in a condition's body") {
    auto doubles = DeviceMemory<double>::zeroes(context, 4);
    buffer.fill(1);
    Replay replay(stream, {.order = Order::ByData});
    replay.run([&](CaptureScope& scope) {
        fill(doubles.slice(0, 2), 0.1, scope);
        fill(doubles.slice(2), 0.2, scope);
    });
    CHECK(replay.to_dot().find("->") == std::string::npos);
    replay.run([&](CaptureScope& scope) {
        scope.when(buffer.slice(3), [&](CaptureScope& body) { fill(doubles.slice(1, 2), 0.3, body); });
    });
    CHECK(doubles.to_vector(stream) == std::vector{0.1, 0.3, 0.3, 0.2});
}

TEST_CASE("a fill works on a fake device, and is not among its launches", only_standin) {
    const testing::FakeDevice fake;
    auto doubles = DeviceMemory<double>::uninitialized(Context::create(0), 3);
    fill(doubles.span(), 0.1);
    CHECK(doubles.to_vector() == std::vector(3, 0.1));
    CHECK(fake.launches().empty());
}

TEST_CASE_METHOD(OneDevice, "a view can start empty, run to the end, and change its element type") {
    MemoryRef<const int> later;
    CHECK((later.empty() && later.data() == nullptr));
    copy(buffer, Ints{1, 2, 3, 4});
    later = std::as_const(buffer).slice(1);
    CHECK(later.owner() == buffer.ref().owner());
    CHECK(to_vector(later.slice(1)) == Ints{3, 4});
    CHECK(buffer.slice(4).empty());
    CHECK_ERROR(buffer.slice(5), OutOfBounds);
    auto pinned = PinnedMemory<int>::zeroes(context, 4);
    CHECK((pinned.slice(1).slice(2).data() == &pinned[3] && std::as_const(pinned).slice(1).size() == 3));

    CHECK(to_vector(buffer.span().subspan(2).as<const std::uint64_t>()) == std::vector{3 + (4UL << 32U)});
    CHECK_ERROR(buffer.span().subspan(1, 2).as<double>(), InvalidArgument);
    CHECK_ERROR(buffer.span().subspan(0, 3).as<double>(), InvalidArgument);
}

} // namespace
} // namespace cubind::test
