// The calls that allocate and free. The driver can tell any pointer's allocation, but asking it takes longer, and
// cannot be done for the pointers that a graph's kernels read from memory.

#include "check/known_memory.hpp"
#include "instrument/wrap.hpp"

#include <link.h>
#include <sys/auxv.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker defines it
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace cubind::detail {
namespace {

/// A library's memory is often freed by a program that cubind does not see, which would leave a note that is untrue.
bool is_linked_into_program() noexcept {
    return getauxval(AT_PHDR) == reinterpret_cast<std::uintptr_t>(&__ehdr_start) + __ehdr_start.e_phoff;
}

cudaError_t note_allocation(cudaError_t status, void* const* start, std::size_t bytes) {
    if (status == cudaSuccess && *start != nullptr && is_linked_into_program()) {
        known_memory().add_allocation(reinterpret_cast<std::uintptr_t>(*start), bytes);
    }
    return status;
}

cudaError_t note_rows(cudaError_t status, void* const* start, const std::size_t* pitch, std::size_t rows) {
    return note_allocation(status, start, status == cudaSuccess ? *pitch * rows : 0);
}

/// What a capture allocates belongs to its graph, which may free it at any time.
cudaError_t note_unless_captured(cudaError_t status, void* const* start, std::size_t bytes, cudaStream_t stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
    return status == cudaSuccess && cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
                   capture == cudaStreamCaptureStatusNone
               ? note_allocation(status, start, bytes)
               : status;
}

/// Before the free, after which another thread may be given the address.
void* forgotten(void* start) noexcept {
    known_memory().remove_allocation(reinterpret_cast<std::uintptr_t>(start));
    return start;
}

} // namespace

CUBIND_WRAP(CUBIND_ALWAYS, cudaMalloc, (void** start, std::size_t bytes),
            note_allocation(real(start, bytes), start, bytes))
CUBIND_WRAP(CUBIND_ALWAYS, cudaMallocHost, (void** start, std::size_t bytes),
            note_allocation(real(start, bytes), start, bytes))
CUBIND_WRAP(CUBIND_ALWAYS, cudaHostAlloc, (void** start, std::size_t bytes, unsigned flags),
            note_allocation(real(start, bytes, flags), start, bytes))
CUBIND_WRAP(CUBIND_ALWAYS, cudaMallocManaged, (void** start, std::size_t bytes, unsigned flags),
            note_allocation(real(start, bytes, flags), start, bytes))
CUBIND_WRAP(CUBIND_ALWAYS, cudaMallocPitch, (void** start, std::size_t* pitch, std::size_t width, std::size_t rows),
            note_rows(real(start, pitch, width, rows), start, pitch, rows))

CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaMallocAsync, _ptsz, (void** start, std::size_t bytes, cudaStream_t stream),
                 note_unless_captured(real(start, bytes, stream), start, bytes,
                                      stream != nullptr ? stream : default_stream))
CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaMallocFromPoolAsync, _ptsz,
                 (void** start, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
                 note_unless_captured(real(start, bytes, pool, stream), start, bytes,
                                      stream != nullptr ? stream : default_stream))

CUBIND_WRAP(CUBIND_ALWAYS, cudaFree, (void* start), real(forgotten(start)))
CUBIND_WRAP(CUBIND_ALWAYS, cudaFreeHost, (void* start), real(forgotten(start)))
CUBIND_WRAP_BOTH(CUBIND_ALWAYS, cudaFreeAsync, _ptsz, (void* start, cudaStream_t stream),
                 real(forgotten(start), stream))

} // namespace cubind::detail
