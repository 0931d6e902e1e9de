#pragma once

// The runtime is a static library, so a program and each of its plugins may have a copy. Objects pass between them,
// which is safe only if the copies agree on ids, captures and locks. Whatever would be a global variable is therefore
// kept here, once for all the copies of one release.

#include <atomic>
#include <cstdint>

namespace cubind::detail {

struct AllocationIndex;
struct AllowedRaces;
struct CacheChoice;
struct CaptureList;
struct ContextState;
class Device;
struct Driver;
struct DriverTables;
struct HostKernels;
class InsideCallback;
struct KernelIndex;
class KnownMemory;
class Object;
struct PrintedLines;
struct RaceWatch;
template <class T>
class Registry;
class Scanner;
class VariantWatch;

/// Made on first use, by the file that defines `T`. It is never destroyed, since a handle in a static variable may
/// outlive any other.
template <class T>
class Lazy {
public:
    [[nodiscard]] T& get() {
        T* known = made_.load(std::memory_order_acquire);
        if (known == nullptr) {
            T* fresh = new T;
            if (made_.compare_exchange_strong(known, fresh)) {
                return *fresh;
            }
            delete fresh;
        }
        return *known;
    }

private:
    std::atomic<T*> made_{nullptr};
};

/// What would be `thread_local`. Only its own thread touches it.
struct ThreadState {
    InsideCallback* innermost_callback = nullptr;
    VariantWatch* innermost_variant_watch = nullptr;
    /// How many `DeferReleases` are alive, and the list of objects that wait for them to end.
    unsigned deferring = 0;
    Object* first_deferred = nullptr;
    bool in_host_function = false;
    /// For `CUBIND_DEBUG=races`: see `IncidentalWaits` and `OwnCalls`, and how many contexts cubind has pushed.
    bool has_incidental_waits = false;
    bool makes_own_calls = false;
    int pushed_contexts = 0;
    /// 0 until `this_thread_id` is called.
    std::uint64_t id = 0;
};

/// The bits of `Process::watching`: the modes of `CUBIND_DEBUG`, and whether objects of a fake driver may be alive.
struct Watch {
    enum : unsigned { Sync = 1, Trace = 2, Fake = 4, Continue = 8, Races = 16, Nan = 32, Inf = 64 };
};

/// All the state of the process. The first members are what every launch or release reads, and need no lock.
struct Process {
    ThreadState& (*thread)() noexcept = nullptr;
    /// Null until the first use, and in a forked child.
    std::atomic<const Driver*> driver{nullptr};
    /// Counts the times that a fake driver came or went.
    std::atomic<unsigned> driver_changes{0};
    /// While it is not 0, all work takes the slow path of `work/observed.hpp`.
    std::atomic<unsigned> watching{0};
    /// How many streams cubind is capturing.
    std::atomic<unsigned> captures{0};
    /// How many capture callbacks are running. While none is, a launch need not look at its thread's state.
    std::atomic<unsigned> callbacks{0};
    /// Set in a forked child, whose objects all name the parent's driver state and must never be destroyed.
    std::atomic<bool> is_forked{false};
    /// Whether a kernel with no bound on its stack has been launched, which may explain a fault.
    std::atomic<bool> has_recursion{false};
    /// Set by a sign that other code gives the driver work or waits for it, such as a request for a native handle.
    std::atomic<bool> has_other_code{false};
    /// On its own cache line, since the members above hardly ever change.
    alignas(64) std::atomic<std::uint64_t> last_id{0};

    // Each of these is guarded by a mutex of its own, which is its member.

    /// The real driver's functions and a fake one's. Locked while the driver is loaded.
    Lazy<DriverTables> drivers;
    /// Those that are open. Locked while one is made; `contexts` before `devices`, and both before `drivers`.
    Lazy<Registry<Device>> devices;
    Lazy<Registry<ContextState>> contexts;
    /// The captures that cubind began. The lock is recursive, and is held while work is added to one.
    Lazy<CaptureList> active_captures;
    /// What checked kernels' raw pointers are held to.
    Lazy<KnownMemory> known_memory;
    /// Owned memory, by its address. Only the lock above is taken under this one, and none under the next two.
    Lazy<AllocationIndex> allocations;
    /// The kernels in use, by the driver's handle.
    Lazy<KernelIndex> kernels;
    /// What `jit::set_cache_settings` was last given.
    Lazy<CacheChoice> cache_choice;
    /// The kernels that the CUDA runtime loads in an instrumented program, and what has been said of them.
    Lazy<HostKernels> host_kernels;
    Lazy<PrintedLines> printed_lines;
    /// For the modes of `CUBIND_DEBUG`. `allowed_races` is locked under the locks of `race_watch`.
    Lazy<RaceWatch> race_watch;
    Lazy<AllowedRaces> allowed_races;
    Lazy<Registry<Scanner>> scanners;
};

[[gnu::visibility("hidden")]] extern std::atomic<Process*> known_process;
[[gnu::visibility("hidden")]] Process& find_process() noexcept;

inline Process& process() noexcept {
    Process* known = known_process.load(std::memory_order_acquire);
    return known != nullptr ? *known : find_process();
}

inline ThreadState& this_thread() noexcept {
    return process().thread();
}

/// Has `dlclose` leave the file that holds this address in memory.
void keep_loaded(const void* address);

/// Never 0, and never the same twice in a process.
[[nodiscard]] inline std::uint64_t unique_id() noexcept {
    return process().last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

/// Unlike a `std::thread::id`, it is never given to a later thread.
[[nodiscard]] inline std::uint64_t this_thread_id() noexcept {
    std::uint64_t& id = this_thread().id;
    return id != 0 ? id : id = unique_id();
}

} // namespace cubind::detail
