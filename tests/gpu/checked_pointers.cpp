// Checks of pointers that come with no range, and of shared memory and alignment.

#include "gpu/overruns_fixture.hpp"

#include <overruns_linked.hpp>

#include <cuda.h>

namespace cubind::test {
namespace {

/// Calls the driver as other code would.
template <class... Arguments>
void call_driver(const Context& context, const char* name, Arguments... arguments) {
    const CurrentContext current(context);
    REQUIRE(reinterpret_cast<int (*)(Arguments...)>(driver_function(name, 12000))(arguments...) == 0);
}

struct Pointers : Overruns {
    DeviceMemory<float*> table = DeviceMemory<float*>::zeroes(context, 1);
    const LaunchConfig warp{1, 32};
    const bool is_stored = GENERATE(false, true);

    /// Reaches the elements from `first` to before `last`, through a parameter or through a stored pointer.
    void launch(const Queue& queue, float* values, int first, int last) {
        if (is_stored) {
            k.raise_stored(queue, warp, table, first, last);
        } else {
            module.raw().function("raise_raw").launch(queue, warp, {values, first, last});
        }
    }

    std::string raise(float* values, int first, int last) {
        table.copy_from_host(std::vector{values});
        launch(stream, values, first, last);
        return report();
    }

    float* foreign(std::size_t count) const {
        float* memory = nullptr;
        call_driver(context, "cuMemAlloc", &memory, count * sizeof(float));
        return memory;
    }
};

TEST_CASE_METHOD(Overruns, "a report names the field of a struct") {
    auto out = DeviceMemory<float>::zeroes(context, 400);
    k.copy_fields(stream, {1, 512}, {400, {pool.data(), out.data()}});
    CHECK(report().empty());
    k.copy_fields(stream, {1, 512}, {512, {pool.data(), out.data()}});
    CHECK(report() == "travels.cuh:15: overruns::copy_fields wrote params.buffers.out[400], and 'params.buffers.out' "
                      "has 400 elements (block 0, thread 400)");
    k.copy_fields(stream, {1, 512}, {101, {out.data() + 300, pool.data()}});
    CHECK_CONTAINS(report(), "read params.buffers.in[100], and 'params.buffers.in' points to element 300 of an "
                             "allocation, which has 400 elements");
    k.copy_spans(stream, {1, 9}, {{pool.data(), 9}, {pool.data() + 1000, 8}});
    CHECK_CONTAINS(report(), "wrote spans.out[8], and 'spans.out' has 8 elements");
    CHECK(to_vector(pool.slice(1007, 2)) == Floats{3, 0});
}

TEST_CASE_METHOD(Overruns, "under ByData a struct's spans are its ranges") {
    Replay replay(stream, {.order = Order::ByData});
    const auto edges = [&](std::size_t second_input) {
        replay.run([&](CaptureScope& scope) {
            k.copy_spans(scope, {1, 8}, {{pool.data(), 8}, {pool.data() + 100, 8}});
            k.copy_spans(scope, {1, 8}, {{pool.data() + second_input, 8}, {pool.data() + 200, 8}});
        });
        CHECK(report().empty());
        return replay.to_dot().find("->") != std::string::npos;
    };
    CHECK_FALSE(edges(0));
    CHECK(edges(100));
    CHECK(to_vector(pool.slice(200, 8)) == Floats(8, 2));
}

TEST_CASE_METHOD(Pointers, "a raw pointer is held to the innermost Bounds, for as long as that lives") {
    float* const start = pool.data();
    {
        const Bounds outer(start + 1000, 1000, "layer");
        const std::array inner{Bounds(start + 1200, 100, "wte"), Bounds(start + 1300, 100, std::string("wpe"))};
        CHECK(raise(start + 1200, 0, 100).empty());
        CHECK_CONTAINS(raise(start + 1200, 0, 101),
                       is_stored ? "read wte[100], and 'wte' has 100 elements"
                                 : "read values[100], and 'values' points to 'wte', which has 100 elements");
        CHECK_CONTAINS(raise(start + 1200, -1, 0), "[-1]");
        CHECK_CONTAINS(raise(start + 1260, 0, 41), "'wte'");
        CHECK(to_vector(pool.slice(1299, 2)) == Floats{3, 0});
        CHECK(raise(start + 1100, 0, 900).empty());
        CHECK_CONTAINS(raise(start + 1100, 0, 901), "'layer'");
        launch(stream, start + 1100, 0, 901);
    }
    CHECK_CONTAINS(report(), "'layer'");
    CHECK(raise(start + 1200, -1200, 1800).empty());
    CHECK_CONTAINS(raise(start + 1200, 0, 1801), "an allocation, which has ");
    CHECK_CONTAINS(raise(nullptr, 0, 1), is_stored ? "through a null pointer" : "'values' has 0 elements");
}

TEST_CASE_METHOD(Pointers, "a Bounds does not apply to a launch that was queued before it") {
    table.copy_from_host(std::vector{pool.data()});
    for (int round = 0; round < 200; ++round) {
        launch(stream, pool.data(), 0, 3000);
        const Bounds later(pool.data(), 10);
        launch(stream, pool.data(), 0, 10);
    }
    CHECK(report().empty());
    CHECK(to_vector(pool.slice(9, 2)) == Floats{400, 200});
}

TEST_CASE_METHOD(Pointers, "a pointer just past its object, or before it, gets no report") {
    // Each ends where the next begins.
    std::vector<DeviceMemory<float>> buffers;
    std::vector<Bounds> parts;
    std::vector<float*> starts;
    for (std::size_t i = 0; i < 4; ++i) {
        starts.push_back(buffers.emplace_back(DeviceMemory<float>::zeroes(context, 640)).data());
        starts.push_back(foreign(640));
        parts.emplace_back(starts.emplace_back(pool.data() + 640 * i), 640);
    }
    for (float* start : starts) {
        CHECK(raise(start + 640, -640, 0).empty());
        CHECK(raise(start - 1, 1, 641).empty());
        if (!is_stored) { // As 32 by 20, and as 8 by 4 by 20.
            CHECK(raise(start - 33, 33, 673).empty());
            CHECK(raise(start - 41, 41, 681).empty());
        }
        CHECK_FALSE(raise(start, 0, 641).empty());
    }
    for (const DeviceMemory<float>& structs : buffers) { // As 32 of 80 bytes each.
        CHECK(raise(const_cast<float*>(structs.data()) - 20, 20, 660).empty());
    }
    for (std::size_t i = 1; i < starts.size(); i += 3) {
        call_driver(context, "cuMemFree", starts[i]);
    }
}

TEST_CASE_METHOD(Pointers, "memory that other code allocates at the end of a buffer is not held to that buffer") {
    // Small allocations lie side by side once the gaps that earlier ones left are filled.
    int adjacent = 0;
    std::vector<DeviceMemory<float>> buffers;
    std::vector<float*> others;
    while (adjacent < 3 && buffers.size() < 200) {
        float* const end = buffers.emplace_back(DeviceMemory<float>::zeroes(context, 128)).data() + 128;
        CHECK(raise(end, -128, 0).empty());
        const GraphExec exec =
            stream.capture_executable([&](CaptureScope& scope) { k.raise_stored(scope, warp, table, 0, 128); });
        float* const other = others.emplace_back(foreign(128));
        adjacent += other == end ? 1 : 0;
        table.copy_from_host(std::vector{other});
        exec.launch(stream);
        CHECK(report().empty());
        CHECK(raise(other, 0, 128).empty());
    }
    CHECK(adjacent == 3);
    for (float* other : others) {
        call_driver(context, "cuMemFree", other);
    }
}

TEST_CASE_METHOD(Pointers, "a raw pointer is held to its allocation, whoever made that and of whatever kind") {
    const auto check_held = [&](float* memory, int count) {
        CHECK(raise(memory, 0, count).empty());
        CHECK_FALSE(raise(memory, count, count + 1).empty());
    };
    // The second takes the place of the first.
    for (const int count : {100, 120, 1'000'000}) {
        float* const memory = foreign(static_cast<std::size_t>(count));
        check_held(memory, count);
        call_driver(context, "cuMemFree", memory);
    }
    check_held(ManagedMemory<float>::zeroes(context, 100).data(), 100);
    check_held(PinnedMemory<float>::zeroes(context, 100).data(), 100);
}

TEST_CASE_METHOD(Pointers, "one array may lie in several reservations of virtual memory") {
    constexpr std::size_t page = 2 << 20;
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start = 0;
    call_driver(context, "cuMemAddressReserve", &start, 2 * page, page, CUdeviceptr{0}, 0ULL);
    call_driver(context, "cuMemAddressFree", start, 2 * page);
    for (const CUdeviceptr wanted : {start, start + page}) {
        CUdeviceptr given = 0;
        CUmemGenericAllocationHandle handle = 0;
        call_driver(context, "cuMemAddressReserve", &given, page, page, wanted, 0ULL);
        REQUIRE(given == wanted);
        call_driver(context, "cuMemCreate", &handle, page, &properties, 0ULL);
        call_driver(context, "cuMemMap", given, page, std::size_t{0}, handle, 0ULL);
        call_driver(context, "cuMemSetAccess", given, page, &access, std::size_t{1});
        call_driver(context, "cuMemRelease", handle);
    }
    constexpr int middle = page / sizeof(float);
    CHECK(raise(reinterpret_cast<float*>(start), middle - 100, middle + 100).empty());
    for (const CUdeviceptr given : {start, start + page}) {
        call_driver(context, "cuMemUnmap", given, page);
        call_driver(context, "cuMemAddressFree", given, page);
    }
}

TEST_CASE_METHOD(Overruns, "a graph checks stored pointers, and forgets the memory that goes after it was built") {
    auto table = DeviceMemory<float*>::zeroes(context, 1);
    std::optional small = DeviceMemory<float>::zeroes(context, 100);
    float* other = nullptr;
    call_driver(context, "cuMemAlloc", &other, 100 * sizeof(float));
    std::optional<Bounds> part(std::in_place, pool.data(), 100);
    const GraphExec exec =
        stream.capture_executable([&](CaptureScope& scope) { k.raise_stored(scope, {1, 32}, table, 0, 120); });
    const auto run_on = [&](float* values) {
        table.copy_from_host(std::vector{values});
        exec.launch(stream);
        return report();
    };
    CHECK_CONTAINS(run_on(small->data()), "read byte 400 of an allocation, which has 400 bytes");
    CHECK_CONTAINS(run_on(pool.data()), "read byte 400 of a Bounds");
    small.reset();
    part.reset();
    call_driver(context, "cuMemFree", other);
    auto larger = DeviceMemory<float>::zeroes(context, 120);
    call_driver(context, "cuMemAlloc", &other, 120 * sizeof(float));
    for (float* values : {larger.data(), pool.data(), other}) {
        CHECK(run_on(values).empty());
    }
    CHECK(larger.to_vector() == Floats(120, 1));
    call_driver(context, "cuMemFree", other);
}

TEST_CASE_METHOD(Overruns, "pointers to the heap, the stack, shared memory and variables get no report") {
    auto stored = DeviceMemory<const int*>::zeroes(context, 5);
    k.sum_everywhere(stream, one, stored, ints);
    CHECK(report().empty());
    CHECK(ints.to_vector()[0] == 4 * 4 + 10);
}

TEST_CASE_METHOD(Overruns, "of two loaded numbers that make an address, the pointer is found as the kernel runs") {
    auto bytes = DeviceMemory<char>::zeroes(context, 100);
    const auto table = DeviceMemory<char*>::from(context, {bytes.data()});
    const auto offsets = DeviceMemory<long long>::from(context, {0, 99, 100});
    k.mark_byte(stream, one, table, offsets.slice(0, 1));
    k.mark_byte(stream, one, table, offsets.slice(1, 1));
    CHECK(report().empty());
    k.mark_byte(stream, one, table, offsets.slice(2, 1));
    CHECK_CONTAINS(report(), "wrote byte 100 of an allocation");
}

TEST_CASE_METHOD(Overruns, "the difference of two numbers is an offset, unless they are addresses") {
    auto bytes = DeviceMemory<char>::zeroes(context, 100);
    k.mark_moved(stream, one, bytes.slice(0, 10), 25, 15);
    CHECK_CONTAINS(report(), "wrote bytes[10]");
    const auto start = reinterpret_cast<long long>(bytes.data());
    k.mark_moved(stream, one, bytes.slice(0, 10), start + 50, start);
    CHECK(report().empty());
    CHECK(bytes.to_vector()[50] == 1);
}

TEST_CASE_METHOD(Overruns, "a function of another source is checked") {
    const auto linked = overruns_linked::Kernels::create(context);
    auto out = DeviceMemory<float>::zeroes(context, 100);
    linked.across_sources(stream, {1, 1024}, out, 100);
    CHECK(report().empty());
    CHECK(out.to_vector().back() == 2);
    linked.across_sources(stream, one, out, 101);
    CHECK_CONTAINS(report(), "overruns_callee.cu:3: overruns_linked::across_sources wrote byte 400 of an allocation");
}

TEST_CASE_METHOD(Overruns, "shared memory out of range is reported, and the context lives on") {
    const auto run = [&](std::size_t shared_bytes, int written, int read) {
        k.in_shared(stream, {1, 1, shared_bytes}, written, read, ints);
        return report();
    };
    CHECK(run(256, 63, 60).empty());
    CHECK_CONTAINS(run(512, 64, 0), "wrote byte 256 of the shared array 'fixed', which has 256 bytes");
    CHECK_CONTAINS(run(128, 32, 0), "wrote byte 128 of the shared array 'dynamic', which has 128 bytes");
    CHECK_CONTAINS(run(256, 0, 61), "read byte 256 of the shared array 'fixed'");
    CHECK_CONTAINS(run(256, 0, -1), "read byte -4 of the shared array 'fixed'");
    CHECK_CONTAINS(run(256, 1 << 20, 1 << 20), "wrote byte 4194304 of the shared array 'fixed'");
    k.anywhere_in_shared(stream, {1, 1, 256}, 100'000);
    CHECK_CONTAINS(report(), "wrote byte 100000 of shared memory, which is more than the block has");
}

TEST_CASE_METHOD(Overruns, "a misaligned access is reported, and the context lives on") {
    const auto bytes = pool.slice(0, 3000).as<char>();
    const auto table = DeviceMemory<char*>::from(context, {bytes.data()});
    const auto run = [&](std::size_t start, int offset, int stored_offset, int shared_offset) {
        k.at_byte(stream, one, bytes.slice(start, 100), table, offset, stored_offset, shared_offset);
        return report();
    };
    CHECK(run(1, 3, 4, 8).empty());
    CHECK_CONTAINS(run(0, 6, 0, 0), "wrote bytes[6], at an address that is not a multiple of 4");
    CHECK_CONTAINS(run(0, 0, 2, 0), "wrote byte 2 of an allocation, at an address that is not a multiple of 4");
    CHECK_CONTAINS(run(0, 0, 0, 4), "byte 4 of the shared array 'staged', at an address that is not a multiple of 8");
    k.wide(stream, one, bytes.slice(4, 64), 1, ints.slice(0, 4).as<int4>());
    CHECK_CONTAINS(report(), "read bytes[16], at an address that is not a multiple of 16");
}

TEST_CASE_METHOD(Overruns, "a warp's loads of matrices are checked") {
    const auto run = [&](int row, std::size_t halves) {
        k.matrices(stream, {1, 32}, row, pool.slice(0, 3000).as<unsigned short>().slice(0, halves), 32,
                   ints.slice(0, 32).as<unsigned>());
        return report();
    };
    CHECK(run(0, 15 * 32 + 16).empty());
    CHECK(ints.to_vector()[0] == 2);
    CHECK_CONTAINS(run(1, 512), "read byte 256 of the shared array 'rows'");
    CHECK_CONTAINS(run(0, 15 * 32 + 15), "read halves[495]");
}

} // namespace
} // namespace cubind::test
