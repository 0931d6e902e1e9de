#include "kernels/reference.hpp"

#include "src/device_code.hpp"

#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <set>

namespace cubind::test {
namespace {

using kernels::Activation;
using kernels::DType;
using kernels::Layout;
using kernels::Scalar;

constexpr std::uint8_t untouched = 0xFF;

bool is_float(DType dtype) {
    return dtype <= DType::F64;
}

/// Values are `numerator / 2^bits`, from -1 to 1.
int fraction_bits(DType dtype) {
    return size_of(dtype) == 1 ? 2 : (dtype == DType::F64 ? 20 : 5);
}

double fraction(std::uint64_t numerator, int bits) {
    return std::ldexp(static_cast<double>(static_cast<std::int64_t>(numerator)), -bits);
}

std::uint64_t encode(DType dtype, std::uint64_t numerator, int bits) {
    return is_float(dtype) ? float_bits(dtype, fraction(numerator, bits)) : numerator;
}

struct RandomOperand {
    std::vector<std::uint64_t> numerators;
    std::vector<std::uint8_t> bytes;
};

RandomOperand random_operand(DType dtype, const Layout& layout, Random& random) {
    const std::vector<std::size_t> indices = indices_of(layout);
    const std::size_t size = indices.empty() ? 0 : *std::max_element(indices.begin(), indices.end()) + 1;
    const std::size_t width = size_of(dtype);
    const std::uint64_t one = std::uint64_t{1} << fraction_bits(dtype);
    std::vector<std::uint64_t> numerators(size);
    std::vector<std::uint8_t> bytes(size * width, untouched);
    // Rounding is slow, and the narrower floats take few values.
    std::vector<std::uint64_t> rounded;
    for (std::uint64_t i = 0; is_float(dtype) && dtype != DType::F64 && i <= 2 * one; ++i) {
        rounded.push_back(encode(dtype, i - one, fraction_bits(dtype)));
    }
    for (const std::size_t index : indices) {
        const std::uint64_t numerator = is_float(dtype) ? random() % (2 * one + 1) - one : random();
        const std::uint64_t bits =
            rounded.empty() ? encode(dtype, numerator, fraction_bits(dtype)) : rounded[numerator + one];
        numerators[index] = numerator;
        std::memcpy(&bytes[index * width], &bits, width);
    }
    return {std::move(numerators), std::move(bytes)};
}

/// Where an operand's first term for one result is. `other` counts from the end the result's axis that it lacks.
std::size_t first_term(const Layout& operand, const Layout& result, std::size_t index, std::size_t other) {
    const std::size_t rank = operand.shape.size();
    std::size_t first = operand.offset;
    for (std::size_t from_end = 1; from_end <= rank; ++from_end) {
        const std::size_t extent = result.shape[result.shape.size() - from_end];
        if (from_end != other && operand.shape[rank - from_end] != 1) {
            first += index % extent * operand.strides[rank - from_end];
        }
        index /= extent;
    }
    return first;
}

double activated(Activation activation, double x) {
    switch (activation) {
    case Activation::Relu:
        return std::max(x, 0.0);
    case Activation::Gelu:
        return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case Activation::GeluTanh:
        return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::Silu:
        return x / (1 + std::exp(-x));
    default:
        return x;
    }
}

/// A product of random values, on the host.
struct HostProduct {
    HostProduct(DType operands, const kernels::ProductLayout& its_layout, const Extras& its_extras, Random& random)
        : dtype(operands), result_type(its_extras.f32_result ? DType::F32 : operands), layout(its_layout),
          extras(its_extras), result(layout.result()), places(indices_of(extras.out_layout.value_or(result))),
          lhs(random_operand(dtype, layout.lhs, random)), rhs(random_operand(dtype, layout.rhs, random)),
          bias(random_operand(result_type, Layout::contiguous({columns()}, extras.skew), random)) {
        if (extras.accumulate) {
            earlier = random_operand(result_type, extras.out_layout.value_or(result), random);
        } else if (!places.empty()) {
            earlier.bytes.assign((std::ranges::max(places) + 1) * size_of(result_type), untouched);
        }
    }

    [[nodiscard]] std::size_t columns() const { return result.shape[result.shape.size() - 1]; }
    [[nodiscard]] std::size_t terms() const { return layout.lhs.shape[layout.lhs.shape.size() - 1]; }

    [[nodiscard]] std::uint64_t sum_of(std::size_t index) const {
        const std::size_t row = first_term(layout.lhs, result, index, 1);
        const std::size_t column = first_term(layout.rhs, result, index, 2);
        const std::size_t lhs_step = layout.lhs.strides[layout.lhs.shape.size() - 1];
        const std::size_t rhs_step = layout.rhs.strides[layout.rhs.shape.size() - 2];
        std::uint64_t sum = 0;
        for (std::size_t k = 0, end = terms(); k < end; ++k) {
            sum += lhs.numerators[row + k * lhs_step] * rhs.numerators[column + k * rhs_step];
        }
        return sum;
    }

