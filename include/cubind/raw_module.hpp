#pragma once

#include <cubind/artifact.hpp>
#include <cubind/context.hpp>
#include <cubind/device_span.hpp>
#include <cubind/kernel_info.hpp>

#include <vector>

namespace cubind {

namespace bindings {
class Module;
}

/// The second argument of a generated `create`.
struct LoadOptions {
    /// Loads this architecture's image, such as "80", in place of the best one for the device.
    /// Throws `TierAboveLimit` if the profile forbids it.
    std::string architecture{};
    /// For a `JIT` module: macros such as "TILE=32", which replace its own of the same name.
    std::vector<std::string> definitions{};
    /// For a `JIT` module: compiles this file, as it is now, in place of the embedded source. Each call loads a new
    /// module, which is unloaded with its last user. Throws `SignatureMismatch` if the file no longer fits the
    /// bindings.
    std::string source_file{};
};

/// Loaded code, with lookup by name. Copies share it, and any thread may use it.
class RawModule {
public:
    /// Loads PTX, a cubin or a fatbin that was built elsewhere. The bytes are copied. Throws `LoadFailed`.
    [[nodiscard]] static RawModule load(const Context& context, HostSpan<const std::byte> code,
                                        std::string_view name = "module");
    [[nodiscard]] static RawModule load(const Context& context, std::string_view code,
                                        std::string_view name = "module");
    /// The same, from a file.
    [[nodiscard]] static RawModule load_file(const Context& context, const std::string& path);

    /// Finds a kernel by its method's name, its name in the source or its symbol. Throws `KernelMissing`.
    [[nodiscard]] Function function(std::string_view name) const;

    /// Whether `function` would find it in the code that was loaded for this device.
    [[nodiscard]] bool has_kernel(std::string_view name) const;

    /// The kernels of the loaded code, those with methods first.
    [[nodiscard]] std::vector<KernelInfo> kernels() const;

    /// A `__constant__` or `__device__` variable, by symbol. Throws `GlobalMissing`, or `InvalidArgument` if it is not
    /// a whole number of `T`.
    template <class T>
    [[nodiscard]] DeviceSpan<T> global(std::string_view symbol) const {
        const DeviceSpan<std::byte> bytes = global_bytes(symbol, sizeof(T));
        return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    /// Loads every kernel now. The driver otherwise loads each at first use, which can wait for running kernels.
    void preload() const;

    /// The module's name in messages.
    [[nodiscard]] const std::string& name() const;
    /// Which code was loaded for this device.
    [[nodiscard]] const Artifact& artifact() const;
    /// The context that it was loaded on, which it keeps alive.
    [[nodiscard]] const Context& context() const noexcept { return context_; }
    /// A module of several sources that are not `RELOCATABLE` has a handle for each, and this is the first source's.
    [[nodiscard]] CUmod_st* native_handle() const;

private:
    friend detail::Access;
    friend class bindings::Module;
    RawModule(Context context, detail::Ref<detail::ModuleState> state) noexcept
        : context_(std::move(context)), state_(std::move(state)) {}

    [[nodiscard]] DeviceSpan<std::byte> global_bytes(std::string_view symbol, std::size_t element_size) const;

    Context context_;
    detail::Ref<detail::ModuleState> state_;
};

} // namespace cubind
