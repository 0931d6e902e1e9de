#include "check/checks.hpp"

#include "work/allocation.hpp"

namespace cubind::detail {

Checks::Checks(Device& device, std::string_view module, std::string_view plan)
    : device_(device), plan_(read_plan(plan, module)) {
    if (plan_.kernels.empty()) {
        return;
    }
    watch_allocations([](std::uintptr_t start, std::size_t bytes) {
        bytes != 0 ? known_memory().add_allocation(start, bytes) : known_memory().remove_allocation(start);
    });
    if (std::ranges::any_of(plan_.kernels, &checking::KernelPlan::uses_table)) {
        table_ = known_memory().table_of(device);
    }
    const ContextGuard guard(device_);
    check(driver().mem_host_alloc(&reports_, plan_.kernels.size() * sizeof(checking::Report), CU_MEMHOSTALLOC_PORTABLE),
          "pin memory for the reports of ", module);
    auto* next = static_cast<checking::Report*>(reports_);
    for (const checking::KernelPlan& kernel : plan_.kernels) {
        by_symbol_.emplace(kernel.symbol, &kernels_.emplace_back(plan_, kernels_.size(), *new (next++) checking::Report,
                                                                 table_.get()));
    }
    device_.reports.add(*this);
}

Checks::~Checks() {
    if (reports_ == nullptr) {
        return;
    }
    const ContextGuard guard(device_, std::nothrow);
    // A driver that has shut down, as it does at exit, can no longer say whether a reset freed the reports.
    CUcontext current = nullptr;
    device_.reports.remove(*this, guard && driver_in_use().ctx_get_current(&current).ok());
    if (guard) {
        driver_in_use().mem_free_host(reports_).ignore();
    }
}

CheckedKernel* Checks::find(std::string_view symbol) const {
    const auto found = by_symbol_.find(symbol);
    return found != by_symbol_.end() ? found->second : nullptr;
}

void Checks::redirect(Kernel& kernel) {
    if (CheckedKernel* checked = find(kernel.symbol())) {
        if (!checked->fits(kernel.info().parameters)) {
            refuse_plan(kernel.module().name(), "kernel " + kernel.symbol());
        }
        checked->set_names(kernel.label(), kernel.info().parameters);
        kernel.checked = checked;
        kernel.launched = &copies_.emplace_back(kernel.module(), kernel.info(), checked->symbol());
    }
}

void Checks::take_reports(Reports::Messages& messages) {
    for (CheckedKernel& kernel : kernels_) {
        kernel.take_report(messages);
    }
}

void attach_checks(ModuleState& module, std::span<const KernelInfo> kernels, std::string_view plan) {
    auto checks = std::make_unique<Checks>(module.device(), module.name(), plan);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        checks->redirect(module.bound_kernel(i));
    }
    module.keep(std::move(checks));
}

} // namespace cubind::detail
