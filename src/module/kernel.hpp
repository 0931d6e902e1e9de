#pragma once

#include "common/analysis/facts.hpp"
#include "common/symbols.hpp"
#include "module/passed_launches.hpp"
#include "work/work.hpp"

#include <cubind/kernel_info.hpp>
#include <cubind/launch_config.hpp>

#include <vector>

namespace cubind::detail {

class CheckedKernel;
class FloatOutputs;
class KernelNotes;

[[nodiscard]] inline std::uint64_t volume(const Dim3& size) noexcept {
    return std::uint64_t{size.x} * size.y * size.z;
}

/// What `__block_size__` declares. The driver counts such a kernel's grid in clusters, and supplies its block.
struct DeclaredShape {
    Dim3 block;
    Dim3 cluster;
};

/// One kernel of a loaded module, looked up in the driver on first use. As an operation it launches itself, and
/// that part is in `launch/`.
class Kernel final : public Operation {
public:
    /// A kernel with bindings. `symbol` is empty if the loaded image lacks it.
    Kernel(ModuleState& module, const KernelInfo& info, std::string symbol);
    /// A kernel without bindings, whose parameter sizes come from the driver.
    Kernel(ModuleState& module, std::string symbol);
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    ~Kernel();

    [[nodiscard]] std::string action(const Work& work) const override;
    [[nodiscard]] std::string operand(const Work& work, std::size_t index) const override;
    [[nodiscard]] std::string describe(const Work& work) const override;
    /// An empty grid launches nothing on a stream. As a node it runs a built-in empty kernel, so that an update can
    /// turn it into real work.
    void run_on(CUstream stream, const Work& work) override;
    bool capture_on(CUstream stream, const Work& work) override;
    [[nodiscard]] CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override;
    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override;

    /// The function, opted in to this much dynamic shared memory. Throws `KernelMissing` or `InvalidLaunch`.
    CUfunction prepare(std::size_t shared_bytes) {
        // The limit is published after the function, and is 0 until then.
        return shared_bytes < shared_limit_.load(std::memory_order_acquire) ? function_ : prepare_slowly(shared_bytes);
    }

    /// Opts in to a cluster that is larger than the portable size.
    void allow_cluster(const Dim3& cluster);

    [[nodiscard]] ModuleState& module() const noexcept { return module_; }
    [[nodiscard]] Device& device() const noexcept { return device_; }
    [[nodiscard]] const std::string& symbol() const noexcept { return symbol_; }
    [[nodiscard]] const KernelInfo& info() const noexcept { return info_; }

    /// For messages: "module::kernel", and "parameter 'name'" or "parameter 2".
    [[nodiscard]] std::string label() const;
    [[nodiscard]] std::string parameter_label(std::size_t index) const;

    [[nodiscard]] int attribute(CUfunction_attribute which);
    [[nodiscard]] std::optional<Dim3> required_cluster();
    /// These two are known once `prepare` has returned.
    [[nodiscard]] bool launches_kernels() const noexcept { return launches_kernels_; }
    [[nodiscard]] const std::optional<DeclaredShape>& declared_shape() const noexcept { return declared_shape_; }
    [[nodiscard]] unsigned blocks_per_multiprocessor(unsigned block_size, std::size_t shared_bytes);

    /// What the driver says of the loaded code.
    [[nodiscard]] std::vector<std::size_t> loaded_parameter_sizes();
    [[nodiscard]] std::size_t parameter_offset(std::size_t index);

    /// What its code does. Unless the bindings said, that is read on first use.
    [[nodiscard]] const bindings::KernelFacts& facts() {
        return has_facts_.load(std::memory_order_acquire) ? facts_ : settle_facts();
    }
    /// Before the module is shared. The lists must last as long as it does.
    void set_facts(const bindings::KernelFacts& facts) noexcept { given_facts_ = &facts; }
    [[nodiscard]] PassedLaunches& passed_launches() {
        static_cast<void>(facts());
        return *passed_launches_;
    }
    /// Known once `facts` has returned.
    [[nodiscard]] const LengthCheck& lengths() const noexcept { return *lengths_; }
    /// Whether it may write through a parameter. `is_writable` is what the parameter's type says.
    [[nodiscard]] bool writes(std::size_t parameter, bool is_writable) {
        const bindings::KernelFacts& known = facts();
        const auto access =
            parameter < known.parameters.count ? known.parameters[parameter].access : bindings::MemoryAccess::Unknown;
        return access == bindings::MemoryAccess::Unknown ? is_writable : access == bindings::MemoryAccess::Write;
    }

    /// Whether `writes` agrees with each of the arguments that has memory. `facts` must have returned.
    [[nodiscard]] bool has_directions_of(std::span<const Argument> arguments) const noexcept {
        for (const auto& [parameter, is_written] : directions_) { // NOLINT(readability-use-anyofallof): that is slower
            if (arguments[parameter].writes != is_written && arguments[parameter].extent != 0) {
                return false;
            }
        }
        return true;
    }

    /// In a checked module, launches go through `checked` to an instrumented copy. Both are set before the module is
    /// shared.
    CheckedKernel* checked = nullptr;
    Kernel* launched = this;
    /// Whether a `Replay` may overlap it with its neighbours. It is set with its facts, before its first launch.
    bool can_overlap = false;
    /// From its facts, which an instrumented copy shares.
    bool uses_variables = true;
    /// For an instrumented copy, the kernel that it is a copy of. It is set with that one's facts.
    Kernel* original = this;

    /// What the modes of `CUBIND_DEBUG` work out on first use.
    struct Debugging {
        std::once_flag has_notes;
        std::shared_ptr<const KernelNotes> notes;
        std::once_flag has_float_outputs;
        std::shared_ptr<const FloatOutputs> float_outputs;
    } debugging;

private:
    CUfunction prepare_slowly(std::size_t shared_bytes);
    const bindings::KernelFacts& settle_facts();
    void look_up();
    [[nodiscard]] unsigned attribute_of(CUfunction function, CUfunction_attribute which) const;
    void allow_cluster_for(CUfunction function, const Dim3& cluster);

    /// One more than the dynamic shared memory that needs no further opt-in.
    std::atomic<std::size_t> shared_limit_{0};
    CUfunction function_ = nullptr;
    std::atomic<bool> has_facts_{false};
    bindings::KernelFacts facts_;
    std::unique_ptr<PassedLaunches> passed_launches_;
    /// Each parameter that may be memory and whose use is known, and whether it is written.
    std::vector<std::pair<std::size_t, bool>> directions_;
    std::optional<DeclaredShape> declared_shape_;
    std::optional<Dim3> required_cluster_;
    bool launches_kernels_ = false;
    ModuleState& module_;
    Device& device_;
    std::atomic<bool> allows_large_clusters_{false};
    std::string symbol_;
    KernelInfo info_;
    /// What `info_` points to, for a kernel without bindings.
    std::string own_name_;
    std::vector<ParameterInfo> own_parameters_;
    std::unique_ptr<const LengthCheck> lengths_;
    const bindings::KernelFacts* given_facts_ = nullptr;
    /// What `facts_` points to, if they were read here.
    analysis::Facts own_facts_;
};

} // namespace cubind::detail
