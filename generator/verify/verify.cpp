#include "verify/verify.hpp"

#include "emit/host_code.hpp"
#include "support/text.hpp"
#include "verify/kernel_code.hpp"
#include "verify/layouts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace cubind::generator {
namespace {

void check_sizes(const Kernel& kernel, const PtxEntry& entry, const std::string& architecture) {
    std::vector<std::size_t> sizes;
    sizes.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) {
        sizes.push_back(parameter.size);
    }
    if (sizes != entry.parameter_sizes) {
        throw Failure(
            kernel.place,
            fmt::format("kernel '{}' takes parameters of ({}) bytes on architecture {}, and the host would pass ({})",
                        kernel.source_name, fmt::join(entry.parameter_sizes, ", "), architecture,
                        fmt::join(sizes, ", ")),
            {"a type in its signature has one layout on the host and another on the device; pass its fields apart, or "
             "leave the kernel out"});
    }
}

void skip_missed_kernels(Interface& interface, const Compiled& code, const Place& source) {
    // By their last part, since a symbol also spells inline namespaces.
    const auto last_part = [](const std::string& name) { return name.substr(name.rfind(':') + 1); };
    std::set<std::string> seen;
    for (const std::string& name : interface.seen_kernels) {
        seen.insert(last_part(name));
    }
    for (const auto& [symbol, entry] : code.ptx.entries) {
        const auto [name, is_template_instance] = demangle(symbol);
        // A template that libclang missed would not have been bound anyway.
        if (!is_template_instance && !name.starts_with(host_code_prefix) && seen.insert(last_part(name)).second) {
            const std::string reason = fmt::format("nvcc found a kernel '{}' for architecture {} that libclang did not",
                                                   name, code.architecture.name);
            interface.seen_kernels.push_back(name);
            interface.skipped.push_back({name, reason});
            interface.warnings.push_back(
                diagnostic(source, "warning", reason + ", so it is skipped") +
                diagnostic(source, "note",
                           "declare it with __global__ at namespace scope, in code that does not depend on which "
                           "compiler reads it"));
        }
    }
}

void check_variables_in(const Interface& interface, const Image& image) {
    const ptx::Program program(image.ptx);
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        const std::set<std::string_view> used = variables_reached(program, image.symbols[i]);
        for (const LinkedName& variable : interface.undefined_variables) {
            if (variable.architecture == image.architecture.name && used.contains(variable.symbol)) {
                throw Failure(variable.place,
                              fmt::format("kernel '{}' uses the extern variable '{}', which its source does not define",
                                          interface.kernels[i].source_name, variable.name),
                              {"to share another source's variable, name that file in SOURCES and add RELOCATABLE",
                               "to give this source a variable of its own, drop the extern"});
            }
        }
    }
}

} // namespace

void verify(Interface& interface, const std::vector<Compiled>& compiled, const std::vector<Image>& images,
            const Place& source) {
    for (std::size_t i = 0; i < compiled.size(); ++i) {
        const Compiled& code = compiled[i];
        skip_missed_kernels(interface, code, source);
        check_probed_layouts(interface, code.architecture.name, code.ptx.probes);
        for (std::size_t kernel = 0; kernel < interface.kernels.size(); ++kernel) {
            if (const std::string& symbol = images[i].symbols[kernel]; !symbol.empty()) {
                check_sizes(interface.kernels[kernel], code.ptx.entries.at(symbol), code.architecture.name);
            }
        }
    }
}

void check_variables_are_defined(const Interface& interface, const std::vector<Image>& images) {
    for (std::size_t i = 0; i < images.size() && !interface.undefined_variables.empty(); ++i) {
        check_variables_in(interface, images[i]);
    }
}

void check_has_kernels(const Interface& interface, const Place& source) {
    if (interface.kernels.empty()) {
        std::vector<std::string> notes;
        notes.reserve(interface.skipped.size());
        for (const auto& [name, reason] : interface.skipped) {
            notes.push_back(fmt::format("'{}' is skipped: {}", name, reason));
        }
        if (notes.empty()) {
            notes.push_back("the source defines no __global__ function for architecture " +
                            join(interface.architectures, " or "));
        }
        throw Failure(source, fmt::format("module '{}' has no kernels to bind", interface.module), notes);
    }
}

} // namespace cubind::generator
