// The calls that launch a kernel on a stream, and those that set or ask something about a kernel.

#include "instrument/host_launch.hpp"
#include "instrument/reporting.hpp"
#include "instrument/wrap.hpp"
#include "launch/call.hpp"

namespace cubind::detail {
namespace {

template <class Real, class Function>
cudaError_t launch_on_stream(Real real, CUstream default_stream, bool is_cooperative, Function function, dim3 grid,
                             dim3 block, void** values, std::size_t shared_bytes, cudaStream_t stream) {
    HostLaunch launch{function, config_of(grid, block, shared_bytes), values};
    launch.config.cooperative = is_cooperative;
    const auto plain = [&] { return real(function, grid, block, values, shared_bytes, stream); };
    return submit_or(launch, stream != nullptr ? stream : default_stream, std::cref(plain));
}

/// Returns whether a `LaunchConfig` has room for the attribute. The driver's attributes have the same layout.
bool take_attribute(const CUlaunchAttribute& attribute, const HostKernel& found, LaunchConfig& config) {
    const CUlaunchAttributeValue& value = attribute.value;
    switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        config.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        return true;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        config.cooperative = value.cooperative != 0;
        return true;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
        config.priority = value.priority;
        return true;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
        config.dependent_launch = value.programmaticStreamSerializationAllowed != 0;
        return !config.dependent_launch || found.kernel->facts().waits;
    default:
        return attribute.id == CU_LAUNCH_ATTRIBUTE_IGNORE;
    }
}

template <class Real>
cudaError_t launch_with_attributes(Real real, CUstream default_stream, const cudaLaunchConfig_t* given,
                                   const void* function, void** values) {
    const auto plain = [&] { return real(given, function, values); };
    const HostKernel found = find_host_kernel(function);
    if (found.kernel == nullptr || given == nullptr || (given->attrs == nullptr && given->numAttrs != 0)) {
        return plain();
    }
    static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
    const std::span attributes(reinterpret_cast<CUlaunchAttribute*>(given->attrs), given->numAttrs);
    CUstream stream = given->stream != nullptr ? given->stream : default_stream;
    HostLaunch launch{function, config_of(given->gridDim, given->blockDim, given->dynamicSmemBytes), values};
    bool fits = true;
    for (const CUlaunchAttribute& attribute : attributes) {
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
            attribute.value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
            say_unchecked(found.kernel->label(), "the device may change the arguments of its node");
            return plain();
        }
        fits = take_attribute(attribute, found, launch.config) && fits;
    }
    if (fits) {
        return submit_or(launch, stream, std::cref(plain));
    }
    LaunchTaker with_all_attributes([&](const Work& work, CUfunction copy, void** all_values) {
        const auto queue_on = [&](CUstream on) {
            const dim3 grid = given->gridDim;
            const dim3 block = given->blockDim;
            const auto shared_bytes = static_cast<unsigned>(given->dynamicSmemBytes);
            const CUlaunchConfig native{grid.x,  grid.y,       grid.z, block.x,           block.y,
                                        block.z, shared_bytes, on,     attributes.data(), given->numAttrs};
            check(driver().launch_kernel_ex(&native, copy, all_values, nullptr), "launch it with its attributes");
        };
        const std::string action = is_observed() ? work.operation.describe(work) : "";
        ForeignOperation operation(action, "", queue_on, ForeignOperation::Key::CallSite);
        operation.launch = &work;
        submit_to_stream(stream, {operation, work.device, work.arguments, work.resource});
    });
    return submit_or(launch, with_all_attributes.queue(), std::cref(plain));
}

cudaError_t note_handle(cudaError_t status, const cudaKernel_t* handle, const void* function) {
    if (status == cudaSuccess) {
        add_handle(*handle, function);
    }
    return status;
}

