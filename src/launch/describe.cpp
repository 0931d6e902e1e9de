#include "launch/describe.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace cubind::detail {
namespace {

template <class T>
T read_value(const void* bytes) noexcept {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return value;
}

template <class T, class... Base>
std::string number_text(T value, Base... base) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, base...).ptr};
}

/// Empty unless the type is one of these.
template <class... Numbers>
std::string text_as_one_of(std::string_view type, const void* value) {
    return concat((type == type_name<Numbers>() ? number_text(read_value<Numbers>(value)) : "")...);
}

float half_value(unsigned bits) {
    const int exponent = static_cast<int>((bits >> 10U) & 31U);
    const auto fraction = static_cast<float>(bits & 1023U);
    float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) {
        size = fraction == 0 ? INFINITY : NAN;
    }
    return (bits >> 15U) != 0 ? -size : size;
}

std::string bytes_text(const void* value, std::size_t size) {
    constexpr std::size_t most = 32;
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text = "{";
    for (std::size_t i = 0; i < std::min(size, most); ++i) {
        const unsigned byte = static_cast<const unsigned char*>(value)[i];
        text += i == 0 ? "" : " ";
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return concat(text, size > most ? concat(" ... ", size, " bytes") : "", "}");
}

std::string pointer_text(const void* value) {
    return address_text(read_value<std::uintptr_t>(value));
}

std::string value_text(const ParameterInfo& parameter, const void* value) {
    const std::string_view type = parameter.id.name;
    if (parameter.id.is_pointer) {
        return pointer_text(value);
    }
    if (type.starts_with("cubind::DeviceSpan<") && parameter.size == sizeof(DeviceSpan<char>)) {
        return concat("{", pointer_text(value), ", ", read_value<DeviceSpan<char>>(value).size(), "}");
    }
    if (type == "bool") {
        return read_value<char>(value) != 0 ? "true" : "false";
    }
    if (type == "__half" || type == "__nv_bfloat16") {
        const unsigned bits = read_value<std::uint16_t>(value);
        return number_text(type == "__half" ? half_value(bits) : std::bit_cast<float>(bits << 16U));
    }
    const std::string number = text_as_one_of<char, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, int,
                                              unsigned, std::int64_t, std::uint64_t, float, double>(type, value);
    return number.empty() ? bytes_text(value, parameter.size) : number;
}

std::string size_text(const Dim3& size) {
    return size.y == 1 && size.z == 1 ? concat(size.x) : concat("(", size.x, ", ", size.y, ", ", size.z, ")");
}

} // namespace

std::string config_text(const LaunchConfig& config) {
    return concat("<<<", size_text(config.grid), ", ", size_text(config.block),
                  config.shared_bytes != 0 ? concat(", ", config.shared_bytes) : "",
                  config.cluster ? ", cluster " + size_text(*config.cluster) : "",
                  config.cooperative ? ", cooperative" : "", config.dependent_launch ? ", dependent" : "",
                  config.priority ? concat(", priority ", *config.priority) : "", ">>>");
}

std::string argument_text(const ParameterInfo& parameter, const void* value) {
    return concat(parameter.name, parameter.name.empty() ? "" : " = ", value_text(parameter, value));
}

std::string launch_text(std::string_view label, std::span<const ParameterInfo> parameters, const LaunchConfig& config,
                        std::span<const Argument> arguments) {
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
        const Argument& argument = arguments[i];
        const bool has_size = parameters[i].id.is_pointer && argument.start != 0 && argument.extent != Use::unbounded;
        texts.push_back(concat(argument_text(parameters[i], argument.address),
                               has_size ? concat(" [", argument.extent, " bytes]") : ""));
    }
    return concat("launch ", label, config_text(config), "(", join(texts), ")");
}

std::string address_text(std::uintptr_t address) {
    return address != 0 ? "0x" + number_text(address, 16) : "nullptr";
}

std::string Kernel::describe(const Work& work) const {
    return launch_text(label(), info_.parameters, work.config, work.arguments);
}

} // namespace cubind::detail
