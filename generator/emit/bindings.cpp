#include "emit/constants.hpp"
#include "emit/emit.hpp"
#include "emit/host_code.hpp"
#include "emit/kernels_class.hpp"
#include "emit/methods.hpp"
#include "emit/mirrors.hpp"
#include "emit/shared_checks.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view header_layout = R"({banner}
#pragma once

#include <cubind/detail/standard.hpp>

#ifdef {own_source} // With HOST_CODE, the module's source gets a version that takes its own types.
#include <{own_header}>
#elif __cplusplus >= 201703L // An older standard gets one error, from the header above.

{declarations}/// Defined by {module}.images.cpp, if that was generated together with this file.
CUBIND_LINKAGE extern const cubind::bindings::Code {code};

// So a stale copy of this header fails to link, wherever it is included.
#pragma GCC diagnostic ignored "-Wattributes"
__attribute__((used, retain)) static const auto* const cubind_images_in_use = &{code};

}} // namespace {scope}

{restore_warnings}
#endif
)";

constexpr std::string_view own_header_layout = R"(#include <cubind/bindings/own_types.hpp>

#define CUBIND_HAS_OWN_BINDINGS

{declarations}
}} // namespace {scope}

{restore_warnings})";

constexpr std::string_view restore_warnings = R"(#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop
)";

/// It leaves the module's namespace open.
constexpr std::string_view declarations_layout = R"(#include <cubind/bindings/kernels.hpp>

{includes}
// Names and types are the kernels' own, whatever the host's warnings think of them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wshadow"
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1427 // offsetof in a class with bases
#endif

// Each program and shared library keeps this module to itself, so that another one of the same name is never called in
// its place. Define {export_macro} everywhere to have a shared library export it.
#define CUBIND_LOCAL __attribute__((__visibility__("hidden")))
#undef CUBIND_LINKAGE
#ifdef {export_macro}
#define CUBIND_LINKAGE __attribute__((__visibility__("default")))
#else
#define CUBIND_LINKAGE CUBIND_LOCAL
#endif

namespace {scope} {{

{mirrors}{constants}/// A tag for each kernel. It tells that kernel's graph nodes from another's, and has its `cubind::SignatureOf`.
namespace kernels {{
{tags}}} // namespace kernels

/// The module's `__constant__` and `__device__` variables. The spans last as long as the module.
class Globals {{
public:
    explicit Globals(const cubind::bindings::Module& module) : module_(module) {{}}
{globals}
private:
    cubind::bindings::Module module_;
}};

class {kernels_name};

{bases}/// The kernels of {module}, loaded on one device. It is cheap to copy, and any thread may use it.
class Module{inherits} {{
public:
    [[nodiscard]] CUBIND_LINKAGE static Module create(const cubind::Context& context);
    [[nodiscard]] CUBIND_LINKAGE static Module create(const cubind::Context& context, const cubind::LoadOptions& options);

    void preload() const {{ module_.raw().preload(); }}
    [[nodiscard]] const cubind::RawModule& raw() const noexcept {{ return module_.raw(); }}
    [[nodiscard]] Globals globals() const {{ return Globals(module_); }}
{methods}
private:
    friend class ::{scope}::{kernels_name};

    explicit Module(const cubind::bindings::Module& module) : {holder}(module) {{}}
{member}}};

{kernels})";

constexpr std::string_view source_layout = R"({banner}
#include "{module}.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wpedantic"

namespace {scope} {{
namespace {{

{tables}
}} // namespace

Module Module::create(const cubind::Context& context) {{
    return create(context, {{}});
}}

Module Module::create(const cubind::Context& context, const cubind::LoadOptions& options) {{
{checks}    return Module({{context, cubind_interface, ::{scope}::{code}, options}});
}}

}} // namespace {scope}
)";

