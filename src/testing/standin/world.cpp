#include "standin/world.hpp"

#include <mutex>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): ThreadSanitizer's own names, which are null without it.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
// NOLINTEND(readability-identifier-naming)

namespace cubind::standin {
namespace {

std::mutex world_mutex;
/// Never destroyed at exit, when objects in statics still make calls.
World* the_world = nullptr;
std::uintptr_t last_handle = 0x10000;

} // namespace

void require(bool condition, CUresult otherwise) {
    if (!condition) {
        throw Refusal{otherwise};
    }
}

void misuse(const std::string& what, CUresult result) {
    world().misuses.push_back(std::string(world().call_under_way) + ": " + what);
    world().reasons.emplace(result, what);
    throw Refusal{result};
}

World& world() {
    if (the_world == nullptr) {
        replace_world({});
    }
    return *the_world;
}

void replace_world(const Machine& machine) {
    auto* next = new World;
    next->machine = machine;
    for (const int capability : machine.devices) {
        next->devices.push_back({.capability = capability});
    }
    // The runtime calls cuInit once in a process.
    next->initialised = the_world != nullptr && the_world->initialised;
    delete the_world;
    the_world = next;
}

Exclusive::Exclusive() : is_nested(std::exchange(this_thread().in_call, true)) {
    if (is_nested) {
        return;
    }
    if (AnnotateIgnoreSyncBegin != nullptr) {
        AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    }
    world_mutex.lock();
}

Exclusive::~Exclusive() {
    if (is_nested) {
        return;
    }
    world_mutex.unlock();
    if (AnnotateIgnoreSyncEnd != nullptr) {
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
        AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
    }
    this_thread().in_call = false;
}

ThreadState& this_thread() noexcept {
    static constinit thread_local ThreadState state;
    return state;
}

Device& device_at(int ordinal) {
    require(ordinal >= 0 && static_cast<std::size_t>(ordinal) < world().devices.size(), CUDA_ERROR_INVALID_DEVICE);
    return world().devices[static_cast<std::size_t>(ordinal)];
}

void lose_context(int ordinal, const std::string& reason) {
    device_at(ordinal).faulted = true;
    world().reasons.emplace(CUDA_ERROR_ILLEGAL_ADDRESS, reason);
    for (const auto& [stream, number] : world().queued[ordinal]) {
        world().finished[stream] = number;
    }
}

void require_usable(int ordinal) {
    if (device_at(ordinal).retains == 0) {
        misuse("a context that was released", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    }
    require(!device_at(ordinal).faulted || world().releasing, CUDA_ERROR_ILLEGAL_ADDRESS);
}

int current_device() {
    const ThreadState& thread = this_thread();
    require(thread.depth != 0, CUDA_ERROR_INVALID_CONTEXT);
    const int ordinal = thread.contexts.at(thread.depth - 1);
    require_usable(ordinal);
    return ordinal;
}

CUcontext context_of(int ordinal) {
    return reinterpret_cast<CUcontext>(0x1000 + static_cast<std::uintptr_t>(ordinal));
}

void adopt(std::unique_ptr<Object> object, std::string_view kind, int device) {
    object->id = last_handle += 16;
    object->kind = kind;
    object->device = device;
    world().objects.emplace(last_handle, std::move(object));
}

void destroy(const Object& object) {
    world().objects.erase(std::uintptr_t{object.id});
}

Object& find_object(const void* handle) {
    const auto found = world().objects.find(reinterpret_cast<std::uintptr_t>(handle));
    if (found == world().objects.end()) {
        misuse(handle == nullptr ? "a null handle" : "a handle that was destroyed", CUDA_ERROR_INVALID_HANDLE);
    }
    if (found->second->device >= 0) {
        require_usable(found->second->device);
    }
    return *found->second;
}

} // namespace cubind::standin
