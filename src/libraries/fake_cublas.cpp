#include "libraries/fake_cublas.hpp"

#include "launch/call.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <numbers>

namespace cubind::detail {
namespace {

template <class Sum>
Sum activated(libraries::Activation activation, Sum x) {
    if (activation == libraries::Activation::GeluTanh) {
        const Sum slope = std::sqrt(2 / std::numbers::pi_v<Sum>);
        return x * (1 + std::tanh(slope * (x + static_cast<Sum>(0.044715) * x * x * x))) / 2;
    }
    return activation == libraries::Activation::Relu && x < 0 ? 0 : x;
}

template <class T, class Sum>
void multiply_one(const Product& product, std::size_t batch) {
    const auto& gemm = product.gemm;
    const auto at = [&](const Matrices& matrices, bool transposed, std::size_t row, std::size_t column) -> T& {
        T* const first = static_cast<T*>(const_cast<void*>(matrices.data)) + batch * matrices.stride;
        return first[transposed ? column * matrices.leading + row : row * matrices.leading + column];
    };
    for (std::size_t row = 0; row < gemm.m; ++row) {
        for (std::size_t column = 0; column < gemm.n; ++column) {
            Sum sum = 0;
            for (std::size_t term = 0; term < gemm.k; ++term) {
                sum += static_cast<Sum>(at(product.a, gemm.transpose_a, row, term)) *
                       static_cast<Sum>(at(product.b, gemm.transpose_b, term, column));
            }
            T& result = at(product.c, false, row, column);
            sum *= static_cast<Sum>(gemm.alpha);
            sum += gemm.beta != 0 ? static_cast<Sum>(gemm.beta) * static_cast<Sum>(result) : 0;
            sum += product.bias != nullptr ? static_cast<Sum>(static_cast<const T*>(product.bias)[column]) : 0;
            result = static_cast<T>(activated(product.activation, sum));
        }
    }
}

void multiply_on_host(const void* bytes) {
    Product product{};
    std::memcpy(static_cast<void*>(&product), bytes, sizeof product);
    for (std::size_t batch = 0; batch < product.count; ++batch) {
        if (product.dtype == DType::BF16) {
            multiply_one<__nv_bfloat16, float>(product, batch);
        } else if (product.dtype == DType::F16) {
            multiply_one<__half, float>(product, batch);
        } else if (product.dtype == DType::F32) {
            multiply_one<float, float>(product, batch);
        } else {
            multiply_one<double, double>(product, batch);
        }
    }
}

} // namespace

Kernel& fake_product_kernel(ContextState& context) {
    const auto module = context.cached<ModuleState>("fake cublas", [&] {
        // The stand-in calls `function` with `product`. It is given the buffers too, so that it notices freed ones.
        const std::string code =
            concat(".version 8.0\n.target sm_50\n.address_size 64\n"
                   ".visible .entry cubind_fake_gemm(.param .u64 function, .param .b8 product[",
                   sizeof(Product), "], .param .u64 a, .param .u64 b, .param .u64 c, .param .u64 bias) { ret; }\n");
        return make_ref<ModuleState>(*context.device, "cubind", Artifact{ArtifactKind::PtxJit, "50", 50, ""}, code);
    });
    return *module->loaded_kernels().front();
}

void multiply_on_fake(ContextState& context, const Product& product, CUstream stream) {
    const auto function = reinterpret_cast<std::uintptr_t>(&multiply_on_host);
    const std::array<Argument, 6> arguments{function,       product,        product.a.data,
                                            product.b.data, product.c.data, product.bias};
    Kernel& kernel = fake_product_kernel(context);
    kernel.run_on(stream, launch_of(kernel, no_geometry, arguments));
}

} // namespace cubind::detail