std::string emit_globals(const Interface& interface, const HostNames& names) {
    const auto hides = [&](const std::string& name) {
        return name == "module_" || std::any_of(interface.globals.begin(), interface.globals.end(),
                                                [&](const Global& global) { return global.name == name; });
    };
    std::string text;
    for (std::size_t i = 0; i < interface.globals.size(); ++i) {
        Type element = interface.globals[i].type;
        element.is_volatile = false;
        text += fmt::format("\n    [[nodiscard]] CUBIND_LOCAL cubind::DeviceSpan<{0}> {1}() const {{\n        return "
                            "module_.global<{0}>({2});\n    }}\n",
                            names.spell(element, "", hides), interface.globals[i].name, i);
    }
    return text;
}

/// What `raw()` knows of the kernels. The host compiler works out the sizes, which are asserted to be nvcc's.
std::string emit_field_rows(const Type& type, const Interface& interface, const HostNames& names) {
    std::string rows;
    for (const auto& [path, offset, span, element_size, pointee] : inner_fields(type, interface.declarations)) {
        std::string rest = span != nullptr
                               ? fmt::format("cubind::bindings::element_size<{}>", names.spell(unqualified(*span)))
                               : element_size;
        if (const Type* element = span != nullptr ? memory_element(*span, interface.declarations) : pointee) {
            rest += fmt::format(", {}, {}, {}", span != nullptr, element->is_const || underlying(*element).is_const,
                                string_literal(underlying(*element).name));
        }
        rows += fmt::format("    {{{}, {}, {}}},\n", string_literal(path), offset, rest);
    }
    return rows;
}

std::string emit_tables(const Interface& interface, const HostNames& names) {
    std::string text;
    std::string kernels;
    std::map<std::string, std::size_t> sizes;
    /// By type: the last argument of `parameter`, with its comma.
    std::map<std::string, std::string> field_tables;
    for (std::size_t index = 0; index < interface.kernels.size(); ++index) {
        const Kernel& kernel = interface.kernels[index];
        const std::vector<std::string> parameters = parameter_names(kernel);
        const std::string table = parameters.empty() ? "{}" : fmt::format("cubind_parameters_{}", index);
        std::string rows;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const std::string type = names.spell(kernel.parameters[i].type);
            const auto [fields, is_new] =
                field_tables.try_emplace(type, fmt::format("cubind_fields_{}", field_tables.size()));
            if (is_new) {
                sizes[type] = kernel.parameters[i].size;
                const std::string field_rows = emit_field_rows(kernel.parameters[i].type, interface, names);
                text += field_rows.empty()
                            ? ""
                            : fmt::format("constexpr cubind::FieldInfo {}[] = {{\n{}}};\n", fields->second, field_rows);
                fields->second = field_rows.empty() ? "" : ", " + fields->second;
            }
            rows += fmt::format("    cubind::bindings::parameter<{}>({}, {}{}),\n", type, string_literal(parameters[i]),
                                string_literal(type), fields->second);
        }
        text += rows.empty() ? "" : fmt::format("constexpr cubind::ParameterInfo {}[] = {{\n{}}};\n", table, rows);
        kernels += fmt::format("    {{{}, {}, {}, {}{}}},\n", string_literal(unique_name(kernel)), table,
                               string_literal(join(kernel.architectures, ", ")),
                               std::ranges::any_of(kernel.parameters, &Parameter::reaches_further),
                               follows_only_spans(kernel, interface.declarations) ? ", true" : "");
    }
    for (const auto& [type, size] : sizes) {
        text += fmt::format("static_assert(sizeof({}) == {});\n", type, size);
    }
    text += fmt::format("\nconstexpr cubind::KernelInfo cubind_kernels[] = {{\n{}}};\n", kernels);

    std::string globals;
    for (const Global& global : interface.globals) {
        globals +=
            fmt::format("    {{{}, {}, {}, {}}},\n", string_literal(global.name),
                        string_literal(join(global.architectures, ", ")), global.type.is_const, global.reaches_further);
    }
    text += globals.empty()
                ? ""
                : fmt::format("constexpr cubind::bindings::GlobalInfo cubind_globals[] = {{\n{}}};\n", globals);
    return text + fmt::format("constexpr cubind::bindings::Interface cubind_interface{{{}, cubind_kernels, {}}};\n",
                              string_literal(interface.module), globals.empty() ? "{}" : "cubind_globals");
}

