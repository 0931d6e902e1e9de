#include "standin/entry.hpp"

#include "standin/capture.hpp"

#include <algorithm>

namespace cubind::standin {
namespace {

std::map<std::string_view, const Entry*>& entries() {
    static auto* const all = new std::map<std::string_view, const Entry*>;
    return *all;
}

/// From these versions on, the names stand for functions with other parameters.
constexpr std::array<std::pair<std::string_view, int>, 3> changed_signatures{
    {{"cuCtxSynchronize", 13000}, {"cuCtxGetDevice", 13000}, {"cuStreamGetCtx", 12050}}};

CUresult changed_signature() {
    const Exclusive exclusive;
    world().misuses.emplace_back("a function was called with the parameters of an earlier version");
    return CUDA_ERROR_INVALID_VALUE;
}

void* find_function(std::string_view name, int version) {
    const std::vector<std::string>& missing = world().machine.missing_entries;
    const auto found = entries().find(name);
    if (found == entries().end() || version < found->second->version ||
        std::find(missing.begin(), missing.end(), name) != missing.end()) {
        return nullptr;
    }
    for (const auto& [changed, since] : changed_signatures) {
        if (changed == name && version >= since) {
            return reinterpret_cast<void*>(&changed_signature);
        }
    }
    return found->second->function;
}

/// Returns the failure that was planned for it, if any.
CUresult note_call(const char* name) {
    World& state = world();
    if (state.observer != nullptr) {
        return state.observer->on_call(name);
    }
    state.calls.push_back(name);
    if (const auto planned = state.failures_by_index.extract(state.calls.size() - 1)) {
        state.has_failed_a_call = true;
        return static_cast<CUresult>(planned.mapped());
    }
    const auto planned = state.failures_by_name.extract(name);
    return planned ? static_cast<CUresult>(planned.mapped()) : CUDA_SUCCESS;
}

const char* error_name(CUresult result) {
    switch (result) {
#define STANDIN_NAME(code) \
    case code:             \
        return #code;
        STANDIN_NAME(CUDA_ERROR_INVALID_VALUE)
        STANDIN_NAME(CUDA_ERROR_OUT_OF_MEMORY)
        STANDIN_NAME(CUDA_ERROR_INVALID_CONTEXT)
        STANDIN_NAME(CUDA_ERROR_INVALID_HANDLE)
        STANDIN_NAME(CUDA_ERROR_INVALID_PTX)
        STANDIN_NAME(CUDA_ERROR_NO_BINARY_FOR_GPU)
        STANDIN_NAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        STANDIN_NAME(CUDA_ERROR_NOT_FOUND)
        STANDIN_NAME(CUDA_ERROR_NOT_PERMITTED)
        STANDIN_NAME(CUDA_ERROR_NOT_SUPPORTED)
        STANDIN_NAME(CUDA_ERROR_ILLEGAL_ADDRESS)
        STANDIN_NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        STANDIN_NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        STANDIN_NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        STANDIN_NAME(CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        STANDIN_NAME(CUDA_ERROR_UNKNOWN)
#undef STANDIN_NAME
    default:
        throw Refusal{CUDA_ERROR_INVALID_VALUE};
    }
}

} // namespace

Entry::Entry(const char* its_name, int its_version, unsigned its_rules, void* its_function)
    : name(its_name), version(its_version), rules(its_rules), function(its_function) {
    entries().emplace(name, this);
}

CUresult Entry::run(void (*body)(const void*), const void* closure) const {
    const Exclusive exclusive;
    if (exclusive.is_nested && (rules & BeforeInit) == 0) {
        world().reasons.emplace(CUDA_ERROR_NOT_PERMITTED, "code that the device runs may not call the driver");
        return CUDA_ERROR_NOT_PERMITTED;
    }
    world().call_under_way = name;
    world().releasing = (rules & Releases) != 0;
    const CUresult planned = note_call(name);
    world().failing = planned != CUDA_SUCCESS;
    if (world().failing && (rules & Releases) == 0) {
        return planned;
    }
    try {
        require(!world().is_shut_down, CUDA_ERROR_DEINITIALIZED);
        require(world().initialised || (rules & BeforeInit) != 0, CUDA_ERROR_NOT_INITIALIZED);
        if ((rules & NeedsContext) != 0) {
            static_cast<void>(current_device());
        }
        if ((rules & Unsafe) != 0) {
            check_unsafe_call();
        }
        body(closure);
    } catch (const Refusal& refusal) {
        return refusal.result;
    }
    return planned;
}

STANDIN_ENTRY(cuGetErrorName, 6000, BeforeInit, CUresult result, const char** name) {
    *name = error_name(result);
}

STANDIN_ENTRY(cuGetErrorString, 6000, BeforeInit, CUresult result, const char** meaning) {
    const auto [first, end] = world().reasons.equal_range(result);
    *meaning = first != end ? std::prev(end)->second.c_str() : "from the stand-in driver";
}

CUresult cubind_standin_get_proc_address(const char* name, void** function, int version, cuuint64_t /*flags*/,
                                         CUdriverProcAddressQueryResult* status) {
    const Exclusive exclusive;
    if (version > world().machine.driver_version) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *function = find_function(name, version);
    if (status != nullptr) {
        *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    }
    return CUDA_SUCCESS;
}

} // namespace cubind::standin
