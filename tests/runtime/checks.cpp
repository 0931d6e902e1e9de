#include "common/check/layout.hpp"
#include "runtime/fixture.hpp"

#include <cubind/bounds.hpp>

namespace cubind::test {
namespace {

using checking::Limits;
using checking::Piece;

/// A checked module of one kernel, for which the tests make the reports.
struct CheckedDevice : OneDevice {
    static constexpr std::string_view code = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry move(.param .u64 a, .param .u64 b) { ret; }
.visible .entry cubind_checked_move(.param .u64 a, .param .u64 b, .param .align 8 .b8 cubind_checks[104]) { ret; }
)";
    static constexpr std::array parameters{bindings::parameter<const int*>("from", "const int*"),
                                           bindings::parameter<int*>("to", "int*")};
    static constexpr KernelInfo info{"move", parameters, "90"};
    static constexpr bindings::Interface interface{"ops", {&info, 1}, {}};

    struct Hidden {
        checking::Report* report;
        const checking::TableHeader* table;
        std::uint64_t stamp;
        std::array<Limits, 2> limits;
    };

    [[nodiscard]] static bindings::Module load(const Context& on, const std::string& plan) {
        const std::string symbols = "move\n" + plan;
        const bindings::Image image{bindings::ImageKind::Ptx, "90", code.data(), code.size(), plan.c_str(),
                                    symbols.c_str()};
        return {on, interface, {&image, 1}, {}};
    }

    /// Both bounds are for writes, of 8 bytes to 'to' and of 4 to 'from'.
    [[nodiscard]] static bindings::Module load(const Context& on, char compared = '0') {
        return load(on, std::string("checks 2\nkernel move cubind_checked_move 1\nbound 8 1 4 1 0 ") + compared +
                            "\nbound 4 1 1 0 0 " + compared + "\nsite 0 wrote 4 my ops.cu:14\nsite 1 updated 4 \n");
    }

    [[nodiscard]] Hidden launch(const bindings::Module& checked, bindings::Arguments arguments) const {
        checked.submit(0, stream, config, arguments);
        return last_work().argument<Hidden>(2);
    }

    static void report(const Hidden& hidden, std::uint32_t site, std::uint32_t bound, std::int64_t offset) {
        const Limits& limits = hidden.limits.at(bound);
        hidden.report->site = site;
        hidden.report->rank = 0;
        hidden.report->access = {0,           offset, limits.extent, limits.flags,  {3, 0, 0},
                                 {232, 1, 0}, bound,  limits.start,  limits.pointer};
        hidden.report->version += 2;
    }

    const MemoryRef<const int> source = buffer;
    const MemoryRef<int> target = buffer;
};

TEST_CASE_METHOD(CheckedDevice, "a checked launch passes its instrumented copy the range of each argument") {
    const bindings::Module checked = load(context);
    const auto count_for = [&](const detail::Argument& to) { return launch(checked, {source, to}).limits[0].count; };
    const Hidden hidden = launch(checked, {source, buffer.slice(1, 3)});
    CHECK(last_work().kernel == "cubind_checked_move");
    CHECK(hidden.limits[0].start == buffer.slice(1, 3).address());
    CHECK(hidden.limits[0].count == 5);
    CHECK(hidden.limits[1].count == 0);
    CHECK(count_for(buffer.slice(0, 1)) == 0);
    CHECK(count_for(buffer.slice(0, 4).as<char>().slice(2, 12)) == 0);
    CHECK(checked.raw().kernels().size() == 1);
    CHECK(checked.raw().function("move").info().parameters.size() == 2);

    const bindings::Module comparing = load(context, '1');
    CHECK(launch(comparing, {source, buffer.slice(0, 2)}).limits[1].count == 13);
    CHECK(launch(comparing, {source, buffer.slice(1, 2)}).limits[1].count == 0);
    const bindings::Module equating = load(context, '2');
    const Limits beside = launch(equating, {source.slice(0, 2), buffer.slice(2, 2)}).limits[0];
    CHECK((beside.start == source.address() && beside.extent == 16));
    CHECK(launch(equating, {source.slice(0, 1), buffer.slice(2, 2)}).limits[1].count == 0);
    report(launch(equating, {source.slice(0, 2), buffer.slice(2, 2)}), 0, 0, 16);
    CHECK_ERROR(stream.synchronize(), OutOfBounds, "wrote to[2], and 'to' has 2 elements");

    const bindings::Module one_sided =
        load(context, "checks 2\nkernel move cubind_checked_move 1\nbound 8 1 4 1 0 2\nbound 4 1 1 0 0 0\n");
    CHECK(launch(one_sided, {source.slice(0, 2), buffer.slice(2, 2)}).limits[0].extent == 8);
    CHECK(launch(comparing, {source, buffer.slice(4, 0)}).limits[0].start <= source.address());
    CHECK(launch(comparing, {source.slice(0, 3), buffer.slice(4, 0)}).limits[0].count == 0);
}

/// A pool of 1000 elements, and where its parts and pointers are by their indices.
struct CheckedPool : CheckedDevice {
    using Range = std::pair<std::int64_t, std::int64_t>;

