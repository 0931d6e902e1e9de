#include "emit/host_code.hpp"

#include "emit/epilogue.hpp"
#include "emit/host_names.hpp"
#include "interface/memory_use.hpp"
#include "interface/preprocessing.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view glue_layout = R"(#include "{module}.hpp"

// {module}.host.o defines the first of these, and calls the second.
extern "C" CUBIND_LOCAL void {anchor}();
CUBIND_LOCAL cubind::RawModule cubind_load_{identifier}(const cubind::Context& context) __asm__("{loader}");

cubind::RawModule cubind_load_{identifier}(const cubind::Context& context) {{
    return ::{scope}::Module::create(context).raw();
}}

static const cubind::bindings::HostCode cubind_host_code{{&{anchor}, &cubind::bindings::load_from_host_code}};
)";

} // namespace

std::string own_source_macro(const std::string& module) {
    return "CUBIND_SOURCE_OF_" + identifier_from(module);
}

std::string anchor_symbol(const std::string& module) {
    return concat(host_code_prefix, "anchor_", identifier_from(module));
}

std::string signature_symbol(const std::string& module, const std::string& architecture) {
    return concat(host_code_prefix, "image_", identifier_from(module), "_", architecture);
}

std::string loader_symbol(const std::string& module) {
    return concat(host_code_prefix, "load_", identifier_from(module));
}

// nvcc names what is static after the first function that a file defines, so the anchor also makes those names the same
// in the images and in the host's object.
std::string emit_host_code_prelude(const std::string& module, const std::string& architecture) {
    const auto kernel = [](const std::string& symbol) {
        return fmt::format("extern \"C\" __global__ __attribute__((visibility(\"hidden\"))) void {}() {{}}\n", symbol);
    };
    return kernel(anchor_symbol(module)) + (architecture.empty() ? "" : kernel(signature_symbol(module, architecture)));
}

std::string emit_own_types(const Interface& interface) {
    const Declarations& declarations = interface.declarations;
    const HostNames names(interface);
    Epilogue epilogue;
    std::set<std::string> aliased;
    std::set<std::string> named;
    for (const Kernel& kernel : interface.kernels) {
        for (const Parameter& parameter : kernel.parameters) {
            const Type* mirror = mirror_in(parameter.type, declarations);
            // The host's pass may not see the types of a kernel that only some architectures have.
            if (mirror == nullptr || kernel.architectures != interface.architectures ||
                !named.insert(mirror->name).second) {
                continue;
            }
            std::string code;
            for (const std::string& key : reachable({mirror}, declarations)) {
                code += aliased.insert(key).second ? declarations.at(key).aliases : "";
            }
            const auto always = [](const std::string&) { return true; };
            code += fmt::format("template <> struct cubind::detail::IsSourceOf<{}, {}> : ::std::true_type {{}};",
                                device_spelling(unqualified(*mirror), declarations), names.spell(mirror->name, always));
            epilogue.add(kernel.place, code);
        }
    }
    return fmt::format("#ifdef CUBIND_HAS_OWN_BINDINGS\n{}{}#endif\n", type_helpers, epilogue.text());
}

std::string emit_host_code_glue(const Interface& interface) {
    const std::string& module = interface.module;
    return fmt::format(fmt::runtime(glue_layout), fmt::arg("module", module),
                       fmt::arg("identifier", identifier_from(module)), fmt::arg("scope", interface.cpp_namespace),
                       fmt::arg("anchor", anchor_symbol(module)), fmt::arg("loader", loader_symbol(module)));
}

const Type* mirror_in(const Type& type, const Declarations& declarations) {
    const Type* element = memory_element(type, declarations);
    const Type& leaf = innermost(element != nullptr ? *element : type);
    if (leaf.kind != Type::Kind::Declared) {
        return nullptr;
    }
    const Declaration::Kind kind = declarations.at(leaf.name).kind;
    return kind != Declaration::Kind::Included && kind != Declaration::Kind::Outlined ? &leaf : nullptr;
}

} // namespace cubind::generator
