// Products go through cuBLAS's Lt interface. It takes the stream and the workspace with each call, so threads share a
// handle with no lock, and it says how much workspace a product needs, so a graph keeps no more than that.

#include "libraries/cublas.hpp"

#include "context/library.hpp"
#include "libraries/exit_watch.hpp"
#include "libraries/fake_cublas.hpp"
#include "libraries/symbols.hpp"
#include "libraries/workspace.hpp"

#include <cublasLt.h>

#include <array>
#include <bit>

namespace cubind::detail {
namespace {

struct CublasApi {
    SharedLibrary library{"cuBLAS", {concat("libcublasLt.so.", CUBLAS_VER_MAJOR)}, library_remedy};
    CUBIND_LOAD(status_name, cublasLtGetStatusName);
    CUBIND_LOAD(create, cublasLtCreate);
    CUBIND_LOAD(destroy, cublasLtDestroy);
    // The header's inline functions for descriptors on the stack come down to these three.
    CUBIND_LOAD(init_layout, cublasLtMatrixLayoutInit_internal);
    CUBIND_LOAD(init_operation, cublasLtMatmulDescInit_internal);
    CUBIND_LOAD(init_preference, cublasLtMatmulPreferenceInit_internal);
    CUBIND_LOAD(set_layout, cublasLtMatrixLayoutSetAttribute);
    CUBIND_LOAD(set_operation, cublasLtMatmulDescSetAttribute);
    CUBIND_LOAD(set_preference, cublasLtMatmulPreferenceSetAttribute);
    CUBIND_LOAD(choose, cublasLtMatmulAlgoGetHeuristic);
    CUBIND_LOAD(matmul, cublasLtMatmul);
};

const CublasApi& cublas() {
    static const auto* const api = new CublasApi;
    return *api;
}

void check_cublas(cublasStatus_t status, std::string_view action = "describe a product") {
    if (status != CUBLAS_STATUS_SUCCESS) {
        const ErrorCode code = status == CUBLAS_STATUS_ALLOC_FAILED    ? ErrorCode::OutOfMemory
                               : status == CUBLAS_STATUS_NOT_SUPPORTED ? ErrorCode::Unsupported
                                                                       : ErrorCode::LibraryFailed;
        throw Error(code, concat("cannot ", action, ": cuBLAS gave ", cublas().status_name(status)), status);
    }
}

struct CublasHandle : Object {
    explicit CublasHandle(Device& its_device) : device(&its_device) {
        const ContextGuard guard(*device);
        check_cublas(cublas().create(&native), "start cuBLAS");
        static const ExitWatch watch;
    }

    ~CublasHandle() override {
        if (!ExitWatch::has_exited) {
            if (const ContextGuard guard{*device, std::nothrow}) {
                cublas().destroy(native);
            }
        }
    }

