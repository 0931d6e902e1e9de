#pragma once

// How messages name what stands at an offset into a kernel's parameter.

#include "core/text.hpp"

#include <cubind/kernel_info.hpp>

namespace cubind::detail {

/// "count", "params.rows" or "values.size()".
[[nodiscard]] inline std::string name_at(const ParameterInfo& parameter, std::size_t index, std::size_t offset) {
    const std::string name = parameter.name.empty() ? concat("parameter_", index + 1) : std::string(parameter.name);
    for (const FieldInfo& field : parameter.fields) {
        if (offset == field.offset || (field.is_span && offset == field.offset + sizeof(void*))) {
            return concat(name, field.path, offset == field.offset ? "" : ".size()");
        }
    }
    if (parameter.element_size != 0 && offset != 0) {
        return name + ".size()";
    }
    return offset == 0 && (parameter.size <= sizeof(void*) || parameter.element_size != 0)
               ? name
               : concat(name, " (at byte ", offset, ")");
}

/// Of what the pointer there refers to, or 0.
[[nodiscard]] inline std::size_t element_size_at(const ParameterInfo& parameter, std::size_t offset) {
    const auto field = std::ranges::find(parameter.fields, offset, &FieldInfo::offset);
    return field != parameter.fields.end() ? field->element_size : parameter.element_size;
}

/// "1 byte" or "4 elements".
[[nodiscard]] inline std::string count_text(std::size_t count, std::string_view unit) {
    return concat(count, " ", unit, count == 1 ? "" : "s");
}

/// "output[1000]" for the element that has this byte, or "byte 4000 of output" if `element_size` is 0.
[[nodiscard]] inline std::string element_text(std::string_view name, std::int64_t offset, std::size_t element_size) {
    const auto size = static_cast<std::int64_t>(element_size);
    return size == 0 ? concat("byte ", offset, " of ", name)
                     : concat(name, "[", offset / size - (offset % size < 0 ? 1 : 0), "]");
}

/// "1000 elements", or "4000 bytes" if `element_size` is 0.
[[nodiscard]] inline std::string length_text(std::size_t bytes, std::size_t element_size) {
    return element_size == 0 ? count_text(bytes, "byte") : count_text(bytes / element_size, "element");
}

} // namespace cubind::detail
