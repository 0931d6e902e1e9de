// Functions that the linker wraps, so that the runtime finds the recorder in the driver's place, and so that tests can
// count its use of the heap.

#include "hooks.hpp"

#include "real.hpp"

namespace cubind::test::driver {
namespace {

PFN_cuGetProcAddress_v12000 real_get_proc_address = nullptr;
thread_local std::size_t allocations = 0;

CUresult get_proc_address(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
    const CUresult result = real_get_proc_address(name, function, version, flags, status);
    if (result == CUDA_SUCCESS && *function != nullptr) {
        *function = recorded_function(name, version, *function);
    }
    return result;
}

} // namespace

void* real_function(const char* name, int version) {
    void* function = nullptr;
    real_get_proc_address(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    // At exit the driver stops giving out its functions, while objects in statics still make calls.
    return function != nullptr ? function : reinterpret_cast<void*>(+[] { return CUDA_ERROR_DEINITIALIZED; });
}

std::size_t heap_allocations() {
    return allocations;
}

} // namespace cubind::test::driver

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names, for --wrap=dlsym
extern "C" void* __real_dlsym(void* library, const char* symbol);

extern "C" void* __wrap_dlsym(void* library, const char* symbol) {
    using namespace cubind::test::driver;
    void* const found = __real_dlsym(library, symbol);
    if (found == nullptr || std::string_view(symbol) != "cuGetProcAddress_v2") {
        return found;
    }
    real_get_proc_address = reinterpret_cast<PFN_cuGetProcAddress_v12000>(found);
    return reinterpret_cast<void*>(&cubind::test::driver::get_proc_address);
}

extern "C" void* __real__Znwm(std::size_t size);

/// `operator new`, for --wrap=_Znwm.
extern "C" void* __wrap__Znwm(std::size_t size) {
    using namespace cubind::test::driver;
    allocations += in_call ? 0 : 1;
    return __real__Znwm(size);
}

/// The driver maps memory where AddressSanitizer keeps a gap, and frees little of its own at exit.
extern "C" const char* __asan_default_options() {
    return "protect_shadow_gap=0:detect_leaks=0";
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
