#include "driver/driver.hpp"

#include "driver/shared_library.hpp"

#include <cubind/context.hpp>

#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

namespace cubind {
namespace detail {

struct DriverTables {
    std::mutex mutex;
    std::optional<Driver> real;
    Driver fake;
};

namespace {

constexpr int oldest_driver = 12040;
constexpr std::string_view driver_remedy = "install an NVIDIA driver for CUDA 12.4 or newer";

void* find_entry(const Driver& table, const char* name, int version) {
    void* function = nullptr;
    const CUresult result =
        table.get_proc_address(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    return result == CUDA_SUCCESS ? function : nullptr;
}

Driver read_table(PFN_cuGetProcAddress_v12000 get_proc_address) {
    Driver table;
    table.get_proc_address = get_proc_address;
#define CUBIND_FIND(member, name, version) \
    table.member = {reinterpret_cast<PFN_##name##_v##version>(find_entry(table, #name, version)), #name};
    CUBIND_DRIVER_ENTRIES(CUBIND_FIND)
#undef CUBIND_FIND
    return table;
}

std::string describe(const Driver& table, Status status) {
    const char* name = nullptr;
    const char* meaning = nullptr;
    if (!table.get_error_name(status.result, &name).ok() || !table.get_error_string(status.result, &meaning).ok()) {
        return concat(status.function, " gave error ", static_cast<int>(status.result));
    }
    return concat(status.function, " gave ", name, " (", meaning, ")");
}

void initialise(Driver& table) {
    Status status = table.get_version(&table.version);
    if (status.ok() && table.version < oldest_driver) {
        fail(ErrorCode::LibraryUnavailable, "the NVIDIA driver supports only CUDA ", cuda_version_text(table.version),
             "; ", driver_remedy);
    }
    if (status.ok()) {
        status = table.init(0);
    }
    if (status.result == CUDA_ERROR_NO_DEVICE) {
        throw Error(ErrorCode::NoDevice, "this machine has 0 CUDA devices; check CUDA_VISIBLE_DEVICES", status.result);
    }
    if (!status.ok()) {
        // The parent may have used CUDA through other code, which left no fork handler of ours.
        const bool may_be_fork = status.result == CUDA_ERROR_NOT_INITIALIZED;
        throw Error(ErrorCode::LibraryUnavailable,
                    concat("cannot start the NVIDIA driver: ", describe(table, status), "; ",
                           may_be_fork ? "if the parent process used CUDA, fork before it does; otherwise " : "",
                           driver_remedy),
                    status.result);
    }
}

void enter_forked_child() {
    process().is_forked = true;
    process().driver = nullptr;
}

struct Diagnosis {
    ErrorCode code;
    std::string_view advice;
    bool is_fault = false;
};

/// CUDA_ERROR_CONTAINED, _TENSOR_MEMORY_LEAK, _MPS_CLIENT_TERMINATED and _EXTERNAL_DEVICE, which end the process's use
/// of the device too. The headers of CUDA 12.4 do not name them all.
constexpr std::array newer_fatal_results{226, 721, 810, 911};

Diagnosis diagnose_result(CUresult result) {
    if (result == needs_newer_driver) {
        return {ErrorCode::Unsupported, "; this feature needs a newer NVIDIA driver"};
    }
    if (std::ranges::count(newer_fatal_results, static_cast<int>(result)) != 0) {
        return {ErrorCode::ContextLost, "; the context is lost until the process restarts"};
    }
    switch (result) {
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
        return {ErrorCode::ContextLost, "; other code reset the device, as cudaDeviceReset() does"};
    case CUDA_ERROR_DEINITIALIZED:
        return {ErrorCode::ContextLost, "; the process is exiting and the driver has shut down, so do this before "
                                        "main returns"};
    case CUDA_ERROR_OUT_OF_MEMORY:
        return {ErrorCode::OutOfMemory, ""};
    case CUDA_ERROR_NOT_PERMITTED:
        return {ErrorCode::Driver, "; if this is a host function, it cannot use CUDA"};
    case CUDA_ERROR_NOT_SUPPORTED:
        return {ErrorCode::Unsupported, ""};
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return {ErrorCode::ContextLost, ", so the context is lost until the process restarts", true};
    case CUDA_ERROR_STREAM_CAPTURE_UNJOINED:
        return {ErrorCode::CaptureViolation, "; a stream was forked into the capture and not joined: make the "
                                             "capturing stream wait for an event recorded after that stream's work"};
    case CUDA_ERROR_STREAM_CAPTURE_INVALIDATED:
        return {ErrorCode::CaptureViolation, "; an earlier call that cannot be captured spoiled the capture"};
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_MERGE:
    case CUDA_ERROR_STREAM_CAPTURE_UNMATCHED:
    case CUDA_ERROR_STREAM_CAPTURE_ISOLATION:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
    case CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD:
    case CUDA_ERROR_CAPTURED_EVENT:
        return {ErrorCode::CaptureViolation, "; do this before or after the capture"};
    default:
        return {ErrorCode::Driver, ""};
    }
}

} // namespace

const Driver& load_driver() {
    if (process().is_forked) {
        fail(ErrorCode::UsedAfterFork, "this process was forked after its parent used CUDA, which the driver does not "
                                       "survive; fork before the first use, or exec in the child");
    }
    DriverTables& tables = process().drivers.get();
    const std::lock_guard lock(tables.mutex);
    if (!tables.real) {
        const SharedLibrary library("the NVIDIA driver", {"libcuda.so.1"}, driver_remedy);
        Driver table = read_table(library.get<PFN_cuGetProcAddress_v12000>("cuGetProcAddress_v2"));
        initialise(table);
        pthread_atfork(nullptr, nullptr, enter_forked_child);
        tables.real = table;
    }
    process().driver.store(&*tables.real, std::memory_order_release);
    return *tables.real;
}

void substitute_driver(PFN_cuGetProcAddress_v12000 get_proc_address) {
    DriverTables& tables = process().drivers.get();
    const std::lock_guard lock(tables.mutex);
    if (get_proc_address != nullptr) {
        tables.fake = read_table(get_proc_address);
        tables.fake.is_fake = true;
        initialise(tables.fake);
    }
    ++process().driver_changes;
    process().driver.store(get_proc_address != nullptr ? &tables.fake : nullptr, std::memory_order_release);
}

std::string cuda_version_text(int version) {
    return concat(version / 1000, ".", version % 1000 / 10);
}

Error driver_error(Status status, std::string_view action, std::string_view culprit) {
    const Diagnosis diagnosis = diagnose_result(status.result);
    std::string message = concat("cannot ", action, ": ", describe(driver(), status));
    if (!diagnosis.is_fault) {
        message += diagnosis.advice;
    } else if (culprit.empty()) {
        message += concat("; an earlier kernel faulted", diagnosis.advice, ". Run with CUBIND_DEBUG=sync to see which");
    } else {
        message += concat("; ", culprit, diagnosis.advice);
    }
    if (status.result == CUDA_ERROR_ILLEGAL_ADDRESS && process().has_recursion) {
        message += ". A kernel that recurses may have run out of stack: see Context::set_stack_limit";
    }
    return {diagnosis.code, message, status.result};
}

bool check_done(Status status, std::string_view action) {
    if (status.result == CUDA_ERROR_NOT_READY) {
        return false;
    }
    check(status, action);
    return true;
}

} // namespace detail

void* driver_function(const char* name, int version) {
    const detail::Driver& table = detail::driver();
    detail::note_other_code();
    void* function = detail::find_entry(table, name, version);
    if (function == nullptr) {
        detail::fail(ErrorCode::Unsupported, "the driver, for CUDA ", detail::cuda_version_text(table.version),
                     ", has no ", name, " of version ", detail::cuda_version_text(version));
    }
    return function;
}

} // namespace cubind