/// Calls `use` with the kernel's instrumented copy, if it has one and the runtime's own call has succeeded.
template <class Use>
cudaError_t with_copy(cudaError_t status, const void* function, Use use) {
    const HostKernel found = status == cudaSuccess ? find_host_kernel(function) : HostKernel{};
    if (found.kernel != nullptr && found.kernel->launched != found.kernel) {
        try {
            use(*found.kernel->launched);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): its launch then fails too, and says so
        }
    }
    return status;
}

void load(Kernel& copy) {
    copy.prepare(0);
}

cudaError_t set_on_copy(cudaError_t status, const void* function, cudaFuncAttribute which, int value) {
    return with_copy(status, function, [&](Kernel& copy) {
        // A `Kernel` opts in to shared memory by itself.
        if (which != cudaFuncAttributeMaxDynamicSharedMemorySize) {
            driver().func_set_attribute(copy.prepare(0), static_cast<CUfunction_attribute>(which), value).ignore();
        }
    });
}

/// A program may size a grid by this answer, and then need all its blocks to run at once.
cudaError_t limit_to_copy(cudaError_t status, int* blocks, const void* function, int threads,
                          std::size_t shared_bytes) {
    return with_copy(status, function, [&](Kernel& copy) {
        // If none fits, the plain kernel is what runs.
        if (const unsigned fit = copy.blocks_per_multiprocessor(static_cast<unsigned>(threads), shared_bytes);
            fit != 0) {
            *blocks = std::min(*blocks, static_cast<int>(fit));
        }
    });
}

} // namespace

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaLaunchKernel, _ptsz,
                 (const void* function, dim3 grid, dim3 block, void** values, std::size_t bytes, cudaStream_t stream),
                 launch_on_stream(real, default_stream, false, function, grid, block, values, bytes, stream))

// What <<<>>> calls in CUDA 13.
CUBIND_WRAP_BOTH(CUBIND_IF_PRESENT, __cudaLaunchKernel, _ptsz,
                 (cudaKernel_t handle, dim3 grid, dim3 block, void** values, std::size_t bytes, cudaStream_t stream),
                 launch_on_stream(real, default_stream, false, handle, grid, block, values, bytes, stream))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaLaunchCooperativeKernel, _ptsz,
                 (const void* function, dim3 grid, dim3 block, void** values, std::size_t bytes, cudaStream_t stream),
                 launch_on_stream(real, default_stream, true, function, grid, block, values, bytes, stream))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaLaunchKernelExC, _ptsz,
                 (const cudaLaunchConfig_t* config, const void* function, void** values),
                 launch_with_attributes(real, default_stream, config, function, values))

CUBIND_WRAP(CUBIND_IF_PRESENT, __cudaGetKernel, (cudaKernel_t * handle, const void* function),
            note_handle(real(handle, function), handle, function))

CUBIND_WRAP(CUBIND_ALWAYS, cudaGetKernel, (cudaKernel_t * handle, const void* function),
            note_handle(real(handle, function), handle, function))

// Programs call this to load a kernel ahead, since a load at its launch may wait for a kernel that waits for it.
CUBIND_WRAP(CUBIND_ALWAYS, cudaFuncGetAttributes, (cudaFuncAttributes * attributes, const void* function),
            with_copy(real(attributes, function), function, load))

CUBIND_WRAP(CUBIND_ALWAYS, cudaFuncSetAttribute, (const void* function, cudaFuncAttribute which, int value),
            set_on_copy(real(function, which, value), function, which, value))

CUBIND_WRAP(CUBIND_ALWAYS, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            (int* blocks, const void* function, int threads, std::size_t bytes),
            limit_to_copy(real(blocks, function, threads, bytes), blocks, function, threads, bytes))

CUBIND_WRAP(CUBIND_ALWAYS, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
            (int* blocks, const void* function, int threads, std::size_t bytes, unsigned flags),
            limit_to_copy(real(blocks, function, threads, bytes, flags), blocks, function, threads, bytes))

} // namespace cubind::detail
