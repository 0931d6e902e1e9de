#include "kernels/shapes.hpp"
#include "src/choice.hpp"
#include "support/errors.hpp"

#include <random>
#include <set>

namespace cubind::test {
namespace {

using namespace kernels;
using namespace kernels::detail;

constexpr Abilities hopper{132, 227UL * 1024, 90, true};
constexpr Abilities turing{40, 64UL * 1024, 75, false};

/// The `index`th of some buffers that are far apart.
Bytes roomy(std::size_t index) {
    return {index << 50, 1UL << 49};
}

MemoryRef<void> memory_at(Bytes bytes) {
    return {reinterpret_cast<void*>(bytes.address), bytes.size, nullptr};
}

ProductPlan plan_of(DType dtype, const ProductLayout& layout, const ProductOptions<>& options = {}) {
    return plan_product({dtype}, layout, roomy(1), roomy(2), roomy(3), options);
}

ProductLayout packed(const Axes& lhs, const Axes& rhs) {
    return {Layout::contiguous(lhs), Layout::contiguous(rhs)};
}

Path path_of(DType dtype, const ProductLayout& layout, const Abilities& device = hopper) {
    return choose_product(plan_of(dtype, layout), device).path;
}

TEST_CASE("a fill must stay inside its buffer") {
    const Layout layout{{2, 3}, {6, 2}, 1};
    CHECK(plan_fill(DType::F32, layout, {256, 48}).reach.count == 11);
    check_error(ErrorCode::OutOfBounds, {"const_set", "[2, 3]", "[6, 2]", "index 11", "11 elements of f32"},
                [&] { return plan_fill(DType::F32, layout, {256, 44}); });
    check_error(ErrorCode::OutOfBounds, {"0 elements"}, [] { return plan_fill(DType::U8, {}, {}); });
    check_error(ErrorCode::DimensionOverflow, {}, [] { return plan_fill(DType::U8, {{3}, {1UL << 63}}, roomy(1)); });
    check_error(ErrorCode::DimensionOverflow, {}, [] { return plan_fill(DType::U8, {{2}, {1}, SIZE_MAX}, roomy(1)); });
    check_error(ErrorCode::InvalidArgument, {"one stride"}, [] { return plan_fill(DType::U8, {{2}, {}}, roomy(1)); });
    check_error(ErrorCode::InvalidArgument, {"f32", "4 bytes"}, [] { return plan_fill(DType::F32, {}, {258, 8}); });
    CHECK(fill_config(plan_fill(DType::F32, {{4, 0}, {9, 9}, 99}, {}), 4).grid.x == 0);
}

TEST_CASE("a fill is contiguous whenever its elements are") {
    const auto plan = [](const Layout& layout) { return plan_fill(DType::U8, layout, roomy(1)); };
    CHECK(plan(Layout::contiguous({3, 4, 5}, 7).transposed()).is_contiguous());
    CHECK(plan({{1000, 1, 6}, {0, 77, 1}}).is_contiguous());
    CHECK(plan({{1000, 1, 6}, {0, 77, 1}}).elements.count == 6);
    CHECK(!plan({{3, 4}, {5, 1}}).is_contiguous());
    CHECK(plan({{2, 3}, {6, 2}}).elements.rank == 1);

    const Dim3 grid = fill_config(plan({{(1UL << 40) + 1}, {2}}), 1).grid;
    CHECK(grid.x < 1U << 31);
    CHECK(std::size_t{grid.x} * grid.y > 1UL << 32);
    check_error(ErrorCode::DimensionOverflow, {"grid"},
                [&] { return fill_config(plan({{1UL << 30, 1UL << 30}, {1, 1}}), 1); });
}

TEST_CASE("a product must stay inside its buffers and off its operands") {
    const ProductLayout layout = packed({2, 3}, {3, 2});
    const auto refused = [&](ErrorCode code, const std::string& part, Bytes lhs, Bytes rhs, Bytes out) {
        check_error(code, {part}, [&] { return plan_product({DType::U8}, layout, lhs, rhs, out); });
    };
    CHECK(plan_product({DType::U8}, layout, {100, 6}, {110, 6}, {106, 4}).results() == 4);
    refused(ErrorCode::OutOfBounds, "lhs", {100, 5}, {110, 6}, {106, 4});
    refused(ErrorCode::OutOfBounds, "rhs", {100, 6}, {110, 5}, {106, 4});
    refused(ErrorCode::OutOfBounds, "result", {100, 6}, {110, 6}, {106, 3});
    refused(ErrorCode::Unsupported, "overlaps its lhs", {100, 6}, {110, 6}, {105, 4});
    refused(ErrorCode::Unsupported, "overlaps its rhs", {100, 6}, {110, 6}, {107, 4});
    check_error(ErrorCode::Unsupported, {"bool"}, [&] { return plan_of(DType::Bool, layout); });
}

TEST_CASE("options that do not suit a product are refused") {
    const ProductLayout layout = packed({2, 3}, {3, 4});
    const auto refused = [&](ErrorCode code, const std::string& part, const ProductOptions<>& options,
                             ProductTypes types = {DType::F32}) {
        check_error(code, {part}, [&] { return plan_product(types, layout, roomy(1), roomy(2), roomy(3), options); });
    };
    refused(ErrorCode::Unsupported, "f16 cannot have a result of bf16", {}, {DType::F16, DType::BF16});
    refused(ErrorCode::Unsupported, "f64 cannot have a result of f32", {}, {DType::F64, DType::F32});
    refused(ErrorCode::Unsupported, "i8 takes no scale", {.scale = 2}, {DType::I8});
    refused(ErrorCode::Unsupported, "u32 takes no scale or activation", {.activation = Activation::Relu}, {DType::U32});

    refused(ErrorCode::InvalidArgument, "3 elements of f32", {.bias = memory_at({256, 12})});
    refused(ErrorCode::InvalidArgument, "2 elements of f32", {.bias = memory_at({256, 8})}, {DType::F16, DType::F32});
    refused(ErrorCode::InvalidArgument, "each of 4 columns", {.bias = memory_at({})});
    refused(ErrorCode::InvalidArgument, "bias cannot hold f32", {.bias = memory_at({258, 16})});
    refused(ErrorCode::Unsupported, "result overlaps its bias", {.bias = memory_at({roomy(3).address + 28, 16})});

    refused(ErrorCode::InvalidArgument, "[4, 2]", {.out_layout = Layout::contiguous({4, 2})});
    refused(ErrorCode::InvalidArgument, "one stride", {.out_layout = Layout{{2, 4}, {1}}});
    refused(ErrorCode::OutOfBounds, "result", {.out_layout = Layout::contiguous({2, 4}, 1UL << 47)});
    for (const Axes& strides : {Axes{3, 1}, Axes{0, 1}, Axes{1, 1}}) {
        refused(ErrorCode::Unsupported, "its own element", {.out_layout = Layout{{2, 4}, strides}});
    }

    refused(ErrorCode::InvalidArgument, "16 bytes", {.workspace = memory_at({264, 64})});
    refused(ErrorCode::Unsupported, "workspace overlaps its rhs", {.workspace = memory_at(roomy(2))});
    refused(ErrorCode::Unsupported, "workspace overlaps its result", {.workspace = memory_at(roomy(3))});
}

TEST_CASE("results move several at a time only where all of them and the bias are aligned") {
    const auto run_of = [](const ProductOptions<>& options) {
        return plan_of(DType::F16, packed({2, 3, 5}, {2, 5, 16}), options).product.out.run;
    };
    CHECK(run_of({}) == 16);
    CHECK(run_of({.bias = memory_at({264, 32})}) == 4);
    CHECK(run_of({.out_layout = Layout{{2, 3, 16}, {64, 20, 1}}}) == 4);
    CHECK(run_of({.out_layout = Layout{{2, 3, 16}, {49, 16, 1}}}) == 1);
    CHECK(run_of({.out_layout = Layout{{2, 3, 16}, {96, 32, 2}}}) == 1);
    CHECK(run_of({.out_layout = Layout::contiguous({2, 3, 16}, 2)}) == 1);
}

TEST_CASE("batch axes are merged where they can be") {
    const Product merged = plan_of(DType::F32, packed({2, 1, 3, 4, 5}, {2, 1, 3, 5, 6})).product;
    CHECK(merged.rank == 1);
    CHECK(merged.batches == 6);
    const Product tall = plan_of(DType::F32, packed({7, 3, 1, 5}, {5, 6})).product;
    CHECK(tall.m == 21);
    CHECK(tall.batches == 1);
    CHECK(plan_of(DType::F32, packed({2, 1, 4, 5}, {3, 5, 6})).product.rank == 2);
    CHECK(plan_of(DType::F32, packed({7, 3, 5}, {5, 6}), {.out_layout = Layout{{7, 3, 6}, {6, 42, 1}}}).product.m == 3);
}

TEST_CASE("the shapes of the GPU tests reach every path in every orientation") {
    const bool lhs_transposed = GENERATE(false, true);
    const bool rhs_transposed = GENERATE(false, true);
    std::set<Path> alone;
    std::set<Path> in_clusters;
    std::set<Path> with_workspace;
    std::set<std::pair<unsigned, unsigned>> cut;
    for (const PathShape& shape : {short_shape, tiny_shape, middling_shape, large_shape, PathShape{1, 40, 4200}}) {
        for (const auto& [dtype, skew] : {std::pair(DType::F32, 0U),
                                          {DType::F64, 0U},
                                          {DType::F16, 0U},
                                          {DType::F16, 1U},
                                          {DType::F8E4M3, 0U},
                                          {DType::I32, 0U}}) {
            const ProductPlan plan = plan_of(dtype, shape.layout(lhs_transposed && shape.m > 1, rhs_transposed, skew),
                                             {.workspace = memory_at({256, 4 << 20})});
            for (const Choice& choice : all_choices(plan, hopper)) {
                (choice.splits == 1 ? alone : (choice.uses_workspace() ? with_workspace : in_clusters))
                    .insert(choice.path);
                if (choice.tiling.pieces.value > 1) {
                    cut.emplace(choice.tiling.columns, choice.tiling.peers);
                }
            }
        }
    }
    std::set paths{Path::Direct1,  Path::Direct4,  Path::General,   Path::F32Tiny,
                   Path::F32Short, Path::F32Small, Path::F32Medium, Path::F64Small,
                   Path::F64Large, Path::Mma128,   Path::Hopper,    Path::HopperWidening};
    CHECK(in_clusters == paths);
    CHECK(with_workspace == paths);
    paths.insert({Path::Thin, Path::F32Large, Path::Mma256});
    CHECK(alone == paths);
    CHECK(cut.contains({256, 2}));
    CHECK(cut.contains({256, 1}));
}

TEST_CASE("a path is taken only by the layouts and devices that it can serve") {
    const ProductLayout square = packed({4096, 4096}, {4096, 4096});
    CHECK(choose_product(plan_of(DType::F16, square), hopper).config.cluster == Dim3{2});
    CHECK(path_of(DType::F8E5M2, square) == Path::HopperWidening);
    CHECK(path_of(DType::F8E4M3, {square.lhs, square.rhs.transposed()}) == Path::HopperWidening);
    for (const ProductLayout& layout : {square, {square.lhs, square.rhs.transposed()}}) {
        const Choice fast = choose_product(plan_of(DType::F8E4M3, layout, {.fast_fp8 = true}), hopper);
        CHECK(fast.path == (layout == square ? Path::HopperWidening : Path::Hopper));
    }
    CHECK(path_of(DType::I8, square) == Path::HopperWidening);
    CHECK(path_of(DType::I8, {square.lhs, square.rhs.transposed()}) == Path::Hopper);
    CHECK(path_of(DType::I8, {Layout::contiguous({4096, 4096}, 8), square.rhs}) == Path::General);
    CHECK(path_of(DType::F64, square, turing) == Path::General);
    CHECK(path_of(DType::F16, square, turing) == Path::Mma256);
    CHECK(path_of(DType::BF16, square, turing) == Path::General);
    CHECK(path_of(DType::F32, square, turing) == Path::F32Medium);
    CHECK(path_of(DType::F16, {Layout::contiguous({4096, 4096}, 4), square.rhs}) == Path::Mma256);
    CHECK(path_of(DType::F16, {{{4096, 4096}, {0, 1}}, square.rhs}) == Path::Mma256);
    CHECK(path_of(DType::F16, packed({2, 1, 512, 512}, {2, 1, 2, 512, 512})) == Path::Mma128);
    CHECK(path_of(DType::F32, {{{4096, 4096}, {1UL << 24, 1}}, square.rhs}) == Path::General);
    CHECK(path_of(DType::F16, packed({512, 1UL << 31}, {1UL << 31, 512})) == Path::General);
}

TEST_CASE("thin and tiny and empty products have paths of their own") {
    CHECK(path_of(DType::F16, packed({1, 4096}, {4096, 4096}), turing) == Path::Thin);
    CHECK(path_of(DType::F16, packed({1, 4095}, {4095, 4095})) == Path::Direct1);
    CHECK(path_of(DType::I8, packed({4096, 4096}, {4096, 3})) == Path::Direct4);
    CHECK(path_of(DType::F32, packed({70000, 4, 65}, {70000, 65, 4})) == Path::Direct4);
    CHECK(path_of(DType::F16, packed({512, 0}, {0, 512})) <= Path::Direct4);
    CHECK(choose_product(plan_of(DType::F16, packed({0, 512}, {512, 512})), hopper).config.grid.x == 0);
}

TEST_CASE("products with few rows or columns get tiles and boxes of their size") {
    const ProductOptions<> options{.workspace = memory_at(roomy(4))};
    CHECK(choose_product(plan_of(DType::F32, packed({32, 4096}, {4096, 4096}), options), hopper).path ==
          Path::F32Short);
    const Choice narrow = choose_product(plan_of(DType::F16, packed({4096, 4096}, {4096, 8}), options), hopper);
    CHECK(narrow.tiling.rhs_line_bytes == 16);
    CHECK(narrow.config.cluster == Dim3{2});
}

TEST_CASE("long sums with few results are shared out where there are clusters") {
    const auto cluster_of = [](DType dtype, std::size_t side, const Abilities& device) {
        const ProductLayout layout = packed({side, 65536}, {65536, side});
        return choose_product(plan_of(dtype, layout), device).config.cluster.value_or(Dim3{}).x;
    };
    for (const DType dtype : {DType::F16, DType::F32, DType::F64}) {
        for (const std::size_t side : {4U, 127U, 128U}) {
            CAPTURE(name_of(dtype), side);
            CHECK(cluster_of(dtype, side, hopper) >= 4);
            CHECK(cluster_of(dtype, side, {16, 227UL * 1024, 90, true}) <= 2);
            CHECK(cluster_of(dtype, side, turing) == 1);
        }
    }
}

TEST_CASE("with a workspace a long sum uses most of any device") {
    for (const DType dtype : {DType::F16, DType::F32, DType::F64, DType::I8}) {
        for (const Abilities& device : {hopper, turing}) {
            for (const std::size_t side : {1U, 16U, 64U}) {
                CAPTURE(name_of(dtype), device.tier, side);
                const ProductLayout layout = packed({side, 1 << 22}, {1 << 22, side});
                const Choice choice =
                    choose_product(plan_of(dtype, layout, {.workspace = memory_at(roomy(4))}), device);
                CHECK(choice.uses_workspace());
                CHECK(choice.config.grid.x > device.multiprocessors * 3 / 4);
            }
        }
    }
}

TEST_CASE("every launch that is weighed keeps its kernel's rules and the choice is among them") {
    std::mt19937 random(5); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    const auto extent = [&](unsigned bits) { return 1 + random() % (std::size_t{1} << random() % bits); };
    for (int round = 0; round < 400; ++round) {
        const std::size_t batches = extent(12);
        const std::size_t terms = extent(18);
        const ProductLayout layout = packed({batches, extent(12), terms}, {batches, terms, extent(12)});
        const ProductPlan plan =
            plan_of(static_cast<DType>(random() % 14), layout, {.workspace = memory_at({256, extent(24)})});
        const Abilities& device = round % 2 == 0 ? hopper : turing;
        const Choice chosen = choose_product(plan, device);
        bool is_among = false;
        bool all_are_valid = true;
        for (const Choice& choice : all_choices(plan, device)) {
            const Path path = choice.path;
            const LaunchConfig& config = choice.config;
            const bool has_room =
                !choice.uses_workspace() || choice.splits * plan.results() * plan.sum_bytes() <= plan.workspace_bytes;
            const unsigned cluster = config.cluster.value_or(Dim3{}).x;
            const auto [x, y, z] = config.block;
            is_among = is_among || (path == chosen.path && config == chosen.config);
            all_are_valid = all_are_valid && config.grid.x % cluster == 0 &&
                            (cluster * choice.splits == 1 || config.grid.y == 1) && has_room && x * y % 32 == 0 &&
                            x * y * z <= (path == Path::Direct4 ? 256 : 1024) &&
                            config.shared_bytes <= device.max_shared_bytes;
        }
        CAPTURE(round);
        CHECK(is_among);
        CHECK(all_are_valid);
    }
}

} // namespace
} // namespace cubind::test