    /// Whether `actual` is the `index`th result, in row-major order.
    [[nodiscard]] bool is_right(std::size_t index, const std::uint8_t* actual) const {
        const std::uint64_t sum = sum_of(index);
        const std::uint64_t shift = extras.bias ? bias.numerators[extras.skew + index % columns()] : 0;
        const std::uint64_t added = extras.accumulate ? earlier.numerators[places[index]] : 0;
        if (!is_float(dtype)) {
            const std::uint64_t expected = sum + shift + added;
            return std::memcmp(&expected, actual, size_of(dtype)) == 0;
        }
        const int bits = fraction_bits(result_type);
        const double x = extras.scale * fraction(sum, 2 * fraction_bits(dtype)) + fraction(shift, bits);
        const double expected = activated(extras.activation, x) + fraction(added, bits);
        const double error =
            extras.activation > Activation::Relu ? (dtype == DType::F64 ? 1e-15 : 1e-6) * (1 + std::abs(x)) : 0;
        const auto rounded = [&](double value) {
            const std::uint64_t bytes = float_bits(result_type, value);
            return value_of(result_type, reinterpret_cast<const std::uint8_t*>(&bytes));
        };
        const double value = value_of(result_type, actual);
        return rounded(expected - error) <= value && value <= rounded(expected + error);
    }

    /// `out` is what became of `earlier`.
    [[nodiscard]] std::string error_in(std::vector<std::uint8_t> out, Random& random) const {
        const std::size_t width = size_of(result_type);
        const std::size_t widest_gap = 1 + places.size() * (terms() + 100) / 5'000'000;
        for (std::size_t i = 0; i < places.size(); i += 1 + random() % widest_gap) {
            if (!is_right(i, &out[places[i] * width])) {
                return "result " + std::to_string(i) + " is wrong, with bits " +
                       std::to_string(Scalar::from_bytes(result_type, &out[places[i] * width]).bits());
            }
        }
        if (extras.out_layout) {
            for (const std::size_t place : places) {
                std::memcpy(&out[place * width], &earlier.bytes[place * width], width);
            }
            return out == earlier.bytes ? "" : "it wrote between the results";
        }
        return {};
    }

    DType dtype;
    DType result_type;
    kernels::ProductLayout layout;
    Extras extras;
    Layout result;
    std::vector<std::size_t> places;
    RandomOperand lhs;
    RandomOperand rhs;
    RandomOperand bias;
    RandomOperand earlier;
};

std::string kind_of(const kernels::detail::Choice& choice) {
    const kernels::detail::HopperTiling& tiling = choice.tiling;
    return "path " + std::to_string(static_cast<int>(choice.path)) + (choice.config.cluster ? " in clusters" : "") +
           (choice.splits > 1 ? " that splits" : "") + (tiling.pieces.value > 1 ? " that cuts" : "") +
           (choice.is_hopper() ? " of width " + std::to_string(tiling.columns) : "");
}

/// One launch at random of each kind.
std::vector<kernels::detail::Choice> varied(std::vector<kernels::detail::Choice> choices, Random& random) {
    std::shuffle(choices.begin(), choices.end(), random);
    std::set<std::string> kinds;
    std::erase_if(choices, [&](const auto& choice) { return !kinds.insert(kind_of(choice)).second; });
    return choices;
}

} // namespace

std::vector<DType> number_types() {
    std::vector<DType> types;
    for (auto type = DType::F8E4M3; type != DType::Bool; type = static_cast<DType>(static_cast<int>(type) + 1)) {
        types.push_back(type);
    }
    return types;
}

std::uint64_t float_bits(DType dtype, double value) {
    const auto single = static_cast<float>(value);
    switch (dtype) {
    case DType::F8E4M3:
        return Scalar(__nv_fp8_e4m3(single)).bits();
    case DType::F8E5M2:
        return Scalar(__nv_fp8_e5m2(single)).bits();
    case DType::BF16:
        return Scalar(__nv_bfloat16(single)).bits();
    case DType::F16:
        return Scalar(__half(single)).bits();
    case DType::F32:
        return Scalar(single).bits();
    default:
        return Scalar(value).bits();
    }
}

double value_of(DType dtype, const std::uint8_t* bytes) {
    const auto read = [&]<class T>(T value) {
        std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
        return static_cast<double>(value);
    };
    switch (dtype) {
    case DType::F8E4M3:
        return read(__nv_fp8_e4m3());
    case DType::F8E5M2:
        return read(__nv_fp8_e5m2());
    case DType::BF16:
        return read(__nv_bfloat16());
    case DType::F16:
        return read(__half());
    case DType::F32:
        return read(0.0F);
    default:
        return read(0.0);
    }
}

std::vector<std::size_t> indices_of(const Layout& layout) {
    std::vector<std::size_t> indices{layout.offset};
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
        std::vector<std::size_t> finer;
        finer.reserve(indices.size() * layout.shape[axis]);
        for (const std::size_t start : indices) {
            for (std::size_t i = 0; i < layout.shape[axis]; ++i) {
                finer.push_back(start + i * layout.strides[axis]);
            }
        }
        indices = std::move(finer);
    }
    return indices;
}

