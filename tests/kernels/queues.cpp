#include "kernels/fixture.hpp"
#include "support/debugging.hpp"

#include <cubind/replay.hpp>
#include <cubind/tracked_memory.hpp>

#include <cstdlib>
#include <future>

namespace {
thread_local std::size_t host_allocations = 0;
}

// Were these inlined, g++ would see `free` meet `new`, and warn.
[[gnu::noinline]] void* operator new(std::size_t size) {
    ++host_allocations;
    void* memory = std::malloc(size + 1);
    return memory != nullptr ? memory : throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept {
    std::free(memory);
}

namespace cubind::test {
namespace {

/// Fills an f16 matrix and squares it, in a size that takes tensor maps and clusters where there are any.
struct Squaring : Shipped {
    static constexpr std::size_t size = 2048;
    using Halves = DeviceMemory<std::uint16_t>;

    Layout square = Layout::contiguous({size, size});
    Halves in = Halves::zeroes(context, size* size);
    Halves out = Halves::zeroes(context, size* size);
    Stream stream = context.create_stream();

    GraphNode fill(const Queue& queue, MemoryRef<void> memory, double value) const {
        const std::uint64_t bits = float_bits(DType::F16, value);
        return module.const_set(queue, memory, square, Scalar::from_bytes(DType::F16, &bits));
    }

    GraphNode multiply(const Queue& queue, MemoryRef<const void> memory) {
        return module.matmul(queue, DType::F16, memory, memory, out, {square, square});
    }

    [[nodiscard]] bool is_square_of(double value) const {
        const auto bits = static_cast<std::uint16_t>(float_bits(DType::F16, value * value * size));
        return out.to_vector(stream) == std::vector<std::uint16_t>(size * size, bits);
    }
};

TEST_CASE_METHOD(Squaring, "operations run on a stream from a thread that never used the GPU") {
    module.preload();
    std::async(std::launch::async, [&] {
        fill(stream, in, 2);
        multiply(stream.native_handle(), in);
    }).get();
    CHECK(is_square_of(2));
}

struct UnobservedSquaring : NoDebugModes, Squaring {};

TEST_CASE_METHOD(UnobservedSquaring, "after its first use an operation allocates nothing") {
    const auto allocations_of_a_run = [&] {
        const std::size_t before = host_allocations;
        fill(stream, in, 2);
        multiply(stream, in);
        return host_allocations - before;
    };
    allocations_of_a_run();
    CHECK(allocations_of_a_run() == 0);
    CHECK(host_allocations > 0);
    CHECK(is_square_of(2));
}

TEST_CASE_METHOD(Squaring, "a capture records operations without running them") {
    const GraphExec exec = stream.capture_executable([&](CaptureScope& scope) {
        fill(scope, in, 2);
        multiply(scope, in);
    });
    CHECK(is_square_of(0));
    exec.launch(stream);
    CHECK(is_square_of(2));
}

TEST_CASE_METHOD(Squaring, "each operation is one graph node that keeps its buffers alive") {
    Graph graph = context.create_graph();
    GraphNode product;
    {
        auto temporary = Halves::zeroes(context, size * size);
        const GraphNode filled = fill({graph, {}}, temporary, 3);
        product = multiply({graph, {filled}}, temporary);
    }
    CHECK(graph.topology_summary() == TopologySummary{.nodes = 2, .root_nodes = 1, .edges = 1, .kernel_nodes = 2});
    GraphExec exec = graph.instantiate();
    exec.disable_node(product);
    exec.launch(stream);
    CHECK(is_square_of(0));
    exec.enable_node(product);
    exec.launch(stream);
    CHECK(is_square_of(3));
}

TEST_CASE_METHOD(Squaring, "Replay patches only the operations that changed") {
    auto other = Halves::zeroes(context, size * size);
    Replay replay(stream);
    const auto run = [&](Halves& memory, double value) {
        replay.run([&](CaptureScope& scope) {
            fill(scope, memory, value);
            multiply(scope, memory);
        });
        CHECK(is_square_of(value));
        return replay.counters().patched_nodes;
    };
    CHECK(run(in, 1) == 0);
    CHECK(run(in, 1) == 0);
    CHECK(run(in, 2) == 1);
    CHECK(run(other, 3) == 3);
    CHECK(replay.counters().built == 1);
}

TEST_CASE_METHOD(Squaring, "tensor maps that are patched on the device take effect") {
    auto other = Halves::zeroes(context, size * size);
    // With overlap, slow runs would take turns with a graph that the host patches.
    Replay replay(stream, {.patching = Patching::Device, .overlap = Overlap::Off});
    for (const int value : {1, 2, 3, 4}) {
        Halves& memory = value % 2 == 0 ? in : other;
        replay.run([&](CaptureScope& scope) {
            for (int i = 0; i < 32; ++i) {
                fill(scope, memory, value);
                multiply(scope, memory);
            }
        });
        CHECK(is_square_of(value));
    }
    CHECK(replay.runs_patched_on_device() == 3);
}

TEST_CASE_METHOD(Squaring, "tracked memory orders operations across streams") {
    auto tracked = TrackedMemory<std::uint16_t>::zeroes(context, size * size);
    const Stream busy = context.create_stream();
    module.preload();
    const auto operand = DeviceMemory<double>::zeroes(context, size * size);
    auto result = DeviceMemory<double>::uninitialized(context, size * size);
    module.matmul(busy, operand, operand, result, {square, square});
    fill(busy, tracked, 2);
    multiply(stream, tracked);
    CHECK(is_square_of(2));
}

} // namespace
} // namespace cubind::test
