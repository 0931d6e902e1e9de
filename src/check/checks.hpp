#pragma once

// The launches of a `CHECKED` module go to its kernels' instrumented copies. An instrumented copy is an ordinary
// `Kernel`, and gets one more ordinary argument than its `info()` lists, so checks reach streams, graphs and `Replay`
// as any argument does.

#include "check/checked_kernel.hpp"
#include "module/module_state.hpp"

namespace cubind::detail {

/// The checked kernels of some instrumented code on one device. While it lives, each wait for the device throws
/// `OutOfBounds` if one of them has made a report. Its owner keeps the device, and waits for their work to end.
class Checks final : public Reporter {
public:
    /// Throws `LoadFailed` unless `plan` is one.
    Checks(Device& device, std::string_view module, std::string_view plan);
    ~Checks() override;

    /// By the symbol of the kernel itself. Null if it has no instrumented copy.
    [[nodiscard]] CheckedKernel* find(std::string_view symbol) const;

    /// Has the launches of one of a module's kernels go to its instrumented copy, if it has one.
    void redirect(Kernel& kernel);

    void take_reports(Reports::Messages& messages) override;

private:
    Device& device_;
    const StoredPlan plan_;
    std::shared_ptr<DeviceTable> table_;
    void* reports_ = nullptr;
    std::deque<CheckedKernel> kernels_;
    std::map<std::string_view, CheckedKernel*> by_symbol_;
    std::deque<Kernel> copies_;
};

/// Gives a module's bound kernels their instrumented copies, before it is shared.
void attach_checks(ModuleState& module, std::span<const KernelInfo> kernels, std::string_view plan);

} // namespace cubind::detail
