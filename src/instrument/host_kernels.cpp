#include "instrument/host_kernels.hpp"

#include "instrument/noted_module.hpp"
#include "instrument/reporting.hpp"

#include <cuda_runtime_api.h>

#include <shared_mutex>
#include <unordered_map>

namespace cubind::detail {

struct HostKernels {
    /// A program and its libraries may each have a copy of the CUDA runtime, with modules of its own.
    using Runtime = cudaError_t (*)(cudaFunction_t*, const void*);

    struct Registration {
        const CarriedCode* code;
        const char* symbol;
    };
    struct Loaded {
        unsigned long long context;
        Runtime runtime;
        HostKernel found;
    };
    struct Entry {
        const void* function = nullptr;
        /// Several objects may have an instance of one template.
        std::vector<Registration> registrations;
        std::vector<Loaded> loaded;
    };

    /// Guards the next three. No other lock is taken under it.
    std::shared_mutex mutex;
    /// By host function and by handle.
    std::unordered_map<const void*, std::shared_ptr<Entry>> entries;
    std::unordered_map<CUfunction, const void*> by_copy;
    std::vector<Ref<Device>> devices;

    /// Guards the rest, and is held while a module is made.
    std::recursive_mutex modules_mutex;
    std::map<std::tuple<const Device*, CUmodule, const void*>, Ref<ModuleState>> modules;
};

namespace {

HostKernels& host_kernels() {
    return process().host_kernels.get();
}

/// 0 if the thread has no context yet.
unsigned long long current_context_id() noexcept {
    unsigned long long id = 0;
    return driver_in_use().ctx_get_id(nullptr, &id).ok() ? id : 0;
}

Kernel* kernel_with_symbol(ModuleState& module, std::string_view symbol) {
    Kernel* bound = module.bound_kernel_with(symbol);
    return bound != nullptr ? bound : module.find_kernel(symbol);
}

/// Throws with the reason why the kernel has to run as it is.
Kernel& load_kernel(CUfunction plain, const std::vector<HostKernels::Registration>& registrations) {
    CUcontext context = nullptr;
    check(driver().ctx_get_current(&context), "find the current context");
    const Ref<Device> device = Device::open(ordinal_of(context));
    if (device->context() != context) {
        fail(ErrorCode::Unsupported, "it runs in a context that the program made itself");
    }
    const ContextGuard guard(*device);
    CUmodule native = nullptr;
    check(runtime_only_entry<PFN_cuFuncGetModule_v11000>("cuFuncGetModule", 11000)(&native, plain), "find its module");
    for (const auto& [code, symbol] : registrations) {
        const auto load = [&, &notes = *code] { return load_noted_module(*device, native, {notes.notes, notes.size}); };
        const Ref<ModuleState> module =
            code->bindings != nullptr
                ? Ref<ModuleState>(&Access::state(code->bindings(Context::create(device->ordinal()))))
                : borrowed_module(*device, native, code, load);
        if (Kernel* kernel = module && module->native() == native ? kernel_with_symbol(*module, symbol) : nullptr) {
            kernel->launched->prepare(0);
            return *kernel;
        }
    }
    fail(ErrorCode::KernelMissing, "the code that was loaded for it is not the instrumented one");
}

[[gnu::noinline]] HostKernel find_slowly(HostKernels::Entry& entry) {
    HostKernels& all = host_kernels();
    HostKernel found;
    // This also has the runtime make its context current, and load the kernel.
    if (cudaGetFuncBySymbol(&found.plain, entry.function) != cudaSuccess) {
        return {};
    }
    const auto registrations = [&] {
        const std::shared_lock lock(all.mutex);
        return entry.registrations;
    }();
    try {
        found.kernel = &load_kernel(found.plain, registrations);
        found.recurses = has_recursion(found.kernel->module());
    } catch (const Error& error) {
        // A setting that is misspelt would otherwise turn every check off.
        if (error.code() == ErrorCode::InvalidArgument) {
            report(error.what());
        }
        say_unchecked(source_name(registrations.front().symbol), error.what());
    }
    CUfunction copy = found.kernel != nullptr ? found.kernel->launched->prepare(0) : nullptr;
    const std::lock_guard lock(all.mutex);
    entry.loaded.push_back({current_context_id(), cudaGetFuncBySymbol, found});
    if (copy != nullptr && copy != found.plain) {
        all.by_copy[copy] = entry.function;
    }
    return found;
}

} // namespace

HostKernel find_host_kernel(const void* function) {
    HostKernels& all = host_kernels();
    const unsigned long long context = current_context_id();
    std::shared_lock lock(all.mutex);
    const auto known = all.entries.find(function);
    if (known == all.entries.end() || driver_in_use().is_fake) {
        return {};
    }
    HostKernels::Entry& entry = *known->second;
    for (const HostKernels::Loaded& loaded : entry.loaded) {
        if (loaded.context == context && context != 0 && loaded.runtime == cudaGetFuncBySymbol) {
            return loaded.found;
        }
    }
    lock.unlock();
    return find_slowly(entry);
}

const CarriedCode* code_of(const void* function) {
    HostKernels& all = host_kernels();
    const std::shared_lock lock(all.mutex);
    const auto known = all.entries.find(function);
    return known != all.entries.end() ? known->second->registrations.front().code : nullptr;
}

void add_handle(const void* handle, const void* function) {
    HostKernels& all = host_kernels();
    const std::lock_guard lock(all.mutex);
    if (const auto known = all.entries.find(function); known != all.entries.end()) {
        all.entries.insert_or_assign(handle, std::shared_ptr(known->second));
    }
}

const void* host_function_of(CUfunction copy) {
    HostKernels& all = host_kernels();
    const std::shared_lock lock(all.mutex);
    const auto known = all.by_copy.find(copy);
    return known != all.by_copy.end() ? known->second : nullptr;
}

Ref<ModuleState> borrowed_module(Device& device, CUmodule native, const void* object,
                                 const std::function<Ref<ModuleState>()>& make) {
    HostKernels& all = host_kernels();
    const std::lock_guard making(all.modules_mutex);
    const std::tuple key(&device, native, object);
    if (const auto known = all.modules.find(key); known != all.modules.end()) {
        return known->second;
    }
    Ref<ModuleState> module = all.modules[key] = make();
    const std::lock_guard lock(all.mutex);
    if (std::ranges::count(all.devices, &device, &Ref<Device>::get) == 0) {
        all.devices.emplace_back(&device);
        report_at_exit();
    }
    return module;
}

std::vector<Ref<Device>> devices_in_use() {
    HostKernels& all = host_kernels();
    const std::shared_lock lock(all.mutex);
    return all.devices;
}

void forget_device(const Device& device) {
    HostKernels& all = host_kernels();
    const std::lock_guard making(all.modules_mutex);
    {
        const std::lock_guard lock(all.mutex);
        const auto is_on_it = [&](const HostKernels::Loaded& loaded) {
            return loaded.found.kernel != nullptr && &loaded.found.kernel->device() == &device;
        };
        for (const auto& [function, entry] : all.entries) {
            std::erase_if(entry->loaded, is_on_it);
        }
        std::erase_if(all.devices, [&](const Ref<Device>& each) { return each.get() == &device; });
    }
    std::erase_if(all.modules, [&](const auto& module) { return std::get<0>(module.first) == &device; });
}

/// Each object file calls this for each of its kernels, as it is loaded.
extern "C" [[gnu::visibility("hidden")]] void cubind_register_kernel(const CarriedCode* code, const void* function,
                                                                     const char* symbol) {
    HostKernels& all = host_kernels();
    const std::lock_guard lock(all.mutex);
    std::shared_ptr<HostKernels::Entry>& entry = all.entries[function];
    if (!entry) {
        entry = std::make_shared<HostKernels::Entry>();
        entry->function = function;
    }
    entry->registrations.push_back({code, symbol});
}

} // namespace cubind::detail
