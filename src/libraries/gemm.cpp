#include "context/library.hpp"
#include "libraries/cublas.hpp"
#include "libraries/fake_cublas.hpp"
#include "libraries/operands.hpp"
#include "work/submit.hpp"

#include <array>
#include <limits>

namespace cubind::detail {
namespace {

/// One operand of a batched product, before its buffer is checked.
struct Operand {
    std::string_view name;
    MemoryRef<const void> memory;
    std::size_t rows;
    std::size_t columns;
    bool transposed;
    std::optional<std::size_t> leading;
    std::optional<std::size_t> stride;
};

/// Everything but the length of its buffer is checked.
Matrices matrices_of(const OperandChecks& checks, DType dtype, const Operand& operand, std::size_t count) {
    Matrices matrices{.data = pointer_of(operand.memory),
                      .rows = operand.transposed ? operand.columns : operand.rows,
                      .columns = operand.transposed ? operand.rows : operand.columns};
    matrices.leading = operand.leading.value_or(matrices.columns);
    if (operand.leading) {
        checks.dimension(concat("the leading dimension of ", operand.name), matrices.leading);
    }
    if (matrices.leading < matrices.columns) {
        checks.refuse(ErrorCode::InvalidArgument, "the leading dimension of ", operand.name, " is ", matrices.leading,
                      ", and a row of it, as it is stored, has ", matrices.columns, " elements");
    }
    const std::size_t most_elements = std::numeric_limits<std::int64_t>::max() / size_of(dtype);
    const std::size_t size = matrices.reach(1);
    matrices.stride = size != 0 ? operand.stride.value_or(matrices.rows * matrices.leading) : 0;
    if (size > most_elements || (count > 1 && matrices.stride > (most_elements - size) / (count - 1))) {
        checks.refuse(ErrorCode::DimensionOverflow, operand.name, " would have more than ", most_elements,
                      " elements; check its sizes and stride");
    }
    return matrices;
}

/// The part of its buffer that the product uses. A block of a larger matrix rarely ends where that buffer does.
MemoryRef<const void> checked_part(const OperandChecks& checks, DType dtype, const Operand& operand,
                                   std::size_t elements) {
    const std::size_t bytes = operand.memory.size_bytes();
    const auto part = operand.memory.slice(0, operand.leading ? std::min(bytes, elements * size_of(dtype)) : bytes);
    checks.buffer(operand.name, part, elements, dtype);
    return part;
}

/// The outputs of a batch must lie one after another, or side by side in the same rows.
void check_outputs_apart(const OperandChecks& checks, const Matrices& c, std::size_t count) {
    const bool are_side_by_side = c.stride >= c.columns && (count - 1) * c.stride + c.columns <= c.leading;
    if (count > 1 && c.stride < c.reach(1) && !are_side_by_side) {
        checks.refuse(ErrorCode::Unsupported, "the outputs overlap, since stride_c is ", c.stride, " and each spans ",
                      c.reach(1), " elements");
    }
}

/// Whether two blocks of one larger matrix have different columns, however their rows interleave.
bool have_own_columns(const Matrices& input, const Matrices& c, std::size_t width) {
    if (input.leading != c.leading || c.leading == 0) {
        return false;
    }
    const auto column_of = [&](const Matrices& block) {
        return reinterpret_cast<std::uintptr_t>(block.data) / width % c.leading;
    };
    const std::size_t distance = (column_of(input) + c.leading - column_of(c)) % c.leading;
    return distance >= c.columns && distance + input.columns <= c.leading;
}

auto key_of_product(const Product& product) {
    const auto& [dtype, gemm, count, a, b, c, bias, activation] = product;
    return key_of(Library::Cublas, dtype, gemm.m, gemm.n, gemm.k, gemm.transpose_a, gemm.transpose_b, gemm.alpha,
                  gemm.beta, gemm.precision, count, a.data, a.leading, a.stride, b.data, b.leading, b.stride, c.data,
                  c.leading, c.stride, bias, activation);
}

} // namespace

GraphNode gemm(const Context& context, DType dtype, const libraries::BasicGemm<double>& gemm,
               const libraries::Batch& batch, MemoryRef<const void> a, MemoryRef<const void> b,
               const libraries::GemmEpilogue<void>& epilogue, MemoryRef<void> c, const Queue& queue) {
    ContextState& state = Access::state(context);
    check_allowed(state.profile, Library::Cublas);

    const OperandChecks checks(*state.device, "multiply matrices");
    const std::size_t count = batch.count;
    checks.dimension("m", gemm.m);
    checks.dimension("n", gemm.n);
    checks.dimension("k", gemm.k);
    checks.dimension("the batch count", count);
    checks.activation(epilogue.activation, libraries::Activation::GeluTanh);

    const Operand left{"matrix A", a, gemm.m, gemm.k, gemm.transpose_a, gemm.leading_a, batch.stride_a};
    const Operand right{"matrix B", b, gemm.k, gemm.n, gemm.transpose_b, gemm.leading_b, batch.stride_b};
    const Operand out{"matrix C", c, gemm.m, gemm.n, false, gemm.leading_c, batch.stride_c};
    const MemoryRef<const void>& bias = epilogue.bias;
    const Product product{.dtype = dtype,
                          .gemm = gemm,
                          .count = count,
                          .a = matrices_of(checks, dtype, left, count),
                          .b = matrices_of(checks, dtype, right, count),
                          .c = matrices_of(checks, dtype, out, count),
                          .bias = bias.empty() ? nullptr : pointer_of(bias),
                          .activation = epilogue.activation};
    check_outputs_apart(checks, product.c, count);
    a = checked_part(checks, dtype, left, product.a.reach(count));
    b = checked_part(checks, dtype, right, product.b.reach(count));
    c = c.slice(0, checked_part(checks, dtype, out, product.c.reach(count)).size());
    if (count > 1 || !have_own_columns(product.a, product.c, size_of(dtype))) {
        checks.apart(left.name, a, c);
    }
    if (count > 1 || !have_own_columns(product.b, product.c, size_of(dtype))) {
        checks.apart(right.name, b, c);
    }
    if (!bias.empty()) {
        checks.buffer("the bias", bias, gemm.n, dtype);
        checks.apart("the bias", bias, c);
    }
    checks.queue(queue);
    if (c.empty()) {
        return submit(queue, no_work(*state.device));
    }

    const auto key = key_of_product(product);
    // By value, since a `Replay` may call it after this function has returned.
    const auto queue_on = [its_context = &state, product](CUstream stream) {
        (driver().is_fake ? multiply_on_fake : multiply)(*its_context, product, stream);
    };
    ForeignOperation operation("call libraries::gemm", {key.data(), key.size()}, queue_on);
    operation.allow_deferring(queue_on);
    operation.result_type = dtype;
    cubind_prepare_cublas(state); // Before any lock is taken, since it is slow.
    const std::array<Argument, 4> operands{a, b, c, bias};
    return submit(queue, {operation, *state.device, operands, &state});
}

} // namespace cubind::detail
