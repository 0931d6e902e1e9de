// The calls after which some work is known to be done. Its reports come before the program uses the results. The
// calls that create a stream are here too, since that is where looking for races begins.

#include "check/known_memory.hpp"
#include "instrument/host_kernels.hpp"
#include "instrument/reporting.hpp"
#include "instrument/wrap.hpp"
#include "work/observed.hpp"

namespace cubind::detail {
namespace {

cudaError_t then_report(cudaError_t status) noexcept {
    if (status != cudaErrorNotReady) {
        report_findings();
    }
    return status;
}

/// A reset frees the reports, and unloads the code.
template <class Real>
cudaError_t reset_device(Real real) {
    for (const Ref<Device>& device : devices_in_use()) {
        if (int current = 0; cudaGetDevice(&current) == cudaSuccess && current == device->ordinal()) {
            finish_and_report(*device);
            forget_device(*device);
        }
    }
    known_memory().remove_allocations();
    return real();
}

/// `CUBIND_DEBUG=races` has to see the copies that come before the first launch. A race needs a second stream.
cudaError_t then_watch(cudaError_t status) noexcept {
    try {
        if (status == cudaSuccess && !is_observed(Watch::Races) && (requested_debug_modes() & Watch::Races) != 0) {
            start_debug_modes();
        }
    } catch (const Error& error) {
        report(error.what());
    }
    return status;
}

} // namespace

CUBIND_WRAP(CUBIND_ALWAYS, cudaStreamCreate, (cudaStream_t * stream), then_watch(real(stream)))
CUBIND_WRAP(CUBIND_ALWAYS, cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
            then_watch(real(stream, flags)))
CUBIND_WRAP(CUBIND_ALWAYS, cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
            then_watch(real(stream, flags, priority)))

CUBIND_WRAP(CUBIND_ALWAYS, cudaDeviceSynchronize, (), then_report(real()))
CUBIND_WRAP(CUBIND_IF_PRESENT, cudaThreadSynchronize, (), then_report(real()))
CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaStreamSynchronize, _ptsz, (cudaStream_t stream), then_report(real(stream)))
CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaStreamQuery, _ptsz, (cudaStream_t stream), then_report(real(stream)))
CUBIND_WRAP(CUBIND_ALWAYS, cudaEventSynchronize, (cudaEvent_t event), then_report(real(event)))
CUBIND_WRAP(CUBIND_ALWAYS, cudaEventQuery, (cudaEvent_t event), then_report(real(event)))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaMemcpy, _ptds, (void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind),
                 then_report(real(to, from, bytes, kind)))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaMemcpy2D, _ptds,
                 (void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                  std::size_t height, cudaMemcpyKind kind),
                 then_report(real(to, to_pitch, from, from_pitch, width, height, kind)))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaMemcpyFromSymbol, _ptds,
                 (void* to, const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind),
                 then_report(real(to, symbol, bytes, offset, kind)))

CUBIND_WRAP(CUBIND_ALWAYS, cudaDeviceReset, (), reset_device(real))
CUBIND_WRAP(CUBIND_IF_PRESENT, cudaThreadExit, (), reset_device(real))

} // namespace cubind::detail
