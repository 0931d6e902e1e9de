#pragma once

#include "module/kernel.hpp"
#include "module/load.hpp"

#include <cubind/artifact.hpp>
#include <cubind/bindings/module.hpp>

#include <deque>
#include <map>
#include <memory>
#include <mutex>

namespace cubind::detail {

/// Code that the driver has loaded, with its kernels.
class ModuleState : public Object {
public:
    /// `code` must be followed by a zero byte. Code that is embedded in the program comes with its digest in
    /// `artifact`, and is borrowed. Any other is copied. `ptx` is what a cubin was made from, if that is at hand.
    ModuleState(Device& device, std::string name, Artifact artifact, std::string_view code, std::string ptx = {});
    /// Over code that the CUDA runtime has loaded, and will unload.
    ModuleState(Device& device, std::string name, Artifact artifact, CUmodule borrowed);
    ~ModuleState() override;

    /// Attaches bindings, before the module is shared. `symbols` and `facts` are as in `bindings::Image`.
    /// Returns what follows the symbols there.
    std::string_view bind(const bindings::Interface& interface, std::string_view symbols,
                          const bindings::KernelFacts* facts = nullptr);

    /// Keeps the instrumented copies of a checked module's kernels.
    void keep(std::unique_ptr<Reporter> checks) noexcept { checks_ = std::move(checks); }

    [[nodiscard]] Device& device() const noexcept { return *device_; }
    /// The driver's module with all the kernels of the first part.
    [[nodiscard]] CUmodule native() { return native_for(parts_.front(), ""); }
    /// The driver's module that has this kernel of the part. It may have to be compiled first.
    [[nodiscard]] CUmodule native_for(const LoadedPart& part, const std::string& kernel);
    /// The one part that lists the symbol, or else all of them.
    [[nodiscard]] std::span<const LoadedPart> parts_for(std::string_view symbol) const;
    /// Whether it was linked with the device runtime, so that its kernels may launch kernels.
    [[nodiscard]] bool has_device_runtime() const noexcept { return has_device_runtime_; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const std::string& architecture() const noexcept { return artifact_.architecture; }
    [[nodiscard]] const Artifact& artifact();

    [[nodiscard]] Kernel& bound_kernel(std::size_t index) const noexcept { return *bound_[index]; }
    /// Null if no kernel with bindings has this symbol.
    [[nodiscard]] Kernel* bound_kernel_with(std::string_view symbol) const noexcept;
    /// Throws `GlobalMissing` if this image lacks the variable.
    [[nodiscard]] const std::string& bound_global(std::size_t index) const;

    /// Throws `GlobalMissing` if the code has no such symbol.
    [[nodiscard]] DeviceSpan<std::byte> variable(std::string_view symbol) const;
    /// The variables of the bindings that this image has, and that are not const.
    [[nodiscard]] std::vector<DeviceSpan<std::byte>> writable_variables() const;
    [[nodiscard]] bool variables_may_hold_pointers() const noexcept {
        return std::ranges::any_of(globals_, &bindings::GlobalInfo::may_hold_pointers);
    }

    /// From the code, if there is PTX to read.
    [[nodiscard]] analysis::Facts read_facts(std::string_view kernel) const;

    /// Null if neither the bindings nor the code have such a kernel.
    [[nodiscard]] Kernel* find_kernel(std::string_view name);
    /// Every name that `find_kernel` knows.
    [[nodiscard]] std::vector<std::string> kernel_names();
    /// The kernels of the code, those with bindings first.
    [[nodiscard]] std::vector<Kernel*> loaded_kernels();
    /// Every kernel, compiled now if it was not yet.
    [[nodiscard]] std::vector<CUfunction> functions();

    /// What a graph node with an empty grid runs. It lives as long as this module.
    [[nodiscard]] Kernel& empty_kernel();

    /// Guards the slow paths of this module's kernels.
    std::mutex kernel_mutex;

    /// For a `JIT` module, set before it is shared: the digest of its embedded source and, if it has run-time
    /// definitions, the key under which its context keeps it.
    std::string source_sha256;
    std::string variant_key;

private:
    [[nodiscard]] std::vector<CUfunction> functions_of(CUmodule native) const;
    [[nodiscard]] std::vector<std::string> kernel_symbols() const;
    void index_names();
    Kernel& kernel_for_symbol(const std::string& symbol);

    Ref<Device> device_;
    std::string name_;
    Artifact artifact_;
    std::string own_code_;
    std::string_view code_;
    std::string ptx_;
    mutable CodeReader ptx_reader_{ptx_};
    bool has_device_runtime_ = code_.find("__cudaCDP") != std::string_view::npos;
    std::vector<LoadedPart> parts_;
    /// What has been loaded of the parts that have a cutter: by kernel, or under "" if it is the whole part.
    std::map<std::pair<const LoadedPart*, std::string>, CUmodule> late_loads_;
    std::mutex late_loads_mutex_;

    std::vector<std::unique_ptr<Kernel>> bound_;
    std::span<const bindings::GlobalInfo> globals_;
    std::vector<std::string> global_symbols_;

    /// Guards what follows, which is filled on demand.
    std::mutex mutex_;
    std::map<std::string_view, Kernel*> by_method_;
    std::map<std::string, Kernel*, std::less<>> by_symbol_;
    /// Source names to symbols. Overloads share a name.
    std::multimap<std::string, std::string, std::less<>> by_source_name_;
    bool indexed_ = false;
    std::deque<Kernel> unbound_;
    Ref<ModuleState> empty_module_;
    /// Last, since it needs the device while it is destroyed.
    std::unique_ptr<Reporter> checks_;
};

} // namespace cubind::detail