std::string emit_declarations(const Interface& interface, const HostNames& names, Reader reader) {
    const std::vector<Family> families = families_of(interface);
    // With hundreds of kernels, such parts are most of what the generator adds to nvcc's time.
    Methods methods;
    std::string kernels;
    const std::vector<std::function<void()>> parts{
        [&] { methods = emit_methods(interface, names); },
        [&] { kernels = emit_kernels_class(interface, families, names, reader); },
    };
    in_parallel(parts.size(), [&](std::size_t i) { parts[i](); });

    const bool has_bases = !methods.bases.empty();
    return fmt::format(
        fmt::runtime(declarations_layout), fmt::arg("module", interface.module),
        fmt::arg("scope", interface.cpp_namespace),
        fmt::arg("export_macro", "CUBIND_EXPORT_" + identifier_from(interface.module)),
        fmt::arg("includes", emit_includes(interface, names)), fmt::arg("mirrors", emit_mirrors(interface, names)),
        fmt::arg("constants", emit_constants(interface, names)),
        fmt::arg("tags", emit_tags(interface, families, names)),
        fmt::arg("kernels_name", kernels_class_name(families, names)), fmt::arg("kernels", kernels),
        fmt::arg("globals", emit_globals(interface, names)), fmt::arg("methods", methods.own),
        fmt::arg("bases", methods.bases), fmt::arg("inherits", has_bases ? " : public " + methods.last_base : ""),
        fmt::arg("holder", has_bases ? methods.last_base : "module_"),
        fmt::arg("member", has_bases ? "" : "\n    cubind::bindings::Module module_;\n"));
}

} // namespace

std::string banner() {
    return fmt::format("{}{}. Edit the kernels and generate again; changes here are lost.\n", banner_start,
                       bindings_format);
}

std::string emit_own_header(const Interface& interface, Reader reader) {
    return fmt::format(fmt::runtime(own_header_layout),
                       fmt::arg("declarations", emit_declarations(interface, HostNames(interface), reader)),
                       fmt::arg("scope", interface.cpp_namespace), fmt::arg("restore_warnings", restore_warnings));
}

Bindings emit_bindings(const Interface& interface, const std::vector<Image>& images) {
    const HostNames names(interface);
    Bindings bindings;
    std::string declarations;
    std::string tables;
    const std::vector<std::function<void()>> parts{
        [&] { declarations = emit_declarations(interface, names, Reader::Anyone); },
        [&] { tables = emit_tables(interface, names); },
        [&] { bindings.json = emit_json(interface, names, images); },
    };
    in_parallel(parts.size(), [&](std::size_t i) { parts[i](); });

    bindings.code_variable = "images_for_bindings_" + sha256(declarations + tables).substr(0, 16);
    // Each `fmt::arg` is a temporary. For one in a variable, fmt 12 overruns its array of names.
    bindings.header =
        fmt::format(fmt::runtime(header_layout), fmt::arg("banner", banner()), fmt::arg("module", interface.module),
                    fmt::arg("scope", interface.cpp_namespace), fmt::arg("code", bindings.code_variable),
                    fmt::arg("own_source", own_source_macro(interface.module)), fmt::arg("own_header", own_header_name),
                    fmt::arg("declarations", declarations), fmt::arg("restore_warnings", restore_warnings));
    bindings.source =
        fmt::format(fmt::runtime(source_layout), fmt::arg("banner", banner()), fmt::arg("module", interface.module),
                    fmt::arg("scope", interface.cpp_namespace), fmt::arg("tables", tables),
                    fmt::arg("checks", emit_load_checks(interface)), fmt::arg("code", bindings.code_variable));
    return bindings;
}

} // namespace cubind::generator
