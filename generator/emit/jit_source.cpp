#include "emit/jit_source.hpp"

#include "emit/emit.hpp"
#include "emit/probe_kernels.hpp"
#include "emit/wrapper.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view jit_source_layout = R"({banner}
#include <cubind/bindings/code.hpp>

#pragma GCC diagnostic ignored "-Woverlength-strings"

namespace {{

{data}
const cubind::bindings::Source cubind_source{{
    cubind_files, {file_count}, cubind_include_directories, cubind_includes, cubind_arguments, cubind_checks, {check_count},
    "{sha256}"{checked}}};

}} // namespace

namespace {scope} {{
extern const ::cubind::bindings::Code {code};
const ::cubind::bindings::Code {code}{{nullptr, 0, &::cubind_source, &::cubind::bindings::compile_and_load}};
}} // namespace {scope}
)";

/// A literal for each line.
std::string text_literal(std::string_view text) {
    std::string literals = text.empty() ? " \"\"" : "";
    while (!text.empty()) {
        const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
        literals += "\n     " + string_literal(text.substr(0, length));
        text.remove_prefix(length);
    }
    return literals;
}

std::string string_list(std::string_view name, const std::vector<std::string>& items) {
    std::string text = fmt::format("const char* const cubind_{}[] = {{", name);
    for (const std::string& item : items) {
        text += string_literal(item) + ", ";
    }
    return text + "nullptr};\n";
}

/// The interface as NVRTC is to confirm it. The runtime reads what failed from the name of the place.
Interface as_checked(Interface interface) {
    const auto place = [](const std::string& name) { return Place{fmt::format("<bindings of {}>", name), 1, 1}; };
    for (Kernel& kernel : interface.kernels) {
        kernel.place = place(unique_name(kernel));
    }
    for (Constant& constant : interface.constants) {
        constant.place = place(constant.name);
    }
    for (Global& global : interface.globals) {
        global.place = place(global.name);
    }
    for (auto& [key, declaration] : interface.declarations) {
        // libcu++ stands in for the standard library, with the same layouts under other names.
        if (!declaration.scope.empty() && declaration.scope.front() == "std") {
            declaration.record.fields.clear();
            declaration.record.bases.clear();
        }
    }
    return interface;
}

} // namespace

JitChecks jit_checks(const Interface& original, const JitSource& source, const std::string& architecture) {
    const Interface interface = as_checked(original);
    const bool is_optimised = std::ranges::none_of(source.arguments, [](const std::string& argument) {
        return argument.starts_with("-Ofc") || argument.starts_with("--Ofast-compile");
    });
    // NVRTC warns of each `#pragma push_macro`, which would bury the error in its log.
    std::string text = "#pragma nv_diag_suppress 161\n" + assertions(interface, architecture);
    text += is_optimised ? self_checking_probes(interface, architecture) : "";
    text += default_argument_probes(interface, architecture);
    std::string symbols;
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        const Kernel& kernel = interface.kernels[i];
        if (contains(kernel.architectures, architecture)) {
            // NVRTC looks a name up at global scope, but the address must be taken in the kernel's namespace. So a
            // function there returns it. A variable would do too, but would stay in the compiled code.
            text += line_directive(kernel.place);
            for (const std::string& name : kernel.address_scope) {
                text += "namespace " + name + " { ";
                symbols += name.empty() ? "" : "::" + name;
            }
            text += fmt::format("constexpr auto {}{}() {{ return {}; }}{}\n", kernel_marker, i, kernel.address,
                                std::string(kernel.address_scope.size(), '}'));
            symbols += fmt::format("::{}{}()", kernel_marker, i);
        }
        symbols += '\n';
    }
    for (const Global& global : interface.globals) {
        if (contains(global.architectures, architecture)) {
            symbols += global.plain_symbol.empty() ? address_of(global) : global.plain_symbol;
        }
        symbols += '\n';
    }
    return {text, symbols};
}

std::string emit_jit_source(const Interface& interface, const JitSource& source, const std::string& code_variable) {
    std::string data = "const cubind::bindings::SourceFile cubind_files[] = {\n";
    for (const auto& [path, text] : source.embedded.files) {
        data += fmt::format("    {{{},{},\n     {}}},\n", string_literal(path), text_literal(text), text.size());
    }
    data += "};\n\nconst cubind::bindings::SourceChecks cubind_checks[] = {\n";
    for (const std::string& architecture : interface.architectures) {
        const auto [text, symbols] = jit_checks(interface, source, architecture);
        data += fmt::format("    {{\"{}\",{},{}}},\n", architecture, text_literal(text), text_literal(symbols));
    }
    data += "};\n\n" + string_list("include_directories", source.embedded.include_directories) +
            string_list("includes", source.embedded.includes) + string_list("arguments", source.arguments);
    return fmt::format(fmt::runtime(jit_source_layout), fmt::arg("banner", banner()), fmt::arg("data", data),
                       fmt::arg("file_count", source.embedded.files.size()),
                       fmt::arg("check_count", interface.architectures.size()), fmt::arg("sha256", sha256(data)),
                       fmt::arg("checked", source.is_checked ? ", &cubind::bindings::ask_for_checks" : ""),
                       fmt::arg("scope", interface.cpp_namespace), fmt::arg("code", code_variable));
}

} // namespace cubind::generator
