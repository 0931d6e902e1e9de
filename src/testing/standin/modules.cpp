#include "standin/entry.hpp"
#include "standin/launches.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>

namespace cubind::standin {
namespace {

struct Module : Object {
    std::vector<Function*> functions;
    std::map<std::string, Allocation*> variables;
};

bool fits_device(const Code& code, int capability) {
    if (code.variant == 'a') {
        return code.tier == capability;
    }
    return code.tier <= capability && ((code.is_ptx && code.variant != 'f') || code.tier / 10 == capability / 10);
}

/// 84 for a driver of CUDA 12.4. The default driver takes any, so that tests hold with newer toolkits.
int newest_isa_version() {
    const int driver = world().machine.driver_version;
    return driver >= Machine{}.driver_version ? INT_MAX : 10 * (driver / 1000 - 4) + driver % 1000 / 10;
}

void write_error_log(const char* text, unsigned count, const CUjit_option* options, void** values) {
    const auto value_of = [&](CUjit_option option) {
        const CUjit_option* found = std::find(options, options + count, option);
        return found != options + count ? values[found - options] : nullptr;
    };
    if (void* buffer = value_of(CU_JIT_ERROR_LOG_BUFFER)) {
        std::snprintf(static_cast<char*>(buffer),
                      reinterpret_cast<std::size_t>(value_of(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)), "%s", text);
    }
}

std::size_t function_attribute(const Function& function, CUfunction_attribute which) {
    switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return function.code.max_threads();
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return function.code.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return function.dynamic_shared_limit;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return 16;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return function.code.required_cluster.value_or(Extent{}).at(which - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    default:
        misuse("an attribute that the stand-in lacks", CUDA_ERROR_NOT_SUPPORTED);
    }
}

} // namespace

STANDIN_ENTRY(cuModuleLoadDataEx, 2010, NeedsContext, CUmodule* handle, const void* image, unsigned count,
              CUjit_option* options, void** values) {
    const Code code = read_code(static_cast<const char*>(image));
    if (code.is_malformed) {
        write_error_log("ptxas fatal: syntax error", count, options, values);
        throw Refusal{CUDA_ERROR_INVALID_PTX};
    }
    if (code.isa_version > newest_isa_version()) {
        write_error_log("ptxas fatal: unsupported .version", count, options, values);
        throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
    }
    require(fits_device(code, device_at(current_device()).capability),
            code.is_ptx ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_NO_BINARY_FOR_GPU);

    auto& module = create<Module>("module", current_device());
    for (const KernelCode& kernel : code.kernels) {
        auto& function = create<Function>("", module.device);
        function.code = kernel;
        function.dynamic_shared_limit = default_shared_bytes - kernel.static_shared_bytes;
        module.functions.push_back(&function);
    }
    for (const auto& [name, variable] : code.variables) {
        if (variable.size != 0) {
            Allocation& memory = *(module.variables[name] = &allocate(variable.size));
            memory.is_variable = true;
            std::memset(memory.data, 0, variable.size);
            variable.initial.copy(static_cast<char*>(memory.data), variable.size);
        }
    }
    *handle = module.handle<CUmodule>();
}

STANDIN_ENTRY(cuModuleUnload, 2000, Unsafe | Releases, CUmodule handle) {
    const Module& module = find<Module>(handle);
    wait_for_device(module.device);
    for (const Function* function : module.functions) {
        destroy(*function);
    }
    for (const auto& [name, variable] : module.variables) {
        variable->free();
    }
    destroy(module);
}

STANDIN_ENTRY(cuModuleGetFunction, 2000, None, CUfunction* handle, CUmodule module, const char* symbol) {
    for (const Function* function : find<Module>(module).functions) {
        if (function->code.symbol == symbol) {
            *handle = function->handle<CUfunction>();
            return;
        }
    }
    throw Refusal{CUDA_ERROR_NOT_FOUND};
}

STANDIN_ENTRY(cuModuleGetFunctionCount, 12040, None, unsigned* count, CUmodule module) {
    *count = static_cast<unsigned>(find<Module>(module).functions.size());
}

STANDIN_ENTRY(cuModuleEnumerateFunctions, 12040, None, CUfunction* handles, unsigned count, CUmodule module) {
    const std::vector<Function*>& functions = find<Module>(module).functions;
    require(handles != nullptr && count <= functions.size());
    for (unsigned i = 0; i < count; ++i) {
        handles[i] = functions[i]->handle<CUfunction>();
    }
}

STANDIN_ENTRY(cuModuleGetGlobal, 3020, None, CUdeviceptr* address, std::size_t* size, CUmodule module,
              const char* symbol) {
    const auto& variables = find<Module>(module).variables;
    require(variables.contains(symbol), CUDA_ERROR_NOT_FOUND);
    *address = variables.at(symbol)->address();
    *size = variables.at(symbol)->size;
}

STANDIN_ENTRY(cuFuncGetName, 12030, None, const char** name, CUfunction function) {
    *name = find<Function>(function).code.symbol.c_str();
}

STANDIN_ENTRY(cuFuncLoad, 12040, None, CUfunction function) {
    find<Function>(function);
}

STANDIN_ENTRY(cuFuncGetParamInfo, 12040, None, CUfunction function, std::size_t index, std::size_t* offset,
              std::size_t* size) {
    const std::vector<std::size_t>& sizes = find<Function>(function).code.parameter_sizes;
    require(index < sizes.size());
    // Alignments are not read, so the offsets are those of packed parameters.
    *offset = 0;
    for (std::size_t i = 0; i < index; ++i) {
        *offset += sizes[i];
    }
    *size = sizes[index];
}

STANDIN_ENTRY(cuFuncGetAttribute, 2020, None, int* value, CUfunction_attribute which, CUfunction function) {
    const Function& found = find<Function>(function);
    *value = which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
                 ? found.preferred_shared_percent
                 : static_cast<int>(function_attribute(found, which));
}

STANDIN_ENTRY(cuFuncSetAttribute, 9000, None, CUfunction handle, CUfunction_attribute which, int value) {
    auto& function = find<Function>(handle);
    if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        function.allows_large_clusters = value != 0;
        return;
    }
    if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        require(value >= -1 && value <= 100);
        function.preferred_shared_percent = value;
        return;
    }
    const auto bytes = static_cast<std::size_t>(value);
    require(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
            bytes <= most_shared_bytes(device_at(function.device).capability) - function.code.static_shared_bytes);
    function.dynamic_shared_limit = bytes;
}

} // namespace cubind::standin
