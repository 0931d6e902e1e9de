#include "compile/defaults.hpp"

#include "emit/mirrors.hpp"
#include "emit/probe_kernels.hpp"
#include "interface/numbers.hpp"
#include "interface/tensor_types.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <bit>

namespace cubind::generator {
namespace {

using Numbers = std::optional<std::vector<std::string>>;

/// The numbers that every architecture gave, if they gave the same.
Numbers agreed(const std::vector<Numbers>& by_architecture) {
    const bool all_same = std::ranges::adjacent_find(by_architecture, std::not_equal_to<>()) == by_architecture.end();
    return all_same && !by_architecture.empty() ? by_architecture.front() : std::nullopt;
}

/// Reads a kernel's default arguments from what a launch stored in its buffer of parameters.
Numbers default_arguments_in(const std::map<std::size_t, std::uint8_t>& stored, const Kernel& kernel,
                             const Declarations& declarations) {
    std::vector<std::string> numbers;
    std::size_t end = 0;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const Parameter& parameter = kernel.parameters[i];
        end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
        if (i < first_default(kernel)) {
            continue;
        }
        std::uint64_t bits = 0;
        for (std::size_t back = 1; back <= parameter.size; ++back) {
            const auto byte = stored.find(end - back);
            if (byte == stored.end()) {
                return std::nullopt;
            }
            bits = bits << 8U | byte->second;
        }
        if (underlying(parameter.type).name == "float") {
            bits = std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
        }
        std::optional<std::string> number = number_from_bits(bits, parameter.type, declarations);
        if (!number) {
            return std::nullopt;
        }
        numbers.push_back(std::move(*number));
    }
    // A buffer that ends elsewhere is not laid out as was assumed.
    return stored.rbegin()->first + 1 == end ? Numbers(std::move(numbers)) : std::nullopt;
}

std::string adopt_default_arguments(Interface& interface, std::size_t index, const std::vector<Compiled>& compiled) {
    Kernel& kernel = interface.kernels[index];
    const std::size_t first = first_default(kernel);
    if (first == kernel.parameters.size()) {
        return {};
    }
    std::vector<Numbers> found;
    for (const Compiled& code : compiled) {
        if (contains(kernel.architectures, code.architecture.name)) {
            const auto launch = code.ptx.probes.stored.find(separate_probe_name(index));
            found.push_back(launch != code.ptx.probes.stored.end()
                                ? default_arguments_in(launch->second, kernel, interface.declarations)
                                : std::nullopt);
        }
    }
    const Numbers numbers = agreed(found);
    for (std::size_t i = first; i < kernel.parameters.size(); ++i) {
        kernel.parameters[i].default_value = numbers ? (*numbers)[i - first] : "";
    }
    return numbers ? ""
                   : diagnostic(kernel.written_at, "warning",
                                fmt::format("nvcc gives no single constant value for the default arguments of kernel "
                                            "'{}', so its methods need every argument",
                                            kernel.source_name));
}

Numbers default_value_in(const ProbeResults& results, const std::vector<DefaultProbe>& parts,
                         const Declarations& declarations) {
    std::vector<std::string> numbers;
    for (const DefaultProbe& probe : parts) {
        const auto bits = results.numbers.find(probe.label);
        std::optional<std::string> number =
            bits != results.numbers.end() ? number_from_bits(bits->second, probe.type, declarations) : std::nullopt;
        if (!number) {
            return std::nullopt;
        }
        numbers.push_back(std::move(*number));
    }
    return numbers;
}

void adopt_member_defaults(const std::string& key, const std::vector<const ProbeResults*>& results,
                           Declarations& declarations) {
    for (MemberDefault& member : declarations.at(key).construction.defaults) {
        const std::vector<DefaultProbe> parts = default_probes(key, member, declarations);
        std::vector<Numbers> found;
        for (std::size_t i = 0; i < results.size() && !parts.empty(); ++i) {
            found.push_back(default_value_in(*results[i], parts, declarations));
        }
        member.numbers = agreed(found);
        if (!member.numbers && member.is_empty_braces) {
            member.numbers.emplace();
        }
    }
}

} // namespace

std::string adopt_defaults(Interface& interface, const std::vector<Compiled>& compiled) {
    std::string warnings;
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        warnings += adopt_default_arguments(interface, i, compiled);
    }

    std::map<std::string, std::vector<const ProbeResults*>> results_by_key;
    const std::set<std::string> trivial = trivial_mirrors(interface);
    for (const Compiled& code : compiled) {
        for (const ReachedRecord& record : reached_records(interface, code.architecture.name)) {
            results_by_key[record.key].push_back(&code.ptx.probes);
        }
    }
    for (const auto& [key, results] : results_by_key) {
        const Declaration& declaration = interface.declarations.at(key);
        if (declaration.kind == Declaration::Kind::Struct && !trivial.contains(key)) {
            adopt_member_defaults(key, results, interface.declarations);
        }
        // Python fills these from a number or a tensor, and in C++ a call of their constructors does not compile.
        const bool is_of_pytorch = is_tensor_accessor(declaration) || is_from_c10(declaration);
        if (const std::string lost = lost_in_mirror(declaration); !lost.empty() && !is_of_pytorch) {
            const Place& place = declaration.construction.place;
            warnings += diagnostic(place, "warning",
                                   fmt::format("the host's '{}' lacks {}, so the host must set those fields itself",
                                               declaration.name, lost));
            warnings +=
                diagnostic(place, "note", "to use the type itself, move it to a header and name that in HOST_HEADERS");
        }
    }
    return warnings;
}

} // namespace cubind::generator
