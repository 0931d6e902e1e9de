#include "emit/mirrors.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

void add_alias_headers(const Type& type, std::set<std::string>& headers) {
    headers.insert(type.header);
    for (const Type& part : type.parts) {
        add_alias_headers(part, headers);
    }
}

} // namespace

std::string emit_includes(const Interface& interface, const HostNames& names) {
    std::set<std::string> headers{"<stddef.h>", "<stdint.h>"};
    headers.insert(interface.implied_headers.begin(), interface.implied_headers.end());
    std::vector<const Type*> types = bound_types(interface);
    for (const std::string& key : reachable(types, interface.declarations)) {
        const Declaration& declaration = interface.declarations.at(key);
        headers.insert(declaration.header);
        headers.insert(declaration.borrowed_headers.begin(), declaration.borrowed_headers.end());
        const std::vector<Field>& fields = declaration.record.fields;
        if (std::any_of(fields.begin(), fields.end(), [](const Field& field) { return field.outline != Type{}; }) ||
            (is_from_host_headers(declaration) && !declaration.enumerators.empty())) {
            headers.insert("<cubind/bindings/shared_types.hpp>");
        }
        if (needs_constructor_guard(declaration)) {
            headers.insert("<cubind/bindings/mirrors.hpp>");
        }
        if (has_bit_fields(declaration.record)) {
            headers.insert("<cubind/bindings/bit_fields.hpp>");
        }
        const std::vector<const Type*> inner = types_in(declaration);
        types.insert(types.end(), inner.begin(), inner.end());
    }
    for (const auto& [name, type] : names.typedefs()) {
        types.push_back(&type);
    }
    for (const Type* type : types) {
        add_alias_headers(*type, headers);
    }
    // The user's headers come last, since they may need one that nvcc includes by itself.
    std::string text;
    for (const std::string& header : headers) {
        text += header.starts_with('<') ? "#include " + header + "\n" : "";
    }
    for (const std::string& definition : interface.host_definitions) {
        const std::size_t equals = definition.find('=');
        // The comment keeps a final backslash from joining the next line.
        text += fmt::format("\n#ifndef {}\n#define {} {} // As the kernels saw it.\n#endif\n", macro_name(definition),
                            definition.substr(0, equals),
                            equals == std::string::npos ? "1" : definition.substr(equals + 1));
    }
    for (const std::string& header : interface.host_headers) {
        text += fmt::format("{}#include \"{}\"\n", &header == &interface.host_headers.front() ? "\n" : "", header);
    }
    return text;
}

} // namespace cubind::generator
