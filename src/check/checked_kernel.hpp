#pragma once

#include "check/known_memory.hpp"
#include "check/stored_plan.hpp"
#include "context/reports.hpp"
#include "work/field_use.hpp"

#include <cubind/kernel_info.hpp>

namespace cubind::detail {

/// What launches a kernel's instrumented copy, and reads its reports.
class CheckedKernel {
public:
    /// For kernel `index` of the plan. `plan`, `report` and `table` must outlive it. `table` may be null if the kernel
    /// does not use one.
    CheckedKernel(const StoredPlan& plan, std::size_t index, checking::Report& report, DeviceTable* table);

    /// For reports, before the first launch. It borrows `parameters`.
    void set_names(std::string label, std::span<const ParameterInfo> parameters);
    /// Whether each of its bounds lies in one of these parameters.
    [[nodiscard]] bool fits(std::span<const ParameterInfo> parameters) const noexcept;

    /// Of the instrumented copy.
    [[nodiscard]] const std::string& symbol() const noexcept { return own_.copy_symbol; }
    /// Whether it looks pointers up on the device. Only then does `write_limits` need a true `is_recorded`.
    [[nodiscard]] bool uses_table() const noexcept { return own_.uses_table; }

    /// Of the copy's last parameter.
    [[nodiscard]] std::size_t limits_size() const noexcept { return header_size_ + own_.bounds.size() * limits_size_; }
    /// Writes that parameter for a launch. Any thread may. `is_recorded` says that the launch goes into a graph.
    void write_limits(std::byte* out, std::span<const Argument> arguments, std::span<const FieldUse> fields,
                      bool is_recorded) const;

    void take_report(Reports::Messages& messages);

private:
    class Launch;

    [[nodiscard]] std::string describe(std::uint32_t site, checking::BadAccess access) const;

    const StoredPlan& plan_;
    const checking::KernelPlan& own_;
    const FirstFormat* first_format_;
    std::size_t header_size_;
    std::size_t limits_size_;
    checking::Report& report_;
    std::uint32_t version_taken_ = 0;
    DeviceTable* table_;
    std::string label_;
    std::span<const ParameterInfo> parameters_;
};

} // namespace cubind::detail
