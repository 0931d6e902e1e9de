#pragma once

#include "standin/standin.hpp"

#include <cuda.h>

#include <memory>
#include <thread>

namespace cubind::standin {

/// Thrown to end a driver call with this result.
struct Refusal {
    CUresult result;
};

void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE);

/// Notes one of `misuses()` against the call under way, and refuses it.
[[noreturn]] void misuse(const std::string& what, CUresult result);

/// What a handle names. Handles are numbers that are never used again, so a stale one is always caught.
struct Object {
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    std::uintptr_t id = 0;
    /// For `leaks()`. Empty for a part of another object.
    std::string_view kind;
    /// A device's ordinal, or -1 for what belongs to no context.
    int device = -1;

    template <class Handle>
    [[nodiscard]] Handle handle() const {
        return reinterpret_cast<Handle>(id);
    }
};

struct Device {
    int capability = 0;
    int retains = 0;
    bool faulted = false;
    /// Until the context is retained again.
    bool is_reset = false;
    unsigned resets = 0;
    std::size_t used_bytes = 0;
    CUstream default_stream = nullptr;
    std::vector<CUcontext> peers{};
    std::size_t stack_limit = 1024;
    std::size_t heap_limit = std::size_t{8} << 20U;
};

struct Allocation;
struct Capture;

struct Observer;

struct World {
    Machine machine;
    Observer* observer = nullptr;
    bool initialised = false;
    bool is_shut_down = false;
    std::vector<Device> devices;
    std::map<std::uintptr_t, std::unique_ptr<Object>> objects;
    /// By address. Freed ones stay, so that their addresses are not used again.
    std::map<std::uintptr_t, std::shared_ptr<Allocation>> allocations;
    std::vector<std::shared_ptr<Capture>> captures;

    /// The values of conditional nodes.
    std::map<CUgraphConditionalHandle, bool> conditions;

    /// This log, and that of calls, stay empty under an observer, which keeps what it needs.
    std::vector<Work> work;
    std::size_t work_count = 0;
    Clock finished;
    /// All of each device's work.
    std::map<int, Clock> queued;

    std::vector<const char*> calls;
    const char* call_under_way = "";
    std::vector<std::string> misuses;
    /// What `cuGetErrorString` says of a result, where there is more to say than its name. The last one counts.
    std::multimap<CUresult, std::string> reasons;
    std::map<std::size_t, int> failures_by_index;
    std::map<std::string, int, std::less<>> failures_by_name;
    bool has_failed_a_call = false;
    /// The call under way releases something, and will then report a planned failure.
    bool failing = false;
    /// The call under way releases something, which it does even in a lost context.
    bool releasing = false;
};

/// Sees what the stand-in does, while the world is locked.
struct Observer {
    /// Before each call. Any result but success fails it.
    virtual CUresult on_call(std::string_view function) = 0;
    /// When a kernel runs. An exception makes it fault.
    virtual void on_kernel(const Work& launch, CUfunction function) = 0;

protected:
    ~Observer() = default;
};

/// Only for a thread that holds an `Exclusive`.
[[nodiscard]] World& world();
void replace_world(const Machine& machine);

/// Locks the world, in a way that ThreadSanitizer does not see: it would take every two driver calls as ordered, and
/// so miss most races between their callers. A thread may hold several.
class Exclusive {
public:
    Exclusive();
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

    /// Whether the thread already held one, as it does in an `Observer`.
    const bool is_nested;
};

/// Trivially destructible, since objects in statics make calls after a thread's own are gone.
struct ThreadState {
    std::array<int, 16> contexts{};
    std::size_t depth = 0;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    bool in_call = false;
};

[[nodiscard]] ThreadState& this_thread() noexcept;

[[nodiscard]] Device& device_at(int ordinal);
/// Loses the device's context, as a kernel's illegal access does.
void lose_context(int ordinal, const std::string& reason);
/// Refuses the call if the device's context is destroyed or lost.
void require_usable(int ordinal);
/// The device of this thread's current context.
[[nodiscard]] int current_device();
[[nodiscard]] CUcontext context_of(int ordinal);

void adopt(std::unique_ptr<Object> object, std::string_view kind, int device);
void destroy(const Object& object);
[[nodiscard]] Object& find_object(const void* handle);

template <class T>
T& create(std::string_view kind, int device) {
    auto* object = new T;
    adopt(std::unique_ptr<Object>(object), kind, device);
    return *object;
}

template <class T>
T& find(const void* handle) {
    auto* object = dynamic_cast<T*>(&find_object(handle));
    if (object == nullptr) {
        misuse("a handle of another type", CUDA_ERROR_INVALID_HANDLE);
    }
    return *object;
}

} // namespace cubind::standin