Layout random_layout(Random& random, const kernels::Axes& shape, std::size_t multiple) {
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 4 == 0) {
        std::shuffle(order.begin(), order.end(), random);
    } else if (order.size() > 1 && random() % 2 == 0) {
        std::swap(order[0], order[1]);
    }
    Layout layout{shape, shape, random() % 12 * multiple};
    std::size_t stride = random() % 6 == 0 ? 2 * multiple : 1;
    for (const std::size_t axis : order) {
        layout.strides[axis] = random() % 16 == 0 ? 0 : stride;
        stride = ((stride * shape[axis] + multiple - 1) / multiple + random() % 3) * multiple;
    }
    return layout;
}

Extras random_extras(Random& random, DType dtype, const Layout& result, std::size_t multiple) {
    const auto toss = [&] { return random() % 2 == 0; };
    Extras extras{.f32_result = dtype < DType::F32 && toss(), .bias = toss(), .accumulate = toss()};
    if (is_float(dtype)) {
        extras.scale = toss() ? 1 : -0.375;
        extras.activation = static_cast<Activation>(random() % 5);
    }
    if (toss()) {
        do {
            extras.out_layout = random_layout(random, result.shape, multiple);
        } while (std::ranges::count(extras.out_layout->strides, 0) != 0);
    }
    extras.skew = random() % 4 == 0 ? random() % 8 : 0;
    return extras;
}

std::string product_error(const Context& context, const kernels::Module& module, DType dtype,
                          const kernels::ProductLayout& layout, Random& random, const Extras& extras) {
    using Bytes = DeviceMemory<std::uint8_t>;
    const HostProduct host(dtype, layout, extras, random);
    const Bytes lhs = Bytes::from(context, host.lhs.bytes);
    const Bytes rhs = Bytes::from(context, host.rhs.bytes);
    const Bytes bias = Bytes::from(context, host.bias.bytes);
    const Bytes earlier = Bytes::from(context, host.earlier.bytes);
    const std::size_t skew = extras.skew * size_of(host.result_type);
    const std::size_t margin = 4096 + skew;
    auto out = Bytes::uninitialized(context, earlier.size() + 2 * margin);
    auto workspace = Bytes::uninitialized(context, extras.workspace_bytes);
    const MemoryRef<std::uint8_t> middle = out.slice(margin, earlier.size());
    kernels::ProductOptions<> options{.scale = extras.scale,
                                      .activation = extras.activation,
                                      .accumulate = extras.accumulate,
                                      .out_layout = extras.out_layout,
                                      .workspace = workspace,
                                      .dependent_launch = random() % 2 == 0,
                                      .fast_fp8 = extras.fast_fp8};
    if (extras.bias) {
        options.bias = bias.slice(skew, bias.size() - skew);
    }
    const auto reset = [&] {
        module.const_set(nullptr, out, Layout::contiguous({out.size()}), untouched);
        copy(middle, earlier, nullptr);
        module.const_set(nullptr, workspace, Layout::contiguous({workspace.size()}), untouched);
    };

    reset();
    module.matmul(nullptr, dtype, host.result_type, lhs, rhs, middle, layout, options);
    const std::vector<std::uint8_t> bytes = out.to_vector();
    for (std::size_t i = 0; i < margin; ++i) {
        if (bytes[i] != untouched || bytes[bytes.size() - 1 - i] != untouched) {
            return "it wrote outside the result";
        }
    }
    if (std::string error = host.error_in({&bytes[margin], &bytes[margin + middle.size()]}, random); !error.empty()) {
        return error;
    }

    using kernels::detail::bytes_of;
    const kernels::detail::DeviceCode code(context);
    const auto plan =
        plan_product({dtype, host.result_type}, layout, bytes_of(lhs), bytes_of(rhs), bytes_of(middle), options);
    std::vector<std::uint8_t> again(bytes.size());
    for (const auto& choice : varied(all_choices(plan, code.abilities()), random)) {
        reset();
        code.multiply(nullptr, plan, choice, {lhs, rhs, middle, options});
        copy(again, out);
        if (again != bytes) {
            const Dim3 block = choice.config.block;
            return kind_of(choice) + " differs, with " + std::to_string(block.x) + " threads in x, " +
                   std::to_string(block.z) + " in z and " + std::to_string(choice.splits) + " splits";
        }
    }
    return {};
}

} // namespace cubind::test
