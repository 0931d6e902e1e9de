#include "compile/separate_probes.hpp"

#include "emit/probe_kernels.hpp"
#include "emit/wrapper.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <utility>

namespace cubind::generator {
namespace {

struct OpenProbes {
    bool has_layouts = false;
    SeparateProbes separate;

    [[nodiscard]] bool any() const { return has_layouts || !separate.records.empty() || !separate.kernels.empty(); }
};

OpenProbes open_probes(const Interface& interface, const Compiled& code) {
    const auto is_open = [&](const auto& probe) { return !code.ptx.probes.numbers.contains(probe.label); };
    OpenProbes open;
    for (const ReachedRecord& record : reached_records(interface, code.architecture.name)) {
        open.has_layouts =
            open.has_layouts || std::ranges::any_of(layout_probes(record.key, interface.declarations), is_open);
        if (std::ranges::any_of(
                interface.declarations.at(record.key).construction.defaults, [&](const MemberDefault& member) {
                    return std::ranges::any_of(default_probes(record.key, member, interface.declarations), is_open);
                })) {
            open.separate.records.push_back(record.key);
        }
    }
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        const Kernel& kernel = interface.kernels[i];
        if (contains(kernel.architectures, code.architecture.name) &&
            first_default(kernel) < kernel.parameters.size()) {
            open.separate.kernels.push_back(i);
        }
    }
    return open;
}

/// The module without the arguments that hold the optimiser back, which no later argument overrides.
Manifest with_optimiser(Manifest manifest) {
    bool is_value = false;
    std::erase_if(manifest.nvcc_args, [&](const Setting& argument) {
        const std::string name = argument.value.substr(0, argument.value.find('='));
        const bool is_option = name == "-Xcicc" || name == "-Ofc" || name == "--Ofast-compile";
        return std::exchange(is_value, is_option && name == argument.value) || is_option;
    });
    return manifest;
}

void probe_again(const Nvcc& nvcc, const Workspace& workspace, const Interface& interface, OpenProbes open,
                 Compiled& code) {
    const std::string& architecture = code.architecture.name;
    const fs::path folder = workspace.folder() / ("probes_" + architecture);
    while (open.any()) {
        std::vector<std::string> overrides{"-w", "-dopt=on"};
        std::string unit;
        if (!open.separate.kernels.empty() && !nvcc.is_relocatable()) {
            // Device code may launch a kernel only if it is relocatable. The source must not notice.
            overrides.emplace_back("-rdc=true");
            unit = "#undef __CUDACC_RDC__\n";
        }
        write_file(folder / "unit.cu",
                   concat(unit, workspace.unit_start(architecture), assertions(interface, architecture),
                          separate_probes(interface, architecture, open.separate)));
        const Outcome outcome =
            nvcc.to_ptx(folder / "unit.cu", architecture, folder / "unit.ptx", folder / "unit.d", overrides);
        if (outcome.succeeded) {
            code.ptx.probes = read_ptx(read_file(folder / "unit.ptx")).probes;
            return;
        }
        // Try again without the probes that the errors name.
        const auto has_failed = [&](const auto& probe) {
            return outcome.output.find(separate_probe_name(probe)) != std::string::npos;
        };
        if (std::erase_if(open.separate.records, has_failed) + std::erase_if(open.separate.kernels, has_failed) == 0) {
            return;
        }
    }
}

} // namespace

void run_separate_probes(const Tools& tools, const Manifest& manifest, const Workspace& workspace,
                         const Interface& interface, std::vector<Compiled>& compiled) {
    std::vector<OpenProbes> open;
    open.reserve(compiled.size());
    for (const Compiled& code : compiled) {
        open.push_back(open_probes(interface, code));
    }
    if (std::ranges::any_of(open, &OpenProbes::any)) {
        const Manifest optimised = with_optimiser(manifest);
        const Nvcc nvcc(tools, optimised, workspace);
        in_parallel(compiled.size(),
                    [&](std::size_t i) { probe_again(nvcc, workspace, interface, open[i], compiled[i]); });
    }
}

} // namespace cubind::generator
