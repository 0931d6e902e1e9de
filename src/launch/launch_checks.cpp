#include "launch/launch_checks.hpp"

#include "launch/describe.hpp"
#include "lengths/parameter_names.hpp"

#include <bit>

namespace cubind::detail {
namespace {

/// "with m = 4 and n = 8 ", or nothing.
std::string numbers_text(const Kernel& kernel, const LaunchNumbers& launch, const Reach& reach) {
    const std::span<const ParameterInfo> parameters = kernel.info().parameters;
    std::vector<std::string> numbers;
    for (const Step& step : kernel.lengths().numbers_behind(reach)) {
        const ParameterInfo& parameter = parameters[step.a];
        const auto offset = static_cast<std::size_t>(step.value);
        const bool is_number = !parameter.name.empty() && parameter.fields.empty() && parameter.size <= 8 &&
                               parameter.size * 8 == step.bits;
        const std::string text = is_number ? argument_text(parameter, launch.arguments[step.a].address) : "";
        if (!parameter.id.is_pointer && (launch.arguments[step.a].start == 0 || offset != 0)) {
            // Enums and small structs are shown as bytes there, and are plainer as numbers here.
            numbers.push_back(is_number && !text.ends_with('}')
                                  ? text
                                  : concat(name_at(parameter, step.a, offset), " = ", launch.read(step)));
        }
    }
    if (numbers.size() < 2) {
        return numbers.empty() ? "" : concat("with ", numbers.front(), " ");
    }
    return concat("with ", join({numbers.begin(), numbers.end() - 1}), " and ", numbers.back(), " ");
}

std::string access_text(const Kernel& kernel, const LengthCheck::Overrun& overrun) {
    const auto& [reach, offset, extent, is_misaligned] = overrun;
    if (reach->memory == Reach::Memory::DynamicShared) {
        return concat("byte ", offset, " of the shared array '", reach->array, "', and shared_bytes is ", extent);
    }
    if (reach->memory == Reach::Memory::SharedArray) {
        return concat("byte ", offset, " of the shared array '", reach->array, "', which has ",
                      count_text(extent, "byte"));
    }
    const ParameterInfo& parameter = kernel.info().parameters[reach->parameter];
    const std::string name = name_at(parameter, reach->parameter, reach->field);
    if (is_misaligned) {
        return concat(reach->alignment, " bytes of '", name, "' at a time, from an address that is not a multiple of ",
                      reach->alignment);
    }
    const std::size_t size = element_size_at(parameter, reach->field);
    return concat(element_text(name, offset, size), ", and '", name, "' has ", length_text(extent, size));
}

void check_texels(const Kernel& kernel, std::size_t parameter, const Allocation& given, std::uint8_t uses) {
    if (given.texel_use == 0 || (given.texel_use & uses) != 0) {
        return;
    }
    // Whether the texels are floats is said only if the two differ in that.
    const auto are_floats = [](std::uint8_t use) { return std::countr_zero(use) % 2 != 0; };
    const auto text = [&](std::uint8_t use) {
        const int rank = std::countr_zero(use) / 2;
        const std::string_view type =
            are_floats(uses) == are_floats(given.texel_use) ? "" : (are_floats(use) ? " floats" : " integers");
        return concat(rank == 0 ? "layered or cube" : concat(rank, "-D"), type);
    };
    fail(ErrorCode::ArgumentMismatch, "cannot launch ", kernel.label(), ": it uses ", kernel.parameter_label(parameter),
         " as ", text(uses), ", and what it was given is ", text(given.texel_use),
         are_floats(uses) && !are_floats(given.texel_use) ? "; normalized_values reads small integers as floats" : "");
}

} // namespace

[[gnu::noinline]] void check_launch(Kernel& kernel, const LaunchConfig& config, std::span<const Argument> arguments,
                                    std::span<const FieldUse> fields, CheckKey key) {
    const bindings::List<bindings::ParameterFacts>& parameters = kernel.facts().parameters;
    for (std::size_t i = 0; i < parameters.count; ++i) {
        if (parameters[i].texel_uses != 0 && arguments[i].owner != nullptr) {
            check_texels(kernel, i, *arguments[i].owner, parameters[i].texel_uses);
        }
    }
    const LaunchNumbers launch = launch_numbers(config, kernel.launched->declared_shape(), arguments);
    const auto [overrun, depends_on_addresses] = kernel.lengths().check(launch, fields);
    if (overrun) {
        fail(ErrorCode::OutOfBounds, "cannot launch ", kernel.label(), config_text(config), ": ",
             numbers_text(kernel, launch, *overrun->reach), "it ", overrun->reach->writes ? "writes " : "reads ",
             access_text(kernel, *overrun));
    }
    if (!depends_on_addresses) {
        kernel.passed_launches().add(key);
    }
}

} // namespace cubind::detail