    [[nodiscard]] Range indices(std::uint64_t address, std::uint64_t size) const {
        const auto first = static_cast<std::int64_t>(address - MemoryRef<const int>(pool).address()) / 4;
        return size == checking::any_size ? Range{} : Range{first, first + static_cast<std::int64_t>(size / 4)};
    }

    [[nodiscard]] Range as_parameter(int index) const {
        const Limits limits = launch(checked, {source, start + index}).limits[0];
        return indices(limits.start, limits.extent);
    }

    /// As the device reads the table for that launch. The host can do so only on the stand-in.
    [[nodiscard]] Range as_stored(const Hidden& hidden, int index) const {
        const auto pointer = reinterpret_cast<std::uint64_t>(start + index);
        const checking::TableHeader& header = *hidden.table;
        const std::span rows(reinterpret_cast<const Piece*>(&header + 1), 2 * header.half / sizeof(Piece));
        const Piece& row = *(std::ranges::upper_bound(rows, pointer, {}, &Piece::first) - 1);
        const auto* shortcuts = reinterpret_cast<const checking::Shortcut*>(&header);
        for (const checking::Shortcut& each :
             {shortcuts[checking::TableHeader::cells_at / sizeof(Piece) + header.cell_of(pointer)],
              shortcuts[checking::TableHeader::starts_at / sizeof(Piece) + header.hash_of(pointer)]}) {
            CHECK((pointer - each.first >= each.count ||
                   std::tie(each.since, each.start, each.size) == std::tie(row.since, row.start, row.size)));
        }
        return row.since <= (hidden.stamp & ~Piece::foreign) ? indices(row.start, row.size) : Range{};
    }