    Ref<Device> device;
    cublasLtHandle_t native = nullptr;
};

Ref<CublasHandle> cublas_handle(ContextState& context) {
    return context.cached<CublasHandle>("cublas", [&] { return make_ref<CublasHandle>(*context.device); });
}

template <class Setter, class Descriptor, class Attribute, class Value>
void set_attribute(Setter setter, Descriptor& descriptor, Attribute attribute, Value value) {
    check_cublas(setter(&descriptor, attribute, &value, sizeof value));
}

cudaDataType native_type(DType dtype) {
    switch (dtype) {
    case DType::BF16:
        return CUDA_R_16BF;
    case DType::F16:
        return CUDA_R_16F;
    case DType::F32:
        return CUDA_R_32F;
    default:
        return CUDA_R_64F;
    }
}

/// cuBLAS is column-major, so it sees each matrix transposed.
cublasLtMatrixLayoutOpaque_t layout_of(const Product& product, const Matrices& matrices) {
    const std::size_t count = product.count;
    cublasLtMatrixLayoutOpaque_t layout{};
    const auto leading = static_cast<std::int64_t>(std::max<std::size_t>(matrices.leading, 1));
    check_cublas(cublas().init_layout(&layout, sizeof layout, native_type(product.dtype), matrices.columns,
                                      matrices.rows, leading));
    if (count > 1) {
        set_attribute(cublas().set_layout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                      static_cast<std::int32_t>(count));
        set_attribute(cublas().set_layout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                      static_cast<std::int64_t>(matrices.stride));
    }
    return layout;
}

cublasLtEpilogue_t epilogue_of(const Product& product) {
    const bool has_bias = product.bias != nullptr;
    switch (product.activation) {
    case libraries::Activation::Relu:
        return has_bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    case libraries::Activation::GeluTanh:
        return has_bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    default:
        return has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
    }
}

/// It computes the transpose of C, so its A is our B.
cublasLtMatmulDescOpaque_t operation_of(const Product& product) {
    const auto& gemm = product.gemm;
    cublasLtMatmulDescOpaque_t operation{};
    if (product.dtype == DType::F64) {
        check_cublas(cublas().init_operation(&operation, sizeof operation, CUBLAS_COMPUTE_64F, CUDA_R_64F));
    } else {
        const bool tf32 = product.dtype == DType::F32 && gemm.precision == libraries::Precision::Tf32;
        check_cublas(cublas().init_operation(&operation, sizeof operation,
                                             tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
    }
    const auto transform = [](bool transposed) -> std::int32_t { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    set_attribute(cublas().set_operation, operation, CUBLASLT_MATMUL_DESC_TRANSA, transform(gemm.transpose_b));
    set_attribute(cublas().set_operation, operation, CUBLASLT_MATMUL_DESC_TRANSB, transform(gemm.transpose_a));
    if (const cublasLtEpilogue_t epilogue = epilogue_of(product); epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
        set_attribute(cublas().set_operation, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
        set_attribute(cublas().set_operation, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
    }
    return operation;
}

cublasLtMatmulPreferenceOpaque_t preference_of(const Product& product, const Device& device) {
    cublasLtMatmulPreferenceOpaque_t preference{};
    check_cublas(cublas().init_preference(&preference, sizeof preference));
    // The sizes that NVIDIA recommends.
    const std::uint64_t workspace_limit = (device.info().capability >= 90 ? 32U : 4U) << 20U;
    set_attribute(cublas().set_preference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_limit);
    if (product.dtype < DType::F32) {
        // The other ways to share out a long sum round each share to 16 bits.
        set_attribute(cublas().set_preference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                      std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    }
    // Left alone it assumes 256 bytes, which a slice may not have. It has no setting for the bias, which goes with C.
    const auto set_alignment = [&](cublasLtMatmulPreferenceAttributes_t attribute, const Matrices& matrices) {
        const std::uintptr_t stride = product.count > 1 ? matrices.stride * size_of(product.dtype) : 0;
        const auto bias = reinterpret_cast<std::uintptr_t>(&matrices == &product.c ? product.bias : nullptr);
        const int bits = std::countr_zero(reinterpret_cast<std::uintptr_t>(matrices.data) | stride | bias | 256U);
        set_attribute(cublas().set_preference, preference, attribute, std::uint32_t{1} << bits);
    };
    set_alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, product.b);
    set_alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, product.a);
    set_alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, product.c);
    set_alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, product.c);
    return preference;
}

} // namespace

void cubind_prepare_cublas(ContextState& context) {
    if (driver().is_fake) {
        fake_product_kernel(context);
    } else {
        cublas_handle(context);
    }
}

void multiply(ContextState& context, const Product& product, CUstream stream) {
    const Ref<CublasHandle> handle = cublas_handle(context);
    auto operation = operation_of(product);
    auto preference = preference_of(product, *context.device);
    auto a = layout_of(product, product.a);
    auto b = layout_of(product, product.b);
    auto c = layout_of(product, product.c);

    cublasLtMatmulHeuristicResult_t choice{};
    int choices = 0;
    const cublasStatus_t chosen =
        cublas().choose(handle->native, &operation, &b, &a, &c, &c, &preference, 1, &choice, &choices);
    check_cublas(chosen == CUBLAS_STATUS_SUCCESS && choices == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : chosen,
                 "find an algorithm for this product");

    const Workspace workspace(context, stream, choice.workspaceSize);
    auto* output = const_cast<void*>(product.c.data);
    // It reads alpha and beta in the type of the sums.
    const std::array doubles{product.gemm.alpha, product.gemm.beta};
    const std::array floats{static_cast<float>(doubles[0]), static_cast<float>(doubles[1])};
    const auto scale = [&](std::size_t which) -> const void* {
        return product.dtype == DType::F64 ? static_cast<const void*>(&doubles.at(which)) : &floats.at(which);
    };
    check_cublas(cublas().matmul(handle->native, &operation, scale(0), product.b.data, &b, product.a.data, &a, scale(1),
                                 output, &c, output, &c, &choice.algo, workspace.data(), choice.workspaceSize, stream),
                 "run a product");
}

} // namespace cubind::detail
