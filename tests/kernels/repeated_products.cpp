#include "src/planner.hpp"
#include "support/errors.hpp"

#include <cubind/kernels/module.hpp>
#include <standin/standin.hpp>

#include <random>
#include <thread>

namespace cubind::test {
namespace {

using namespace kernels;
using namespace kernels::detail;

/// A call of `matmul`, drawn from so few that most differ from an earlier one in a single detail.
struct DrawnCall {
    explicit DrawnCall(std::mt19937& random) {
        const auto rarely = [&](auto usual, auto other) { return random() % 12 != 0 ? usual : decltype(usual)(other); };
        const auto buffer = [&](std::uintptr_t start) {
            return Bytes{rarely(start, 1U << 20U) + rarely(0UL, 1UL << random() % 8),
                         rarely(65536UL, 4095 + random() % 3)};
        };
        const auto memory = [](Bytes bytes) {
            return MemoryRef<void>(reinterpret_cast<void*>(bytes.address), bytes.size, nullptr);
        };
        const auto matrix = [&](std::size_t rows, std::size_t columns) {
            return Layout{{rows, columns}, {rarely(columns, 72), 1}, rarely(0UL, rarely(8UL, 1UL << 63U))};
        };
        const std::size_t rows = rarely(32UL, random() % 2);
        types = {rarely(DType::F16, DType::I16), rarely(DType::F16, DType::F32)};
        layout = {matrix(rows, 64), matrix(64, 64)};
        buffers = {buffer(1U << 20U), buffer(2U << 20U), buffer(3U << 20U)};
        options = {.scale = rarely(1.0, 2 + random() % 2),
                   .bias = rarely(decltype(options.bias)(), memory({buffer(4U << 20U).address, rarely(128UL, 0)})),
                   .activation = rarely(Activation::None, Activation::Relu),
                   .accumulate = rarely(false, true),
                   .out_layout = rarely(std::optional<Layout>(), matrix(rows, 64)),
                   .workspace = memory(rarely(Bytes{}, buffer(5U << 20U))),
                   .fast_fp8 = rarely(false, true)};
    }

    /// The plan's numbers, or the error's message.
    template <class Plan>
    [[nodiscard]] std::string outcome(Plan make) const {
        try {
            const auto [plan, choice] = make(types, layout, buffers[0], buffers[1], buffers[2], options);
            const std::array places{plan.lhs, plan.rhs, plan.out, Bytes{plan.fast_fp8 ? 1U : 0U, plan.workspace_bytes}};
            return std::string(reinterpret_cast<const char*>(&places), sizeof places)
                .append(reinterpret_cast<const char*>(&plan.product), sizeof plan.product)
                .append(std::to_string(choice.estimate));
        } catch (const Error& error) {
            return error.what();
        }
    }

    ProductTypes types{};
    ProductLayout layout;
    std::array<Bytes, 3> buffers;
    ProductOptions<> options;
};

TEST_CASE("a remembered plan gives and refuses what a fresh one does, from any thread") {
    constexpr Abilities device{132, 227UL * 1024, 90, true};
    const Planner planner(device);
    const auto remembered = [&](const auto&... call) { return planner.plan(call...); };
    const auto fresh = [&](const auto&... call) {
        const ProductPlan plan = plan_product(call...);
        return PlannedProduct{plan, choose_product(plan, device)};
    };
    const auto count_differences = [&](unsigned seed) {
        std::mt19937 random(seed);
        int differences = 0;
        for (int round = 0; round < 1000; ++round) {
            const DrawnCall call(random);
            differences += call.outcome(remembered) != call.outcome(fresh) ? 1 : 0;
        }
        return differences;
    };
    int in_other_thread = -1;
    std::thread other([&] { in_other_thread = count_differences(1); });
    const int in_this_thread = count_differences(2);
    other.join();
    CHECK(in_this_thread == 0);
    CHECK(in_other_thread == 0);
}

TEST_CASE("a memo makes each value once, until it is full") {
    Memo<std::size_t, 3> memo;
    std::size_t made = 0;
    const auto find = [&](std::size_t key) { return memo.find({&key, 1}, [&] { return ++made; }); };
    CHECK(std::array{find(7), find(8), find(9), find(7), find(9)} == std::array{1UL, 2UL, 3UL, 1UL, 3UL});
    CHECK(std::array{find(10), find(7), find(10)} == std::array{4UL, 5UL, 4UL});
}

TEST_CASE("a repeated product encodes no tensor map, and keeps memory alive only in a graph") {
    standin::reset();
    const Context context = Context::create(0);
    const Module module = Module::create(context);
    const Layout square = Layout::contiguous({256, 256});
    using Halves = DeviceMemory<std::uint16_t>;
    const Halves in = Halves::uninitialized(context, square.count());
    const std::size_t allocations = standin::alive("memory");
    std::optional<Graph> graph = context.create_graph();
    {
        Halves out = Halves::uninitialized(context, square.count());
        const Halves weights = Halves::uninitialized(context, square.count());
        module.matmul(nullptr, DType::F16, in, in, out, {square, square});
        const std::size_t encoded = standin::count("cuTensorMapEncodeTiled");
        module.matmul(nullptr, DType::F16, in, in, out, {square, square});
        CHECK(standin::count("cuTensorMapEncodeTiled") == encoded);
        CHECK(standin::launches().at(0).arguments == standin::launches().at(1).arguments);

        // The map of borrowed memory serves its owner next.
        module.matmul(nullptr, DType::F16, in, weights.span(), out, {square, square});
        module.matmul({*graph, {}}, DType::F16, in, weights, out, {square, square});
        CHECK(standin::count("cuTensorMapEncodeTiled") == encoded + 1);
    }
    CHECK(standin::alive("memory") == allocations + 2);
    graph.reset();
    CHECK(standin::alive("memory") == allocations);
}

} // namespace
} // namespace cubind::test