    const bindings::Module checked = load(context);
    DeviceMemory<int> pool = DeviceMemory<int>::zeroes(context, 1000);
    int* start = pool.data();
};

TEST_CASE_METHOD(CheckedPool, "a raw pointer is held to its innermost object, and to a neighbour that it may be of",
                 only_standin) {
    std::vector<Bounds> parts;
    for (const auto& [first, count] : {std::pair{100, 600U}, {200, 100}, {300, 200}, {500, 150}}) {
        parts.emplace_back(start + first, count);
    }
    const auto [index, expected] = GENERATE(table<int, Range>({
        {50, {0, 1000}},
        {150, {100, 700}},
        {200, {200, 300}},
        {250, {200, 300}},
        {499, {300, 650}}, // It may count from 1.
        {300, {200, 500}}, // It may be the end.
        {301, {300, 500}},
        {700, {0, 1000}},
    }));
    CAPTURE(index);
    CHECK(as_parameter(index) == expected);
    CHECK(as_stored(launch(checked, {source, target}), index) == expected);
}

TEST_CASE_METHOD(CheckedPool, "a parameter may be before an array of two or three dimensions that counts from 1") {
    const std::array parts{Bounds(start, 300), Bounds(start + 300, 10 * 5 * 7)};
    CHECK(as_parameter(300 - (1 + 10)) == Range{0, 650});
    CHECK(as_parameter(300 - (1 + 10 + 10 * 5)) == Range{0, 650});
    CHECK(as_parameter(300 - 100) == Range{0, 300});
}

TEST_CASE_METHOD(CheckedPool, "a launch trusts only the rows of the table that have held since it was queued",
                 only_standin) {
    const Bounds lasting(start + 500, 100);
    const Hidden earlier = launch(checked, {source, target});
    Bounds part(start + 100, 100, "part");
    const Hidden later = launch(checked, {source, target});
    CHECK(as_stored(earlier, 550) == Range{500, 600});
    CHECK(as_stored(earlier, 150) == Range{});
    CHECK(as_stored(later, 150) == Range{100, 200});

    // A graph may run with no launch before it to bring the table up to date.
    const GraphExec exec =
        stream.capture_executable([&](CaptureScope& scope) { checked.submit(0, scope, config, {source, target}); });
    part = {};
    CHECK(as_stored(later, 150) == Range{});
    CHECK(as_stored(later, 550) == Range{500, 600});
}

TEST_CASE_METHOD(CheckedPool, "a stored pointer beside an object may be of memory that cubind has not seen",
                 only_standin) {
    const Hidden hidden = launch(checked, {source, target});
    CHECK(as_stored(hidden, 0) == Range{0, 1000});
    CHECK(as_stored(hidden, 1000) == Range{});
    CHECK(as_stored(hidden, -1) == Range{});
}

TEST_CASE_METHOD(CheckedPool, "a graph forgets every row from which a pointer may be meant for a new object",
                 only_standin) {
    const std::array parts{Bounds(start + 100, 99), Bounds(start + 199, 1), Bounds(start + 600, 10)};
    const Hidden hidden = launch(checked, {source, target});
    const GraphExec exec =
        stream.capture_executable([&](CaptureScope& scope) { checked.submit(0, scope, config, {source, target}); });
    const Bounds later(reinterpret_cast<std::array<int, 20>*>(start + 200), 2);
    CHECK(as_stored(hidden, 180) == Range{});
    CHECK(as_stored(hidden, 605) == Range{600, 610});
}

TEST_CASE_METHOD(CheckedPool, "a graph forgets a Bounds that a host function drops", only_standin) {
    Bounds part(start + 100, 100);
    const Hidden hidden = launch(checked, {source, target});
    const GraphExec exec =
        stream.capture_executable([&](CaptureScope& scope) { checked.submit(0, scope, config, {source, target}); });
    call_on_host(stream, [&] { part = Bounds(start + 300, 100); });
    stream.synchronize();
    CHECK(as_stored(hidden, 150) == Range{});
    CHECK(as_parameter(150) == Range{0, 1000});
}

TEST_CASE_METHOD(CheckedPool, "a report names the Bounds that a pointer was held to, though that is gone") {
    const auto check_report = [&](int index, std::int64_t offset, const char* text) {
        {
            const Bounds part(start + 100, 100, "wte");
            report(launch(checked, {source, start + index}), 0, 0, offset);
        }
        CHECK_ERROR(stream.synchronize(), OutOfBounds, text);
    };
    check_report(100, 400, "wrote to[100], and 'to' points to 'wte', which has 100 elements");
    check_report(160, -4, "wrote to[-61], and 'to' points to element 60 of 'wte', which has 100 elements");
    check_report(600, 4000, "wrote to[400], and 'to' points to element 600 of an allocation, which has 1000 elements");
    check_report(100, 6, "wrote to[1], at an address that is not a multiple of 4");
}

TEST_CASE_METHOD(CheckedDevice, "a report is thrown once, by the next wait after it is whole") {
    const Hidden hidden = launch(load(context), {source, buffer.slice(1, 3)});
    report(hidden, 0, 0, 8);
    CHECK(std::string(error_of([&] { stream.synchronize(); }).what()) ==
          "my ops.cu:14: ops::move wrote to[3], and 'to' has 3 elements (block 3, thread (232, 1))");
    CHECK(hidden.report->rank == checking::Report::no_rank);
    CHECK_NOTHROW(stream.synchronize());

    report(hidden, 0, 0, -1);
    CHECK_ERROR(buffer.to_vector(), OutOfBounds, "to[-1]");
    report(hidden, 1, 1, 4);
    --hidden.report->version;
    CHECK_NOTHROW(context.synchronize());
    ++hidden.report->version;
    CHECK_ERROR(context.synchronize(), OutOfBounds, "ops::move updated from[1], and 'from' is const");
}

TEST_CASE_METHOD(CheckedDevice, "a report outlives its module") {
    {
        const Context other = Context::create(0, {.tier_limit = 90});
        report(launch(load(other), {source, target}), 0, 0, 16);
    }
    CHECK_ERROR(stream.synchronize(), OutOfBounds, "to[4]");
}

TEST_CASE_METHOD(CheckedDevice, "checks of the first format get their own layout, and their reports are read") {
    // Three bounds of that format are as large as the copy's parameter.
    const bindings::Module old =
        load(context, "checks 1\nkernel 0 cubind_checked_move\nbound 8 1 4 parameter 1 0\nbound 4 0 4 parameter 0 0\n"
                      "bound 4 1 4 variable 32 table\nsite read \nsite wrote ops.cu:3\n");
    old.submit(0, stream, config, {buffer.data(), buffer.slice(1, 3)});
    const auto words = last_work().argument<std::array<std::uint64_t, 13>>(2);
    CHECK(words[1] == buffer.slice(1, 3).address());
    CHECK(words[2] == 5);
    CHECK(words[6] > std::uint64_t{1} << 62U);
    CHECK(words[10] == 29);
    auto* report = reinterpret_cast<checking::Report*>(words[0]);
    for (const auto& [bound, text] : {std::pair{0U, "ops.cu:3: ops::move wrote to[8], and 'to' has 8 elements"},
                                      {2, "wrote table[8], and 'table' has 8 elements"}}) {
        report->site = 1024 + bound;
        report->access = {.offset = 32, .extent = 32};
        report->version += 2;
        CHECK_ERROR(stream.synchronize(), OutOfBounds, text);
    }
}

TEST_CASE_METHOD(CheckedDevice, "checks of another format or of other kernels are refused") {
    for (const char* plan : {"checks 3\n", "checks 1\nkernel 1 copy\n", "checks 1\nsite read a.cu:1\n",
                             "checks 2\nbound 4 0 4 0 0 0\n", "checks 2\nkernel move copy 0\nbound 4 0 4 2 0 0\n"}) {
        CHECK_ERROR(load(context, plan), LoadFailed, "cannot read its checks");
    }
}

} // namespace
} // namespace cubind::test
